import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { applyChanges, expect, inspect, test } from "./fixtures";
import { workbook } from "./workbook";

/** A name and a unit as the list has them, and then the QUDT unit and the property that the tag is to have. */
const signals = [
  ...["L1", "L2", "L3"].flatMap((phase) => [
    [`Voltage ${phase}`, "", "V", "voltage"],
    [`Current ${phase}`, "A", "A", "current"],
    [`Active power ${phase}`, "kW", "KiloW", "power"],
    [`Power factor ${phase}`, "", "UNITLESS", "power_factor"],
  ]),
  ["Frequency", "", "HZ", "frequency"],
  ["Import", "kWh", "KiloW-HR", "energy"],
  ["Export", "kWh", "KiloW-HR", "energy"],
  ["Reactive power", "kvar", "KiloVAR", "reactive_power"],
  ["Run time", "h", "HR", "run_time"],
] as [string, string, string, string][];

const units = Array.from({ length: 200 }, (_, i) => i + 1);
const meter = (unit: number) => `Meter-${String(unit).padStart(3, "0")}`;

/** Stands in for the meters: register r of unit u holds 100u + r. */
async function startMeters() {
  const server = createServer((socket) =>
    socket.on("error", () => {}).on("data", (data: Buffer) => {
      for (let at = 0; at + 12 <= data.length; at += 12) {
        const [unit, first, n] = [data.readUInt8(at + 6), data.readUInt16BE(at + 8), data.readUInt16BE(at + 10)];
        const answer = Buffer.concat([data.subarray(at, at + 8), Buffer.from([2 * n]), Buffer.alloc(2 * n)]);
        answer.writeUInt16BE(3 + 2 * n, 4);
        for (let i = 0; i < n; i++) answer.writeUInt16BE(100 * unit + first + i, 9 + 2 * i);
        socket.write(answer);
      }
    }),
  );
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return server;
}

/** Returns a line for each tag that N-Triples have a value of. */
function observed(text: string): string[] {
  const subjects = new Map<string, Record<string, string>>();
  for (const [, subject = "", predicate = "", iri, literal] of text.matchAll(/^<(\S+)> <\S+\/(\w+)> (?:<(\S+)>|"([^"]*)"\S*) \.$/gm)) {
    subjects.set(subject, { ...subjects.get(subject), [predicate]: decodeURIComponent(iri ?? "").replace(/^https?:\/\/[^/]+\/(vocab\/)?/, "") || String(Number(literal)) });
  }
  const lines = [...subjects.values()].filter((o) => o.hasSimpleResult).map((o) => [o.madeBySensor, o.hasFeatureOfInterest, o.observedProperty, o.hasUnit, o.hasSimpleResult].join(" | "));
  return [...new Set(lines)].sort();
}

test("imports 3,400 tags and maps them through one equipment type, in under 20 actions", async ({ page, site }) => {
  const meters = await startMeters();
  const url = `tcp://127.0.0.1:${(meters.address() as AddressInfo).port}`;
  await site.start(`sources:\n  bus: {type: modbus, url: "${url}", every: 1m}\nsinks:\n  out: {type: file, path: out.nt, format: ntriples}\n`);
  await site.open();
  const list = workbook([
    ["Energy meters, building 4"],
    ["Device", "Slave ID", "Signal", "Register", "Data type", "Multiplier", "Unit"],
    ...units.flatMap((unit) => signals.map(([name, symbol], i) => [meter(unit), unit, name, 40001 + i, "uint16", 0.1, symbol])),
  ]);

  // An action is a click, a key, a text that is entered or a file that is chosen.
  let actions = 0;
  await page.exposeFunction("acted", () => actions++);
  await page.evaluate(() => {
    const { acted } = window as unknown as { acted(): void };
    for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => acted(), true);
    addEventListener("input", ({ target }) => (target as Element).matches("[type=radio], [type=checkbox]") || acted(), true);
  });

  await page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name: "Import" }).click();
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Choose a file" }).click();
  await (await chooser).setFiles({ name: "meters.xlsx", mimeType: "application/octet-stream", buffer: list });
  await page.getByLabel("40001 is the first holding register").check();
  await page.getByRole("button", { name: "Add to the draft" }).click();
  await expect(page.getByText("200 pieces of equipment share these 17 signals")).toBeVisible();
  await inspect(page, "offers");
  await page.getByRole("button", { name: "Make an equipment type" }).click();
  const dialog = page.getByRole("dialog");
  await expect(dialog.getByLabel("Name of the type")).toHaveValue("meter");
  await expect(dialog.getByLabel("Unit of Voltage L1", { exact: true })).toHaveValue("V?");
  await dialog.getByLabel("Put the assets below").fill("site/building4");
  await inspect(page, "offer");
  await dialog.getByRole("button", { name: "Confirm all suggestions" }).click();
  await dialog.getByRole("button", { name: "Create the type" }).click();
  await expect(dialog).toBeHidden();
  await applyChanges(page);
  console.log(`3,400 tags took ${actions} actions.`);
  expect(actions).toBeGreaterThanOrEqual(11);
  expect(actions).toBeLessThan(20);

  const read = (name: string) => readFileSync(join(site.dir, name), "utf8");
  expect(read("tags.csv").trim().split("\n")).toHaveLength(1 + 200);
  const sent = () => observed(existsSync(join(site.dir, "out.nt")) ? read("out.nt") : "");
  await expect.poll(() => sent().length).toBe(3400);
  const wanted = units.flatMap((unit) =>
    signals.map(([name, , qudt, property], i) =>
      [`sensor/bus/${meter(unit)}/${name}`, `asset/site/building4/${meter(unit)}`, `property/${property}`, `unit/${qudt}`, (100 * unit + i) / 10].join(" | "),
    ),
  );
  expect(sent()).toEqual(wanted.sort());
  meters.close();
});
