import { execSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const chromium = process.env.CHROMIUM ?? execSync("command -v chromium || command -v chromium-browser", { encoding: "utf8" }).trim();

// The limits are generous, as they only matter when a test is about to fail.
export default defineConfig({
  timeout: 300_000,
  expect: { timeout: 45_000 },
  workers: 1,
  reporter: "list",
  forbidOnly: process.env.CI === "true",
  projects: [
    { name: "test", testDir: "e2e", testMatch: "*.test.ts" },
    { name: "bench", testDir: "e2e", testMatch: "*.bench.ts" },
  ],
  use: {
    viewport: { width: 1024, height: 768 },
    actionTimeout: 45_000,
    screenshot: "only-on-failure",
    reducedMotion: "reduce",
    launchOptions: { executablePath: chromium, args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"] },
  },
});
