import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { applyChanges, expect, inspect, test } from "./fixtures";

async function choose(page: Page, text: string) {
  await page.locator("input[type=file]").setInputFiles({ name: "tags.csv", mimeType: "text/csv", buffer: Buffer.from(text, "latin1") });
}

const map = (factor: string) => `Power meter, register map;;;;

Signal;Register;Type;Factor;Unit;Remark 2
Voltage;40001;uint16;${factor};V;phase 1
Voltage again;40001;uint16;0,1;V;
<b>Heat</b>;40003;int16;1;°C;
Energy;40005;uint32;1;furlongs;
`;

test("asks what a register map leaves open, accounts for its rows, and shows what a second import changes", async ({ page, site, plant }) => {
  await site.start(`sources:\n  meter: {type: modbus, url: "tcp://${plant.Modbus}"}\n`);
  await site.open("import");
  await expect(page.getByRole("button", { name: "Choose a file" })).toBeVisible();
  await inspect(page, "import");
  const add = page.getByRole("button", { name: "Add to the draft" });
  const answer = async () => {
    await expect(add).toBeDisabled();
    for (const name of ["40001 is the first", "Multiplied by it", "CDAB"]) await page.getByRole("radio", { name }).check();
  };
  await choose(page, map("0,1"));
  await expect(page.getByRole("radio").first()).toBeVisible();
  await expect(page.getByRole("radio", { checked: true })).toHaveCount(0);
  await inspect(page, "import-questions");
  await answer();

  const rows = page.getByRole("table", { name: "Rows of the file" });
  await expect(rows.getByRole("row", { name: /^5 duplicate.*line 4 has the same address/ })).toBeVisible();
  await expect(rows.getByRole("row", { name: /^6 taken.*hr:2.*°C/ })).toBeVisible();
  await page.getByLabel("The unit furlongs").fill("kWh");
  await page.keyboard.press("Enter");
  await expect(rows.getByRole("row", { name: /uint32 CDAB kWh/ })).toBeVisible();
  await rows.scrollIntoViewIfNeeded();
  await inspect(page, "import-rows");
  await add.click();
  await applyChanges(page);
  expect(readFileSync(join(site.dir, "tags.csv"), "utf8")).toMatch(/^meter,hr:0,.*0\.1/m);

  await page.getByRole("button", { name: "Import another file" }).click();
  await choose(page, map("0,01"));
  await answer();
  const differences = page.getByRole("table", { name: "Differences" });
  await expect(differences.getByRole("row")).toHaveText([/Tag/, /hr:0differsscale0.10.01$/]);
  await differences.scrollIntoViewIfNeeded();
  await inspect(page, "import-differences");
});

test("lets the user assign columns, and joins names to an OPC UA server", async ({ page, site, plant }) => {
  await site.start(`sources:\n  press: {type: opcua, url: "opc.tcp://${plant.OPCUA}", security: none}\n`);
  await site.open("import");
  await choose(page, "OilTemp,bar\nNoSuchThing,bar\n");
  await page.getByLabel("Read Column 1 as").selectOption("name");
  await page.getByRole("radio", { name: "Look the names up on the server" }).check();
  await expect(page.getByRole("row", { name: /^1 taken.*nsu=/ })).toBeVisible();
  await expect(page.getByRole("row", { name: /^2 unmatched/ })).toBeVisible();
});
