import { readFileSync } from "node:fs";
import { join } from "node:path";
import { applyChanges, expect, inspect, test } from "./fixtures";

const config = (modbus: string) => `tags: tags.csv
sources:
  meter: {type: modbus, url: "tcp://${modbus}", every: 50ms}
streams:
  # For the night shift.
  second:
    window: {size: 1s} # keep this short
    aggregate: count
sinks:
  out: {type: file, path: out.trig}
`;

const table = `source,address,name,asset,property,unit,datatype,scale
meter,hr:0,meter/volts,line1/meter,voltage,V,uint16,0.1
meter,hr:1,meter/amps,line1/meter,current,A,uint16,0.01
`;

test("builds each kind of stream by form, tries it on stored data, and sends it", async ({ page, site, plant }) => {
  await site.start(config(plant.Modbus), { "tags.csv": table });
  await site.open("streams/profiles");
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const field = (label: string) => page.getByLabel(label, { exact: true }).locator("visible=true");
  const trial = page.getByRole("region", { name: "Trial" });
  const results = trial.getByRole("table", { name: "Latest results" });
  const row = (name: string) => page.getByRole("row").filter({ has: page.getByRole("link", { name, exact: true }) });
  const add = async (kind: string, name: string) => {
    await button("Add a stream").click();
    await page.getByRole("dialog").getByRole("link", { name: kind }).click();
    await field("Name").fill(name);
  };
  const tryIt = async (result: string | RegExp, picture?: string) => {
    await button("Try it").click();
    await expect(results).toContainText(result);
    await expect(trial.locator("[aria-busy=true]")).toHaveCount(0);
    if (picture) await inspect(page, picture);
  };
  const save = async (name: string) => {
    await button("Save").click();
    await expect(row(name)).toContainText(/draft|Not applied/);
  };

  await test.step("each tag has a profile", async () => {
    await expect(page.getByRole("row", { name: /meter\/volts/ })).toContainText(/in ([3-9]|\d\d) s.*a second.*V0%/);
    await inspect(page, "stream-profiles");
    await page.getByRole("link", { name: "Derived streams" }).click();
  });

  await test.step("a window is edited, with its mistakes in place", async () => {
    await page.getByRole("link", { name: "Edit second" }).click();
    await field("Length").fill("soon");
    await expect(field("Length")).toHaveAccessibleDescription(/soon/);
    await field("Length").fill("2s");
    await field("Tags").fill("vol");
    await expect(page.locator("datalist option[value='meter/volts']")).toBeAttached();
    await field("Tags").fill("meter/volts");
    await field("Tags").press("Enter");
    await field("Average").check();
    await tryIt(/Average 2\d\d[\d.]* V/, "stream-window");
    await expect(trial.getByRole("img", { name: /over the readings of meter\/volts/ })).toContainText("Count (right)");
    await field("The results").check();
    await field("All of plant").uncheck();
    await save("second");
  });

  await test.step("a calculated tag is warned of a name that fits nothing", async () => {
    await add("Calculated tags", "calc");
    await button("Save").click();
    await expect(field("Tag's name")).toBeFocused();
    await field("Tag's name").fill("power");
    await field("Formula").fill("volts * ams");
    await expect(field("Formula")).toHaveAccessibleDescription(/did you mean "amps"/);
    await field("Formula").fill("volts * amps");
    await field("Unit").fill("W");
    await tryIt(/power [\d.]+ W/);
    await save("calc");
  });

  await test.step("a pattern, a rule and a route", async () => {
    await add("Pattern", "live");
    await field("Look for").selectOption("sequence");
    await field("First").fill("volts = 1");
    await expect(field("First")).toHaveAccessibleDescription(/Column 7.*compare with ==/);
    await field("Look for").selectOption("held");
    await field("Condition").fill("volts > 100");
    await field("For at least").fill("500ms");
    await tryIt("Matched");
    await save("live");

    await add("Data-quality rules", "checked");
    await field("Highest").fill("100");
    await tryIt(/out of range\s*Bad/);
    await save("checked");

    await add("Filter or route", "low");
    await button("Add a route").click();
    await field("To the stream").fill("high");
    await page.getByRole("group", { name: "route 1" }).getByLabel("Only readings where").fill("value > 100");
    await button("Try it").click();
    await field("Show").selectOption("meter/volts");
    await tryIt("In high");
    await field("The route to high").check();
    await save("low");
  });

  await test.step("they run once the draft is applied", async () => {
    await button("Remove checked").click();
    await page.getByRole("dialog").getByRole("button", { name: "Remove", exact: true }).click();
    await expect(row("checked")).toBeHidden();
    await applyChanges(page);
    for (const name of ["calc", "live", "low", "second"]) await expect(row(name).getByRole("cell").nth(2)).toHaveText(/^[1-9]/);
    await expect(row("second")).toContainText(/Running.*out/);
    await inspect(page, "streams");
    const saved = readFileSync(join(site.dir, "gateway.yaml"), "utf8");
    for (const text of ["# For the night shift.", "window: {size: 2s} # keep this short", "from: [second, high]"]) expect(saved).toContain(text);
    await expect.poll(() => readFileSync(join(site.dir, "out.trig"), "utf8")).toContain("second/meter/volts/avg");
  });

  await test.step("a viewer may try a stream, and change nothing", async () => {
    const viewer = { name: "viewer", password: "looks but cannot touch" };
    const add = (body: string) => fetch("api/v1/users", { method: "POST", headers: { "Content-Type": "application/json" }, body }).then((answer) => answer.status);
    expect(await page.evaluate(add, JSON.stringify({ ...viewer, role: "viewer" }))).toBe(200);
    await button("Log out").click();
    await site.logIn(viewer);
    await row("calc").getByRole("link").click();
    await expect(field("Formula")).toBeDisabled();
    await expect(button("Save")).toBeHidden();
    await tryIt("power");
  });
});

test("lists a query and shapes, and tries them", async ({ page, site, plant }) => {
  const streams = "streams:\n  rows: {query: rows.rq}\n  valid: {shapes: sosa}";
  await site.start(config(plant.Modbus).replace("streams:", streams), { "tags.csv": table, "rows.rq": "SELECT ?name { ?o sosa:madeBySensor/taglift:name ?name }" });
  await site.open("streams");
  await expect(page.getByRole("row", { name: /^valid/ })).toContainText("Validation: sosa");
  await expect(page.getByRole("row", { name: /^rows/ })).toContainText(/Running\s*[1-9]/);
  await page.getByRole("link", { name: "rows", exact: true }).click();
  await page.getByRole("button", { name: "Try it" }).click();
  await expect(page.getByRole("group", { name: "Latest message 1 of rows" })).toContainText("meter/");
  await inspect(page, "streams-query");
});
