import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import { jetstream } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { test as base, expect, type Page } from "@playwright/test";
import { Process } from "./process";
import { Site } from "./site";

export { expect };

/** The demo's plant and brokers, each at a host:port, and the files that the demo reads them with. */
export interface Plant {
  OPCUA: string;
  MQTT: string;
  Modbus: string;
  NATS: string;
  /** The arguments of Site.start for the demo's own gateway. */
  demo: [string, Record<string, string>];
}

const scratch = () => mkdtempSync(join(tmpdir(), "taglift-ui-"));

export const test = base.extend<{ site: Site }, { plant: Plant }>({
  plant: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern.
    async ({}, use) => {
      const dir = scratch();
      const plant = new Process(dir, "demo", "--dir", ".", "--plant-only", "--any-ports");
      await plant.said(/JetStream/);
      const read = (name: string) => readFileSync(join(dir, name), "utf8");
      const config = read("gateway.yaml").replace(/^[^]*?\nweb:.*\n/, "");
      await use({ ...(JSON.parse(read("addresses.json")) as Plant), demo: [config, { "tags.csv": read("tags.csv") }] });
      await plant.stop();
      rmSync(dir, { recursive: true });
    },
    { scope: "worker" },
  ],

  // Every test also fails on an uncaught error, a breach of the CSP, or a request that leaves the box.
  site: async ({ page }, use, info) => {
    const site = new Site(scratch(), page);
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(String(error.stack)));
    page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
    page.on("request", (request) => !request.url().replace(/^blob:/, "").startsWith(site.url) && faults.push(`a request to ${request.url()}`));
    await use(site);
    await site.process?.stop();
    if (info.status !== info.expectedStatus) console.log(site.process?.output.slice(-3000));
    rmSync(site.dir, { recursive: true });
    expect(faults).toEqual([]);
  },
});

/**
 * Holds what is in view to axe and to the window's width, light and dark. If
 * SCREENSHOTS names a folder, it leaves a picture of each there.
 */
export async function inspect(page: Page, name: string) {
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    if (process.env.SCREENSHOTS) {
      mkdirSync(process.env.SCREENSHOTS, { recursive: true });
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${colorScheme}.png`), caret: "initial" });
    }
    // Only the colours differ in the dark. The legacy mode is for pages without frames, and is quicker.
    const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
    const { violations } = await (colorScheme === "dark" ? axe.withRules("color-contrast") : axe).analyze();
    const serious = violations.filter((v) => v.impact === "serious" || v.impact === "critical");
    expect(serious.map((v) => `${name}, ${colorScheme}: ${v.id}: ${v.nodes[0]?.html}: ${v.nodes[0]?.failureSummary}`)).toEqual([]);
  }
  const overflow = await page.evaluate(() => Math.max(...[...document.querySelectorAll("html, main")].map((e) => e.scrollWidth - e.clientWidth)));
  expect(overflow, `${name} is wider than the window`).toBe(0);
}

/** Applies the draft, in two clicks. */
export async function applyChanges(page: Page) {
  await page.getByRole("button", { name: "Review and apply" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Apply", exact: true }).click();
  await expect(page.getByRole("button", { name: "Review and apply" })).toBeHidden();
}

/** Reads a stream of the plant's JetStream from its start, until heard returns true. */
export async function readJetStream(plant: Plant, stream: string, heard: (text: string) => boolean) {
  const connection = await connect({ servers: plant.NATS });
  try {
    const open = () => jetstream(connection).consumers.get(stream);
    await expect(open).toPass({ timeout: 60_000 });
    for await (const message of await (await open()).consume()) if (heard(message.string())) return;
  } finally {
    await connection.close();
  }
}
