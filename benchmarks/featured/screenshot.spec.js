// The peer of test_screenshot in journeys/test_features.py.
const { appendFileSync } = require("node:fs");
const { test, expect } = require("@playwright/test");

for (const attempt of [1, 2, 3]) {
  test(`the orders ${attempt}`, async ({ page }) => {
    await page.goto("/");
    const started = performance.now();
    await expect(page).toHaveScreenshot("orders.png", { fullPage: true, timeout: 20000 });
    appendFileSync("seconds.txt", `${(performance.now() - started) / 1000}\n`);
  });
}
