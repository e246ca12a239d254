import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Box, Settings } from "../src/appliance/box";
import { expect, inspect, test } from "./fixtures";

/** Stands in for the root service of a flashed box, which `make test-image` tests. */
async function flash(socket: string) {
  const box: Box = {
    version: "1.0.0",
    slot: "a",
    settings: {},
    confirm_within: 0,
    links: [
      { name: "end0", mac: "02:00:00:00:00:0a", connected: true, addresses: ["169.254.7.7/16"] },
      { name: "end1", mac: "02:00:00:00:00:0b", connected: false, addresses: [] },
    ],
    update: { state: "none" },
    problems: [],
  };
  /** Carries a call out, or returns why not. */
  const serve = (call: string | undefined, body: string) => {
    switch (call) {
      case "/try": {
        const settings = JSON.parse(body) as Settings;
        if (!settings.plant?.address?.includes("/")) return "plant.address: lacks the size of its network";
        Object.assign(box, { settings, confirm_within: 299 });
        break;
      }
      case "/take-back":
        Object.assign(box, { settings: {}, confirm_within: 0 });
        break;
      case "/confirm":
        box.confirm_within = 0;
        break;
      case "/install":
        if (body !== "signed") return "the file is not an update signed with a key that this box trusts";
        box.update = { state: "installed", version: "1.1.0" };
        break;
      case "/restart":
        box.update.state = "rolled_back";
    }
    return undefined;
  };
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      const refusal = serve(request.url, body);
      response.writeHead(refusal ? 422 : 200).end(JSON.stringify(refusal ? { text: refusal } : box));
    });
  });
  await once(server.listen(socket).unref(), "listening");
  return box;
}

test.afterEach(() => delete process.env.TAGLIFT_APPLIANCE_SOCKET);

test("sets a flashed box's network and updates it, and shows none of that elsewhere", async ({ page, site }) => {
  const press = (name: string) => page.getByRole("button", { name, exact: true }).last().click();
  await site.start();
  await site.open();
  const asked = page.waitForResponse("**/api/v1/appliance");
  await page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name: "System" }).click();
  expect(await (await asked).json()).toEqual({ box: null });
  await expect(page.getByRole("link", { name: "Network" })).toBeHidden();

  process.env.TAGLIFT_APPLIANCE_SOCKET = join(site.dir, "box");
  const box = await flash(process.env.TAGLIFT_APPLIANCE_SOCKET);
  await site.process?.stop();
  await site.run();
  await site.open("system");
  await page.getByRole("link", { name: "Network" }).click();
  const plant = page.getByRole("region", { name: "Plant" });
  const address = plant.getByLabel("Address", { exact: true });
  const tryAddress = async (text: string) => {
    await plant.getByLabel("Port").selectOption("end0");
    await plant.getByLabel("Addressing").selectOption("Fixed");
    await address.fill(text);
    await page.getByLabel("Time servers").fill("10.0.0.1, ntp.example");
    await press("Try these settings");
  };
  await tryAddress("192.168.10.2");
  await expect(address).toHaveAccessibleDescription("lacks the size of its network");
  await tryAddress("192.168.10.2/24");
  await expect(page.getByRole("timer")).toHaveText("4:59");
  await expect(page.getByRole("button", { name: "Keep these settings" })).toBeInViewport();
  await expect(page.getByRole("link", { name: "192.168.10.2" })).toBeVisible();
  await inspect(page, "appliance-network");
  await press("Take back");
  await expect(address).toBeHidden();
  await tryAddress("192.168.10.3/24");
  await press("Keep these settings");
  await expect(page.getByText(/on trial|Trying the new/)).toBeHidden();
  expect(box.settings).toMatchObject({ plant: { interface: "end0", address: "192.168.10.3/24" }, time_servers: ["10.0.0.1", "ntp.example"] });

  await page.getByRole("link", { name: "Update" }).click();
  const upload = (text: string) => page.locator("input[type=file]").setInputFiles({ name: "u.raucb", mimeType: "", buffer: Buffer.from(text) });
  await expect(page.getByRole("heading", { name: "Version 1.0.0" })).toBeVisible();
  await upload("forged");
  await expect(page.getByRole("alert")).toContainText("not an update signed");
  await upload("signed");
  await expect(page.getByText("Version 1.1.0 is installed")).toBeVisible();
  await inspect(page, "appliance-update");
  await press("Restart");
  await page.getByRole("dialog").getByRole("button", { name: "Restart" }).click();
  await expect(page.getByText("Version 1.1.0 was rolled back")).toBeVisible();
});
