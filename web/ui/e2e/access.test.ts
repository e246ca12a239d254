import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inspect, test } from "./fixtures";
import { Process } from "./process";
import { admin } from "./site";

test("sets up by a typed code, manages users and tokens, and keeps its place over a restart", async ({ page, site }) => {
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const field = (name: string) => page.getByLabel(name, { exact: true });
  const tab = (name: string) => page.getByRole("link", { name, exact: true });
  const viewer = { name: "Jörg", password: "looks but cannot touch" };

  await site.start();
  const code = (await site.setupLink()).slice(-14);
  await page.goto(`${site.url}#/system/users`);
  await expect(field("Set-up code")).toBeFocused();
  for (const text of ["AAAA-AAAA-AAAA", admin.name, admin.password, admin.password]) {
    await page.keyboard.insertText(text);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("The set-up code is wrong");
  await inspect(page, "access-setup");
  await field("Set-up code").fill(code.toLowerCase().replaceAll("-", " "));
  await button("Create the admin").click();

  await button("Change role of admin").click();
  await field("Role").selectOption("viewer");
  await button("Save").click();
  await expect(page.getByRole("dialog")).toContainText("That would leave no admin");
  await page.keyboard.press("Escape");

  // The session ends with the form half filled in, and the form is still there after the login.
  await button("Add a user").click();
  await field("Name").fill(viewer.name);
  await field("Password").fill(viewer.password);
  await inspect(page, "access-add-user");
  await site.process?.stop();
  await site.run();
  await expect(page.getByRole("dialog", { name: "Your session has ended" })).toBeVisible();
  await inspect(page, "access-renewal");
  await site.logIn();
  await field("Password again").fill(viewer.password);
  await button("Add").click();
  await expect(page.getByRole("row", { name: /jörg Viewer/ })).toBeVisible();
  await inspect(page, "access-users");

  await tab("API tokens").click();
  await button("Create a token").click();
  await field("Name").fill("grafana");
  await button("Create").click();
  const headers = { Authorization: `Bearer ${await field("Token").inputValue()}` };
  const statusByToken = async () => (await fetch(`${site.url}api/v1/status`, { headers })).status;
  expect(await statusByToken()).toBe(200);
  await inspect(page, "access-token");
  await button("Done").click();
  await button("Revoke grafana").click();
  await button("Revoke").click();
  await expect(page.getByText("There is no token yet")).toBeVisible();
  expect(await statusByToken()).toBe(401);

  await tab("Audit log").click();
  await expect(page.getByRole("row", { name: /admin .*Add a user Jörg, as viewer Done/ })).toBeVisible();
  await expect(page.getByRole("row", { name: /Create the first admin .*Refused/ })).toBeVisible();
  await inspect(page, "access-audit");

  await button("Log out").click();
  await expect(page.getByRole("heading", { name: "Log in" })).toBeVisible();
  await inspect(page, "access-login");
  await site.logIn(viewer);
  await expect(page.getByRole("heading", { name: "System" })).toBeVisible();
  await expect(tab("Users")).toBeHidden();
  await button("My password").click();
  await field("Current password").fill(viewer.password);
  await field("New password").fill("something else entirely");
  await field("New password again").fill("something else entirely");
  await button("Change password").click();
  await expect(page.getByText("Your password is changed")).toBeVisible();
});

test.describe("with a self-made certificate", () => {
  test.use({ ignoreHTTPSErrors: true });

  test("sets up over HTTPS, and keeps the session in a secure cookie", async ({ page, site }) => {
    await site.start();
    await site.process?.stop();
    const config = join(site.dir, "gateway.yaml");
    writeFileSync(config, readFileSync(config, "utf8").replace("web: {", "web: {https: true, "));
    site.url = site.url.replace("http:", "https:");
    await site.run();
    await site.open();
    await expect(page.getByRole("banner")).toContainText("line1");
    expect(await page.context().cookies()).toMatchObject([{ secure: true, httpOnly: true, sameSite: "Strict", path: "/api/v1" }]);
  });
});

test("the demo's link logs straight in", async ({ page, site }) => {
  site.process = new Process(site.dir, "demo", "--dir", ".", "--any-ports");
  const link = await site.process.said(/http\S+#\/enter\/\w+(?=\n)/);
  site.url = new URL("/", link).href;
  await expect(() => fetch(`${site.url}healthz`)).toPass();
  await page.goto(link);
  await expect(page.getByRole("banner")).toContainText("Log out");
  expect(page.url()).not.toContain("enter");
});
