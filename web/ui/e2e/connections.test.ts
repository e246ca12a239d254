import { createConnection } from "node:net";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { applyChanges, expect, inspect, type Plant, readJetStream, test } from "./fixtures";

const button = (page: Page, name: string | RegExp) => page.getByRole("button", { name, exact: true });
const field = (page: Page, label: string) => page.getByRole("dialog").getByLabel(label, { exact: true });

async function fill(page: Page, values: Record<string, string>) {
  for (const [label, value] of Object.entries(values)) await field(page, label).fill(value);
}

async function add(page: Page, noun: string, type: string, values: Record<string, string>) {
  await button(page, `Add a ${noun}`).click();
  await page.getByRole("dialog").getByRole("button", { name: new RegExp(`^${type} `) }).click();
  await fill(page, values);
}

async function passes(page: Page, saying: string) {
  await button(page, "Test").click();
  await expect(page.getByRole("region", { name: "Test" })).toContainText(new RegExp(`The test passed.*${saying}`));
}

/** Ends a journey: adds the picked tags and a sink, applies that, and waits for an observation with all the given lines. */
async function deliver(page: Page, plant: Plant, stream: string, ...lines: string[]) {
  await button(page, /^Add \d+ tags?$/).click();
  await add(page, "sink", "NATS", { Name: "cloud", "Server address": `nats://${plant.NATS}`, Subject: `ui.${stream}`, "JetStream stream": stream });
  await passes(page, "will be created");
  await button(page, "Save").click();
  await applyChanges(page);
  await readJetStream(plant, stream, (text) => text.split(/ \.\n/).some((part) => ["a sosa:Observation", ...lines].every((line) => part.includes(line))));
}

const asset = (path: string) => `sosa:hasFeatureOfInterest <https://plant.example/asset/${path}>`;

test.describe("from the first start to JetStream", () => {
  test.beforeEach(async ({ page, site }) => {
    await site.start();
    await site.open();
    await page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name: "Connections" }).click();
  });

  test("OPC UA", async ({ page, plant }) => {
    await expect(page.getByText("No source yet")).toBeVisible();
    await button(page, "Add a source").click();
    await inspect(page, "connections-types");
    await button(page, /^OPC UA /).click();
    await fill(page, { Name: "press", "Server address": plant.OPCUA });
    await button(page, "Test").click();
    await expect(field(page, "Server address")).toHaveAccessibleDescription(/must have the form opc.tcp/);
    await expect(field(page, "Server address")).toBeFocused();
    await fill(page, { "Server address": `opc.tcp://${plant.OPCUA}` });
    await button(page, "Test").click();
    await expect(page.getByRole("listitem").filter({ hasText: "Certificate failed" })).toContainText("set security to one that it offers");
    await inspect(page, "connections-test");
    await field(page, "Security").selectOption("none");
    await passes(page, "Press.Force = ");
    await button(page, "Save and find tags").click();

    await page.getByRole("checkbox", { name: "Press" }).check();
    await expect(page.getByText("4 tags picked")).toBeVisible();
    await button(page, "Open Press").click();
    await page.getByRole("checkbox", { name: "Strokes" }).uncheck();
    await inspect(page, "connections-tree");
    await button(page, "Next").click();
    await fill(page, { "Asset for all": "hall2/{parent}", "Property for all": "{name}", "Unit of Press/Force": "no such unit" });
    await button(page, "Add 3 tags").click();
    await expect(page.getByRole("dialog").getByRole("alert")).toContainText("no such unit");
    await fill(page, { "Unit of Press/Force": "MN" });
    await expect(page.getByText("The device gives Press/Force in kN")).toBeVisible();
    await inspect(page, "connections-naming");
    await deliver(page, plant, "OPCUA", "sensor/press/Press/Force>", asset("hall2/Press"), "unit:MegaN");
    await expect(page.getByRole("row", { name: /press/ })).toContainText(/Connected.*3 in the table/);
  });

  test("Sparkplug", async ({ page, plant }) => {
    await add(page, "source", "Sparkplug B", { Name: "cell", "Broker address": `mqtt://${plant.MQTT}` });
    await button(page, "Save and find tags").click();
    await page.getByRole("checkbox", { name: "Speed" }).check();
    await inspect(page, "connections-metrics");
    await button(page, "Next").click();
    await fill(page, { "Name for all": "{parent}/{name}", "Asset for all": "hall2/robot", "Unit for all": "cm/s" });
    await deliver(page, plant, "SPARKPLUG", "sensor/robot/Speed>", asset("hall2/robot"), "unit:CentiM-PER-SEC");
  });

  test("MQTT", async ({ page, plant }) => {
    await add(page, "source", "MQTT", { Name: "sensors", "Broker address": `mqtt://${plant.MQTT}`, Topics: "plant/#" });
    await button(page, "Save and find tags").click();
    await button(page, "plant/line1/oven1").click();
    await button(page, "Set the time").click();
    await button(page, /^"ts"/).click();
    await expect(page.getByRole("group", { name: "Payload" })).toContainText("the time");
    await button(page, /^"temperature"/).click();
    await button(page, "Pick the same in 1 other topic").click();
    await inspect(page, "connections-topics");
    await button(page, "Next").click();
    await fill(page, { "Asset for all": "hall2/{parent}", "Unit for all": "°C" });
    await deliver(page, plant, "MQTT", "dryer1/temperature>", asset("hall2/dryer1"), "unit:DEG_C");
  });

  test("Modbus", async ({ page, plant }) => {
    await add(page, "source", "Modbus", { Name: "meter", "Device address": `tcp://${plant.Modbus}` });
    await button(page, "Save and find tags").click();
    await fill(page, { "The display shows": "230.5" });
    await page.keyboard.press("Enter");
    await page.getByRole("checkbox", { name: "hr:0 as uint16 ABCD times 0.1" }).check();
    await inspect(page, "connections-match");
    await button(page, "By address").click();
    await fill(page, { Address: "hr:2" });
    await field(page, "Type").selectOption("float32");
    await field(page, "Byte order").selectOption("CDAB");
    await expect(page.getByRole("group", { name: "Live value" })).toContainText(/^[2-5](\.\d{1,3})?raw/);
    await inspect(page, "connections-by-hand");
    await button(page, "Pick").click();
    await button(page, "Next").click();
    await fill(page, { "Asset for all": "hall2/mains", "Name of hr:0": "mains/voltage", "Unit of hr:0": "V", "Unit of hr:2": "kW" });
    await deliver(page, plant, "MODBUS", "sensor/mains/voltage>", asset("hall2/mains"), "unit:V ", 'sosa:hasSimpleResult "2');
  });
});

/** Publishes a short retained message with MQTT 3.1.1. */
async function retain(plant: Plant, topic: string, payload: string) {
  const socket = createConnection(Number(plant.MQTT.split(":")[1]), "127.0.0.1");
  const packet = (type: number, body: string) => Buffer.from([type, body.length, ...Buffer.from(body)]);
  socket.write(packet(0x10, "\0\x04MQTT\x04\x02\0\0\0\x01t"));
  await once(socket, "data");
  socket.end(Buffer.concat([packet(0x31, `\0${String.fromCharCode(topic.length)}${topic}${payload}`), packet(0xe0, "")]));
}

test("edits, reads records, shows certificates and removes", async ({ page, plant, site }) => {
  const [config, files] = plant.demo;
  const kepware = `sources:\n  kep: {type: mqtt, url: "mqtt://${plant.MQTT}", topics: iotgateway, username: kep, password: open-sesame}\n`;
  await retain(plant, "iotgateway", '{"values": [{"id": "Tank.Level", "v": 7.5, "q": true}]}');
  await site.start(config.replace("sources:\n", kepware).replace("jetstream: RDF", "jetstream: RDF\n    batch: {}"), files);
  await site.open("connections");
  await expect(page.getByRole("row", { name: /meter/ })).toContainText(/Connected.*5 in the table/);

  await button(page, "Edit or test cloud").click();
  await expect(field(page, "JetStream stream")).toHaveValue("RDF");
  await page.getByText("More").click();
  await fill(page, { "Keep messages for": "soon" });
  await page.getByText("More").click();
  await button(page, "Save").click();
  await expect(field(page, "Keep messages for")).toBeFocused();
  await inspect(page, "connections-more");
  await fill(page, { "Keep messages for": "2h" });
  await button(page, "Save").click();

  await button(page, "Find tags of kep").click();
  await button(page, "Set a list of records").click();
  await button(page, "The list /values").click();
  await inspect(page, "connections-records");
  await button(page, "Read as records").click();
  await page.getByRole("checkbox", { name: "Tank.Level" }).check();
  await button(page, "Next").click();
  await button(page, "Add 1 tag").click();

  await button(page, "Certificates of press").click();
  const download = page.waitForEvent("download");
  await button(page, "Download certificate").click();
  expect(readFileSync(await (await download).path()).includes("taglift")).toBe(true);
  await inspect(page, "connections-certificates");
  await button(page, "Done").click();

  await button(page, "Remove cloud").click();
  await expect(page.getByRole("dialog")).toContainText("waiting for it");
  await button(page, "Cancel").click();
  await button(page, "Remove sensors").click();
  await expect(page.getByRole("dialog")).toContainText("Its 2 rules will go with it");
  await button(page, "Remove").click();
  await expect(page.getByRole("row", { name: /sensors/ })).toContainText("Removed when applied");
  await inspect(page, "connections");
  await applyChanges(page);

  const file = (name: string) => readFileSync(join(site.dir, name), "utf8");
  expect(file("tags.csv")).toContain("kep,iotgateway#/Tank.Level");
  for (const kept of [/name: RDF/, /max_age: 2h/, /batch: \{\}/, /password: open-sesame/, /quality: \/q/]) expect(file("gateway.yaml")).toMatch(kept);
  expect(file("gateway.yaml")).not.toContain("sensors");
});
