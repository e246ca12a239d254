import { readFileSync } from "node:fs";
import { join } from "node:path";
import { applyChanges, expect, inspect, test } from "./fixtures";

const table = `source,address,name,asset,equipment
sensors,pumps/3,pump3,line1/Pump 3,pump
sensors,pumps/4,pump4,line1/Pump 4,pump
`;

const config = (broker: string) => `tags: tags.csv
equipment:
  pump:
    signals:
      # As the data sheet has it.
      out: {address: "{address}#/p", unit: bar, property: discharge_pressure}
      speed: {address: "{address}#/n", unit: "rpm?"}
sources:
  sensors: {type: mqtt, url: "mqtt://${broker}", topics: ["plant/#", "pumps/#"]}
`;

test("maps by rule and by type, moves an asset, and previews under a template of one's own", async ({ page, site, plant }) => {
  await site.start(config(plant.MQTT), { "tags.csv": table });
  await site.open("mapping/rules");
  const dialog = page.getByRole("dialog");
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const tab = (name: string) => page.getByRole("navigation", { name: "Parts of this page" }).getByRole("link", { name }).click();

  await test.step("a rule shows what it matches while it is typed", async () => {
    await expect.poll(() => page.evaluate(async () => ((await (await fetch("api/v1/assets")).json()) as { unplaced: number }).unplaced)).toBeGreaterThan(0);
    await button("Add a rule").click();
    await dialog.getByLabel("Addresses that match").fill("plant/+/x");
    await expect(dialog.getByText("MQTT's wildcards would match nothing here")).toBeVisible();
    await dialog.getByLabel("Addresses that match").fill("plant/{line}/{machine}#/{signal}");
    await dialog.getByLabel("Asset", { exact: true }).fill("{line}/{machine}");
    await dialog.getByLabel("Property", { exact: true }).fill("{signal}");
    await expect(dialog.getByText(/^Matches [1-9]/)).toBeVisible();
    await expect(dialog.getByRole("table", { name: "Sample tags" })).toContainText("property temp");
    await inspect(page, "rule");
    await button("Save the rule").click();
    await button("Add a rule").click();
    await dialog.getByLabel("Addresses that match").fill("**");
    await expect(dialog.getByText(/An earlier rule takes/)).toBeVisible();
    await button("Save the rule").click();
    const first = page.getByRole("row").filter({ hasText: "plant/{line}" });
    await button("Move rule 2 up").click();
    await expect(first.getByText("0 tags", { exact: true })).toBeVisible();
    await inspect(page, "rules");
    await button("Delete rule 1").click();
    await button("Delete").click();
    await expect(first.getByText(/^[1-9]\d* tags$/)).toBeVisible();
  });

  await test.step("a type gets a signal and an instance", async () => {
    await tab("Equipment types");
    await expect(page.getByText("1 to confirm")).toBeVisible();
    await button("Signals of pump").click();
    await button("Confirm unit of speed").click();
    await button("Add a signal").click();
    await dialog.getByLabel("Name of signal 3").fill("hours");
    await dialog.getByLabel("Address of hours").fill("{address}#/h");
    await dialog.getByLabel("Unit of hours").fill("hourz");
    await expect(dialog.getByRole("alert")).toContainText('hours, unit: unknown unit "hourz"');
    await expect(dialog).toContainText("2 instances, 6 tags");
    await inspect(page, "type");
    await dialog.getByLabel("Unit of hours").fill("h");
    await button("Save the type").click();
    await button("Add an instance of pump").click();
    await dialog.getByLabel("Address").fill("pumps/5");
    await dialog.getByLabel("Name").fill("pump5");
    await button("Add").click();
    await expect(page.getByRole("row", { name: /^pump 3 3 9/ })).toBeVisible();
    await inspect(page, "types");
  });

  await test.step("an asset moves", async () => {
    await tab("Assets");
    await button("Rename or move line1/Pump 3").click();
    await dialog.getByLabel("Part of").fill("cellar");
    await button("Save").click();
    await expect(page.getByRole("link", { name: "3 tags of cellar", exact: true })).toBeVisible();
    await inspect(page, "assets");
  });

  await test.step("the preview says whether its value is real", async () => {
    await tab("Preview");
    await expect(page.getByText(/^A real value of/)).toBeVisible();
    await page.getByLabel("Tag to preview").fill("pump3/out");
    await expect(page.getByText("Pump 3 discharge pressure is 4.2 bar")).toBeVisible();
    await expect(page.getByText("Sample", { exact: true })).toBeVisible();
    await expect(page.getByRole("img", { name: /of asset: Pump 3\. Pump 3, part of: cellar\./ })).toBeVisible();
    await inspect(page, "preview");
    await button("JSON-LD").click();
    await expect(page.getByRole("group", { name: "JSON-LD" })).toContainText('"hasUnit": "http://qudt.org/vocab/unit/BAR"');
  });

  await test.step("the template editor completes, marks errors, and lets Tab out", async () => {
    await tab("Template");
    const editor = page.getByRole("textbox", { name: "Template text" });
    // Filling over coloured text would have Chromium itself add inline styles.
    const write = async (text: string) => {
      await editor.press("Control+a");
      await editor.press("Delete");
      await editor.fill(text);
    };
    await write("CONSTRUCT {\n?observation sosa:hasSimpleResult ?valeu .\n}");
    await expect(page.getByRole("alert")).toContainText('Line 2: unknown variable ?valeu; did you mean "value"?');
    await expect(editor.locator(".cm-lintRange-error")).toHaveText("?valeu");
    await inspect(page, "template");
    await write("CONSTRUCT {\n?observation rdf:value ?value ; ");
    await editor.press("Control+End");
    await editor.pressSequentially("sosa:madeByS");
    await page.getByRole("option", { name: "sosa:madeBySensor" }).click();
    await editor.pressSequentially(" ?sensor }");
    await expect(page.getByRole("group", { name: "Turtle" })).toContainText(/rdf:value[^]*sosa:madeBySensor/);
    await editor.press("Tab");
    await expect(page.getByLabel("Tag to preview")).toBeFocused();
    await button("Save and use").click();
    await expect(page.getByText("In use")).toBeVisible();
  });

  await applyChanges(page);
  const saved = readFileSync(join(site.dir, "gateway.yaml"), "utf8");
  for (const part of ["# As the data sheet has it.", "template: plant.rq", "{address}#/h", "plant/{line}/{machine}#/{signal}"]) expect(saved).toContain(part);
  expect(readFileSync(join(site.dir, "plant.rq"), "utf8")).toContain("sosa:madeBySensor ?sensor");
});
