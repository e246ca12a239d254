import { execFile } from "node:child_process";
import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, inspect, test } from "./fixtures";
import { binary } from "./process";

test("the Fleet page comes with a fleet, and shows each site and this box's trouble", async ({ page, site, plant }) => {
  const gateway = async (...args: string[]) => (await promisify(execFile)(binary, args, { cwd: site.dir })).stdout;
  const link = page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name: "Fleet" });
  await site.start();
  await site.open("fleet");
  await expect(page.getByText("This gateway is in no fleet")).toBeVisible();
  await expect(link).toBeHidden();

  const url = `nats://${plant.NATS}`;
  await gateway("fleet", "init", "--dir", "git", "--url", url);
  rmSync(join(site.dir, "git/sites/site1.yaml"));
  for (const id of ["line1", "lyon.2"]) writeFileSync(join(site.dir, `git/sites/${id}.yaml`), `site: {base: "https://plant.example/${id}/"}\n`);
  await gateway("fleet", "push", "--dir", "git");
  const key = await gateway("fleet", "key", "--dir", "git");
  writeFileSync(join(site.dir, "membership.yaml"), `version: 1\nurl: ${url}\nheartbeat: 1s\ntrial: 1s\nkeys: ${key}`);
  await gateway("reload");
  await expect.poll(() => gateway("status")).toContain("Fleet taglift: release 1.");

  appendFileSync(join(site.dir, "git/sites/line1.yaml"), 'sources: {plc: {type: mqtt, url: "mqtt://127.0.0.1:1", topics: "#"}}\n');
  await expect(gateway("fleet", "push", "--dir", "git")).rejects.toThrow("version 2 was turned down by line1");
  await page.goto(`${site.url}#/overview`);
  await expect(page.getByRole("region", { name: "1 problem" })).toContainText("release 2 was rolled back");
  await link.click();
  await expect(page.getByRole("status").filter({ hasText: "release 2 was rolled back: source plc" })).toBeVisible();
  const table = page.getByRole("table", { name: "Sites" });
  await expect(table.getByRole("row", { name: /line1 \(here\)/ })).toContainText(/1 of 2 rolled back.*ok.*s ago/);
  await expect(table.getByRole("row", { name: /lyon\.2/ })).toContainText(/never heard.*never/);
  await expect(table).toContainText("Release 2 rolled back: source plc");
  await inspect(page, "fleet");
});
