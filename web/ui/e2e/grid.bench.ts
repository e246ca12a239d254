// Run with: npx playwright test --project=bench e2e/grid.bench.ts
import { once } from "node:events";
import { connect } from "node:net";
import type { Page } from "@playwright/test";
import { expect, test } from "./fixtures";

const [machines, signals, seconds] = [1000, 100, 5];

function mqttPacket(type: number, ...parts: Buffer[]): Buffer {
  const [body, length] = [Buffer.concat(parts), [] as number[]];
  for (let n = body.length; n > 0; n >>= 7) length.push((n & 127) | (n > 127 ? 128 : 0));
  return Buffer.concat([Buffer.from([type << 4, ...length]), body]);
}

const mqttText = (text: string) => Buffer.concat([Buffer.from([0, text.length]), Buffer.from(text)]);

/** Gives every tag a new value every few seconds, until it is stopped. */
async function publish(broker: string) {
  const [host, port] = broker.split(":");
  const socket = connect(Number(port), host);
  socket.write(mqttPacket(1, mqttText("MQTT"), Buffer.from([4, 2, 0, 0]), mqttText("bench")));
  await once(socket, "data");
  let sent = 0;
  const timer = setInterval(() => {
    for (const end = sent + machines / seconds / 10; sent < end; sent++) {
      const values = Object.fromEntries(Array.from({ length: signals }, (_, i) => [`s${i}`, (sent * 7 + i * 13) % 9973]));
      socket.write(mqttPacket(3, mqttText(`bench/m${sent % machines}`), Buffer.from(JSON.stringify(values))));
    }
  }, 100);
  return () => {
    clearInterval(timer);
    socket.destroy();
  };
}

/** Goes to the grid, and returns the milliseconds until a frame has shown 15 rows with their values. */
const open = (page: Page) =>
  page.evaluate(async () => {
    const start = performance.now();
    location.hash = "#/tags";
    while ((document.querySelector("[role=grid]")?.textContent?.split("Good").length ?? 0) <= 15) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.now() - start;
  });

/** Scrolls by some pixels in each of 300 frames. blank is the share of frames with a row in the middle that has not come yet. */
const scroll = (page: Page, pixels: number) =>
  page.getByRole("grid").evaluate(async (grid, pixels) => {
    const times: number[] = [];
    let [last, blank] = [await new Promise(requestAnimationFrame), 0];
    while (times.length < 300) {
      const middle = Math.floor((grid.scrollTop + grid.clientHeight / 2) / 30);
      if (!grid.querySelector(`[aria-rowindex="${middle}"]:not([aria-busy=true])`)) blank++;
      grid.scrollTop += pixels;
      const now = await new Promise(requestAnimationFrame);
      times.push(now - last);
      last = now;
    }
    const at = (share: number) => times.sort((a, b) => a - b)[Math.ceil(share * times.length) - 1] ?? 0;
    return { median: at(0.5), p95: at(0.95), worst: at(1), blank: blank / times.length };
  }, pixels);

test("100,000 tags with live values", async ({ page, site, plant }) => {
  const rows = Array.from({ length: machines * signals }, (_, i) => {
    const [m, s] = [Math.floor(i / signals), i % signals];
    return `plc,bench/m${m}#/s${s},m${m}/s${s},hall/m${m},pressure,bar,0.1\n`;
  });
  await site.start(`tags: tags.csv\nsources:\n  plc: {type: mqtt, url: "mqtt://${plant.MQTT}", topics: ["bench/#"]}\n`, {
    "tags.csv": "source,address,name,asset,property,unit,scale\n" + rows.join(""),
  });
  const stop = await publish(plant.MQTT);
  try {
    await site.open("system");
    const heard = () => page.evaluate(async () => (await (await fetch("api/v1/status")).json()).sources.plc.lifted.tags as number);
    await expect.poll(heard, { timeout: 120_000 }).toBe(rows.length);

    const first = await open(page);
    await expect(page.getByRole("grid")).toHaveAttribute("aria-rowcount", String(rows.length + 1));
    await expect(page.getByRole("button", { name: "All 100,000" })).toBeVisible();
    await expect(page.getByText("Checking…")).toBeHidden();
    await site.open("system");
    await expect(page.getByRole("grid")).toBeHidden();
    const again = await open(page);
    console.log(`open: ${first.toFixed(0)} ms the first time, ${again.toFixed(0)} ms again`);

    const frames = [];
    for (const pixels of [20, 100, 9000]) {
      const { median, p95, worst, blank } = await scroll(page, pixels);
      frames.push(median);
      console.log(`scroll by ${pixels} px a frame: median ${median.toFixed(1)} ms, p95 ${p95.toFixed(1)}, worst ${worst.toFixed(1)}; blank ${(blank * 100).toFixed(0)}%`);
    }

    await page.getByRole("grid").focus();
    for (const key of ["Control+Home", "ArrowRight"]) await page.keyboard.press(key);
    await expect(page.getByRole("gridcell", { name: "m0/s0", exact: true })).toBeVisible();
    await page.keyboard.type("edited");
    const [shown, saved] = await page.getByRole("combobox", { name: "Asset" }).evaluate(async (field) => {
      const start = performance.now();
      const until = async (done: () => unknown) => {
        do await new Promise(requestAnimationFrame);
        while (!done());
        return performance.now() - start;
      };
      field.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
      return [
        await until(() => document.querySelector("[role=grid]")?.textContent?.includes("edited")),
        await until(() => document.querySelector("button[aria-label=Undo]:enabled")),
      ] as const;
    });
    console.log(`edit: shown after ${shown.toFixed(0)} ms, in the draft after ${saved.toFixed(0)} ms`);

    expect.soft(Math.max(first, again), "milliseconds to open").toBeLessThan(1000);
    expect.soft(Math.max(...frames.slice(0, 2)), "median milliseconds a frame").toBeLessThan(20);
    expect.soft(shown, "milliseconds until an edit is shown").toBeLessThan(100);
  } finally {
    stop();
  }
});
