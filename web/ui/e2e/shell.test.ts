import { expect, inspect, test } from "./fixtures";

test("says when the gateway is gone, and carries on when it is back", async ({ page, site }) => {
  await site.start();
  await site.open();
  await expect(page.getByRole("banner")).toContainText("line1");
  await site.process?.stop();
  const gone = page.getByRole("alert").filter({ hasText: "Trying again every second" });
  await expect(gone).toBeVisible();
  await inspect(page, "disconnected");
  await site.run();
  await expect(gone).toBeHidden();
});
