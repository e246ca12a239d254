import { readFileSync } from "node:fs";
import { join } from "node:path";
import { applyChanges, expect, inspect, test } from "./fixtures";

test("defines a stream by a statement, shows its columns, and adds a schema", async ({ page, site, plant }) => {
  await site.start();
  await site.open("streams/definitions");
  const dialog = page.getByRole("dialog");
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const editor = page.getByRole("textbox", { name: "Statement text" });
  const typeOver = async (text: string) => {
    await editor.press("Control+a");
    await page.keyboard.insertText(text);
  };
  const row = (name: string) => page.getByRole("table", { name: "Definitions" }).getByRole("row").filter({ hasText: name });

  await test.step("the first statement asks for a broker", async () => {
    await button("Start from an example").click();
    await button("Give the address").click();
    await dialog.getByLabel("Address").fill(`mqtt://${plant.MQTT}`);
    await button("Save").click();
    await button("Run").click();
    await expect(row("oven")).toContainText("Not applied");
    await applyChanges(page);
    await expect(row("oven")).toContainText("In use");
    expect(readFileSync(join(site.dir, "streams.sql"), "utf8")).toContain("CREATE STREAM oven (");
  });

  await test.step("a mistake is marked where it is", async () => {
    await button("Edit oven").click();
    await expect(editor).toContainText("REPLACE STREAM oven (");
    await typeOver('CREATE STREAM look (\n  level flaot\n) WITH (DATASOURCE="plant/#")');
    await expect(page.getByRole("alert")).toContainText('Line 2, column 9: unknown type "flaot"; did you mean "float"?');
    await expect(page.locator(".cm-lintRange-error")).toHaveText("flaot");
    await expect(button("Run")).toBeDisabled();
    await inspect(page, "definitions");
  });

  await test.step("a temporary stream runs at once, and its columns are inferred", async () => {
    await typeOver('CREATE STREAM look () WITH (DATASOURCE="plant/#", TEMP="true")');
    await expect(page.getByRole("alert")).toBeHidden();
    await button("Run").click();
    await expect(row("look")).toContainText("Temporary");
    await button("Columns of look").click();
    await expect(dialog.getByRole("table")).toContainText("float");
    await inspect(page, "definition-columns");
    await button("Close").click();
    await button("Drop look").click();
    await button("Drop").click();
    await expect(row("look")).toBeHidden();
  });

  await test.step("a schema is compiled before it is added", async () => {
    await button("Add a schema").click();
    await dialog.locator("input[type=file]").setInputFiles({ name: "pump.proto", mimeType: "text/plain", buffer: Buffer.from('syntax = "proto3";\nmessage Pump { flot speed = 1; }') });
    await expect(dialog.getByLabel("Name")).toHaveValue("pump");
    await button("Save").click();
    await expect(dialog.getByRole("alert")).toContainText("pump.proto:2:16");
    await inspect(page, "definition-schema");
    await dialog.getByLabel("Text of the .proto file").fill('syntax = "proto3";\nmessage Pump { float speed = 1; }');
    await button("Save").click();
    await expect(page.getByRole("table", { name: "Protobuf schemas" })).toContainText("pump.Pump");
  });
});
