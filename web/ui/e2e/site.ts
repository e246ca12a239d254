import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { freePort, Process } from "./process";

/** A gateway in a folder of its own. */
export class Site {
  url = "";
  process?: Process;

  constructor(
    readonly dir: string,
    private page: Page,
  ) {}

  /** Starts the gateway for the first time. config is gateway.yaml, from its sources on. */
  async start(config = "sources: {}\n", files: Record<string, string> = {}) {
    const address = `127.0.0.1:${await freePort()}`;
    const head = `version: 1\nsite: {id: line1, base: "https://plant.example/"}\nstore: {max_size: 256MiB}\nweb: {listen: "${address}"}\n`;
    for (const [name, text] of Object.entries({ ...files, "gateway.yaml": head + config })) writeFileSync(join(this.dir, name), text);
    this.url = `http://${address}/`;
    await this.run();
  }

  /** Runs the gateway, as after process.stop(). */
  async run() {
    this.process = new Process(this.dir, "run", "--config", "gateway.yaml");
    await this.process.said(/msg=listening for=web/);
  }

  /** Opens a page such as "tags" as the admin, who is first set up if need be. */
  async open(path = "") {
    await this.page.goto(`${this.url}#/${path}`);
  }
}
