import { readFileSync } from "node:fs";
import { join } from "node:path";
import { applyChanges, expect, inspect, test } from "./fixtures";

test("maps tags in the grid by keyboard and clipboard, and shows a trend", async ({ page, context, site, plant }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await site.start(...plant.demo);
  await site.open("tags");
  const grid = page.getByRole("grid", { name: "Tags" });
  const row = (name: string) => grid.getByRole("row").filter({ has: page.getByRole("gridcell", { name, exact: true }) });
  const cell = (name: string, text: string) => row(name).getByRole("gridcell", { name: text, exact: true });
  const button = (name: string | RegExp) => page.getByRole("button", { name, exact: true });
  const keys = async (...all: string[]) => {
    for (const key of all) await page.keyboard.press(key);
  };
  const paste = async (text: string) => {
    await page.evaluate((text) => navigator.clipboard.writeText(text), text);
    await keys("Control+v");
  };
  const table = () => readFileSync(join(site.dir, "tags.csv"), "utf8");
  const before = table();
  await expect(row("meter/voltage")).toContainText(/2\d\d(\.\d)? V\s*Good/);

  await test.step("an edit, its error, and the way back", async () => {
    await grid.focus();
    await keys("ArrowRight", "ArrowRight", "ArrowRight");
    await page.keyboard.type("kilonewtonz");
    await keys("Enter");
    await expect(cell("press/force", "kilonewtonz")).toHaveAttribute("aria-invalid", "true");
    await keys("k");
    await expect(page.getByRole("listbox", { name: "Suggestions" })).toBeVisible();
    await inspect(page, "tags");
    await keys("Escape", "Control+z");
    await expect(cell("press/force", "kN")).toBeVisible();
    await expect(button("Review and apply")).toBeHidden();
  });

  await test.step("fill down, copy and paste", async () => {
    await cell("press/force", "line1/press").click();
    await page.keyboard.type("hall/press");
    await keys("Enter", "ArrowUp", "Shift+ArrowDown", "Shift+ArrowDown", "Control+d");
    await expect(cell("press/strokes", "hall/press")).toBeVisible();
    await keys("Control+z");
    await expect(cell("press/strokes", "line1/press")).toBeVisible();
    await keys("Control+y", "Shift+ArrowRight");
    await expect(cell("press/strokes", "hall/press")).toBeVisible();
    await keys("Control+c");
    expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(/^hall\/press\tforce\r?\nhall\/press\ttemperature\r?\nhall\/press\tstroke count$/);
    await paste('hall/ram\t"ram ""A"" force"\r\nhall/oil\ttemperature?\r\n');
    await expect(cell("press/force", 'ram "A" force')).toBeVisible();
    await button("Confirm suggestions").click();
    await expect(cell("press/oil-temperature", "temperature")).toBeVisible();
  });

  await test.step("new rows, and a column for all that match", async () => {
    await grid.focus();
    const rows = Array.from({ length: 300 }, (_, i) => `sensors\tplant/spare/${i}#/v\t=spare <b>${i}\t0,5\tK${i}`);
    await paste(["Source\tAddress\tName\tScale\tx_cabinet", ...rows].join("\r\n"));
    await expect(cell("=spare <b>0", "0.5")).toBeAttached();
    await page.getByRole("searchbox", { name: "Search tags" }).fill("spare");
    await expect(button("Unmapped 300")).toBeVisible();
    await expect(grid).toHaveAttribute("aria-rowcount", "301");
    await grid.getByRole("columnheader", { name: "Name" }).click();
    await expect(grid.getByRole("columnheader", { name: "Name" })).toHaveAttribute("aria-sort", "ascending");
    await keys("Enter");
    await expect(grid.getByRole("row").nth(1)).toContainText("=spare <b>299");
    await keys("Control+a");
    await button("Set a column").click();
    await page.getByRole("dialog").getByLabel("Value").fill("store");
    await inspect(page, "tags-set");
    await keys("Enter");
    await expect(page.getByRole("dialog")).toBeHidden();
    await grid.focus();
    await keys("Escape", "Control+End");
    await expect(cell("=spare <b>0", "store")).toBeVisible();
    await button("Delete rows").click();
    await expect(grid).toHaveAttribute("aria-rowcount", "300");

    await button("Export").click();
    const download = page.waitForEvent("download");
    await page.getByRole("link", { name: "CSV" }).click();
    expect(readFileSync(await (await download).path(), "utf8").match(/,'=spare <b>\d+,,store,/g)).toHaveLength(299);
    await keys("Escape");
  });

  await test.step("a tag that is only heard gets a row", async () => {
    await site.open("tags?source=cell");
    const first = grid.getByRole("row").nth(1);
    await expect(first.getByRole("gridcell").nth(1)).toHaveAttribute("title", /^From /);
    await first.getByRole("gridcell").nth(3).dblclick();
    await page.getByRole("combobox", { name: "Property" }).fill("wear");
    await keys("Tab");
    await button("Add a tag").click();
    await page.getByRole("dialog").getByLabel("Address").fill("factory/cell1/spare#Level");
    await keys("Enter");
    await expect(row("factory/cell1/spare#Level")).toContainText("No value");
    await applyChanges(page);
    expect(table()).toMatch(/\ncell,.*,wear,/);
    expect(before.split("\n").filter((line) => !table().includes(line))).toHaveLength(3);
  });

  await test.step("the trend", async () => {
    await site.open("tags?q=voltage");
    await expect(grid).toHaveAttribute("aria-rowcount", "2");
    await grid.focus();
    await keys("ArrowDown", "Alt+Enter");
    const details = page.getByRole("dialog", { name: "meter/voltage" });
    await expect(details.getByRole("img", { name: /Lowest 2\d\d/ })).toBeVisible();
    await inspect(page, "tags-trend");
    await site.open("tags/meter%7Cco%3A0");
    await expect(page.getByRole("table", { name: "Latest changes" })).toContainText("Closed");
    await inspect(page, "tags-states");
  });
});

test("says what to do when there are no tags", async ({ page, site }) => {
  await site.start();
  await site.open("tags");
  await expect(page.getByRole("link", { name: "Add a source" })).toBeVisible();
  await page.getByRole("button", { name: "Columns" }).click();
  await page.getByLabel("A column of your own").fill("cabinet");
  await page.keyboard.press("Enter");
  await inspect(page, "tags-columns");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("columnheader", { name: "x_cabinet" })).toBeAttached();
  await inspect(page, "tags-empty");
});
