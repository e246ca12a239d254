import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { freePort, Process } from "./process";

export const admin = { name: "admin", password: "correct horse battery" };

/** A gateway in a folder of its own. */
export class Site {
  url = "";
  process?: Process;
  private setUp = false;
  /** The run of the gateway in which the page has a session. */
  private loggedInTo?: Process;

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

  /** The link that the gateway prints while it has no admin. */
  async setupLink() {
    return (await this.process?.said(/http\S+#\/setup\/[A-Z0-9-]{14}/)) ?? "";
  }

  /** Opens a page such as "tags" as the admin, who is first set up if need be. */
  async open(path = "") {
    if (!this.setUp) {
      await this.page.goto(await this.setupLink());
      await this.page.getByLabel("Name", { exact: true }).fill(admin.name);
      await this.page.getByLabel("Password", { exact: true }).fill(admin.password);
      await this.page.getByLabel("Password again").fill(admin.password);
      await this.page.getByRole("button", { name: "Create the admin" }).click();
      await expect(this.page.getByRole("navigation", { name: "Pages" })).toBeVisible();
    } else if (this.loggedInTo !== this.process) {
      await this.page.goto("about:blank");
      await this.page.goto(this.url);
      await this.logIn();
    }
    [this.setUp, this.loggedInTo] = [true, this.process];
    await this.page.goto(`${this.url}#/${path}`);
  }

  /** Fills in the login page, or the dialog that an open page shows after a restart. */
  async logIn(user = admin) {
    const form = this.page.getByRole("form", { name: "Log in" });
    const name = form.getByLabel("Name", { exact: true });
    if (await name.isEditable()) await name.fill(user.name);
    await form.getByLabel("Password").fill(user.password);
    await form.getByRole("button", { name: "Log in", exact: true }).click();
    await expect(form).toBeHidden();
    this.loggedInTo = this.process;
  }
}
