import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { applyChanges, expect, inspect, test } from "./fixtures";

test("reviews, applies, rolls back and restores changes", async ({ page, site, plant }) => {
  await site.start(...plant.demo);
  const path = join(site.dir, "gateway.yaml");
  const saved = () => readFileSync(path, "utf8");
  const original = saved();
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const tab = (name: string) => page.getByRole("link", { name, exact: true }).click();
  const [bar, dialog] = [page.getByRole("region", { name: "Draft" }), page.getByRole("dialog")];

  // The form is saved before the page has heard of the draft.
  await site.open("system/settings");
  let answer = () => {};
  const filled = new Promise<void>((resolve) => (answer = resolve));
  await page.route("**/api/v1/draft", (route) => filled.then(() => route.continue()));
  await page.reload();
  await page.getByLabel("Largest size").fill("300MiB");
  const sent = page.waitForRequest((request) => request.method() !== "GET");
  await button("Save to the draft").click();
  await sent;
  answer();
  await expect(bar).toContainText("gateway.yaml");
  await inspect(page, "changes-settings");

  await tab("Configuration file");
  const text = page.getByLabel("Configuration text");
  await expect(text).toHaveValue(/300MiB/);
  await text.fill((await text.inputValue()).replace("every: 1s", "evry: 100ms"));
  await button("Save to the draft").click();
  await expect(page.getByRole("alert")).toContainText(/gateway.yaml, line \d+.*evry/);
  await inspect(page, "changes-text");
  await text.fill((await text.inputValue()).replace("evry", "every"));
  await button("Save to the draft").click();
  await expect(page.getByRole("alert")).toBeHidden();

  await button("Review and apply").click();
  await expect(dialog).toContainText("Restarts the source meter");
  await inspect(page, "changes-review");
  await button("Use batching for cloud").click();
  await expect(dialog.getByRole("group", { name: "Changes to gateway.yaml" })).toContainText("zstd");

  // An edit on disk during the review is neither applied unseen nor lost.
  appendFileSync(path, "\n\n# By hand.\n");
  await button("Show the latest").click();
  await expect(button("Apply")).toBeDisabled();
  await inspect(page, "changes-conflict");
  await button("Keep both").click();
  await page.getByLabel("Note for the history").fill("Poll faster");
  await button("Apply").click();
  await expect(bar).toBeHidden();
  expect(saved()).toMatch(/300MiB[^]*# Rules map many tags[^]*every: 100ms[^]*zstd[^]*# By hand/);
  const applied = saved();

  await tab("Backup and support");
  const downloading = page.waitForEvent("download");
  await button("Download a backup").click();
  const backup = await (await downloading).path();

  await tab("History");
  await expect(page.getByRole("row", { name: /Poll faster/ })).toContainText("Running");
  await inspect(page, "changes-history");
  await button("Show version 1").click();
  await button("What rolling back would change").click();
  await expect(dialog.getByRole("deletion").first()).toContainText("300MiB");
  await inspect(page, "changes-version");
  await button("Roll back to this version").click();
  await button("Apply").click();
  await expect.poll(saved).toBe(original);
  await expect(dialog).toBeHidden();

  await tab("Backup and support");
  await page.locator("input[type=file]").setInputFiles(backup);
  await button("Restore into the draft").click();
  await expect(page.getByText("Review and apply it below.")).toBeVisible();
  await inspect(page, "changes-backup");
  await applyChanges(page);
  expect(saved()).toBe(applied);
});
