import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, inspect, test } from "./fixtures";
import { freePort } from "./process";

test("shows the flow, the data and the log of a running plant", async ({ page, site, plant }) => {
  await site.start(...plant.demo);
  await site.open("overview");
  await expect(page.getByRole("region", { name: "Sources" }).getByText("Connected")).toHaveCount(4);
  await expect(page.getByRole("region", { name: "Sinks" })).toContainText(/NATS · [1-9][\d.]* messages\/s/);
  await inspect(page, "overview");

  await page.getByRole("region", { name: "Store" }).getByRole("link", { name: "plant" }).click();
  await expect(page.getByRole("row", { name: /meter\/voltage 2\d\d(\.\d)? V Good/ }).first()).toBeVisible();
  await inspect(page, "data-live");
  await page.getByLabel("Tag or source").fill("voltage");
  await expect(page.getByRole("row", { name: /temperature/ })).toHaveCount(0);
  await page.getByRole("button", { name: "Message" }).first().click();
  await expect(page.getByRole("dialog")).toContainText("qudt:hasUnit unit:V");
  await inspect(page, "data-message");
  await page.keyboard.press("Escape");

  await page.getByRole("link", { name: "Export" }).click();
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download", exact: true }).click();
  expect(readFileSync(await (await download).path(), "utf8")).toMatch(/Z,meter\/voltage,2\d\d(\.\d)?,V,Good,line1,meter\n/);
  await inspect(page, "data-export");

  await page.getByRole("link", { name: "Replay" }).click();
  await page.getByRole("button", { name: "Replay" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Replay" }).click();
  await expect(page.getByText("Replaying to cloud")).toBeVisible();
  await inspect(page, "data-replay");

  await site.open("system/logs");
  await expect(page.getByRole("row", { name: /gateway started/ })).toBeVisible();
  await inspect(page, "system-logs");
});

test("names each problem with its remedy, and keeps what cannot be read", async ({ page, site, plant }) => {
  await site.start(`sources:
  plc: {type: opcua, url: "opc.tcp://127.0.0.1:${await freePort()}"}
  scale: {type: mqtt, url: "mqtt://${plant.MQTT}", topics: [scale], format: json}
sinks:
  cloud: {type: nats, url: "nats://127.0.0.1:${await freePort()}", subject: rdf}
`);
  await site.open("overview");
  await expect(page.getByRole("region", { name: "Sources" })).toContainText("scaleConnected");
  const [host = "", port = ""] = plant.MQTT.split(":");
  execFileSync("mosquitto_pub", ["-h", host, "-p", port, "-q", "1", "-t", "scale", "-m", '{"weight": <img src=x>']);
  await expect(page.getByRole("listitem").filter({ hasText: "Source plc:" })).toContainText(/refused.*Check/s);
  await expect(page.getByRole("listitem").filter({ hasText: "Sink cloud:" })).toContainText("Check the uplink");
  await expect(page.getByRole("link", { name: "1 dead letter" })).toBeVisible();
  await inspect(page, "overview-problems");

  await page.getByRole("link", { name: "1 dead letter" }).click();
  await page.getByRole("button", { name: "Retry all" }).click();
  await expect(page.getByRole("alert")).toContainText("1 dead letter failed again");
  await inspect(page, "data-letters");
  await page.getByRole("button", { name: "Payload" }).click();
  await expect(page.getByRole("group", { name: "Payload" })).toHaveText('{"weight": <img src=x>');
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Delete all" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("No dead letters")).toBeVisible();
});
