import { readFileSync } from "node:fs";
import { join } from "node:path";
import { applyChanges, expect, inspect, test } from "./fixtures";

test("runs examples as a table and as charts, marks an error, and keeps a query running", async ({ page, site, plant }) => {
  await site.start(...plant.demo);
  await site.open("streams/query");
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const results = page.getByRole("region", { name: "Results" });
  const editor = page.getByRole("textbox", { name: "Query text" });

  await expect(async () => {
    await editor.press("Control+Enter");
    await expect(results.getByRole("row", { name: /oven1\/temperature.*unit:DEG_C/ })).toBeVisible({ timeout: 2000 });
  }).toPass();
  await inspect(page, "query");

  await button("Chart").click();
  await page.getByLabel("Example").selectOption("Temperatures over time");
  await results.scrollIntoViewIfNeeded();
  await expect(results.getByRole("img", { name: "value over time" })).toContainText("oven1/temperature");
  await inspect(page, "query-lines");

  await editor.press("Control+End");
  await editor.pressSequentially("LIMT 3");
  await expect(page.getByRole("alert")).toContainText("Line 9:");
  await expect(editor.locator(".cm-lintRange-error")).toHaveText("LIMT");
  await expect(button("Keep it running")).toBeDisabled();

  await page.getByLabel("Example").selectOption("The average temperature of each asset");
  await expect(results.getByRole("list", { name: "average" }).getByRole("listitem").first()).toContainText("oven1");
  await results.scrollIntoViewIfNeeded();
  await inspect(page, "query-bars");

  await button("Keep it running").click();
  await page.getByLabel("Name", { exact: true }).fill("minute");
  await button("Add to the draft").click();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("already a stream");
  await inspect(page, "query-keep");
  await page.getByLabel("Name", { exact: true }).fill("means");
  await button("Add to the draft").click();
  await expect(page.getByRole("row", { name: /means/ })).toBeVisible();
  await applyChanges(page);
  expect(readFileSync(join(site.dir, "means.rq"), "utf8")).toContain("GROUP BY ?asset");
  expect(readFileSync(join(site.dir, "gateway.yaml"), "utf8")).toMatch(/means:\s+window: \{size: 1m\}\s+query: means\.rq/);
});

test("shows which tags fail the site's shapes", async ({ page, site }) => {
  await site.start(`tags: tags.csv\nshapes: site.ttl\nsources: {meter: {type: modbus, url: "tcp://127.0.0.1:1"}}\n`, {
    "tags.csv": "source,address,name,asset,property,unit,datatype\nmeter,hr:0,volts,hall,voltage,V,uint16\nmeter,hr:1,amps,hall,current,,uint16\n",
    "site.ttl": `PREFIX sh: <http://www.w3.org/ns/shacl#>
      [] sh:targetClass <http://www.w3.org/ns/sosa/Observation> ; sh:property [sh:path <http://qudt.org/schema/qudt/hasUnit> ; sh:minCount 1] .`,
  });
  await site.open("mapping/preview");
  await expect(page.getByRole("table", { name: "Faults" }).getByRole("row", { name: /amps 3 Error.*fill in the tag's unit/ })).toBeVisible();
  await page.getByRole("button", { name: "Preview amps" }).click();
  await expect(page.getByRole("alert")).toContainText("fill in the tag's unit");
  await inspect(page, "preview-faults");
});
