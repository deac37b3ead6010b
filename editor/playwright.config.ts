import {defineConfig} from "@playwright/test";

export default defineConfig({
  testDir: "tests",
  workers: 1,
  maxFailures: 3,
  forbidOnly: true,
  reporter: "list",
  timeout: 90_000,
  expect: {timeout: 20_000},
  use: {
    viewport: {width: 1440, height: 900},
    launchOptions: {executablePath: process.env.WEFT_CHROMIUM ?? "/usr/bin/chromium"},
  },
});
