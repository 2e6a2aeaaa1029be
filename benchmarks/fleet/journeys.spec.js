// The same journeys as journeys/test_journeys.py.
const { appendFileSync } = require("node:fs");
const { test, expect } = require("@playwright/test");
const services = require("./services.json");

for (let number = 0; number < Number(process.env.JOURNEYS); number++) {
  test(`finding a service ${number}`, async ({ page }) => {
    const name = services[number % services.length];
    await page.goto("/fleet/#/services");
    await page.getByLabel("Search services").fill(name);
    await page.getByRole("table").getByRole("link", { name, exact: true }).click();
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(name);
    appendFileSync("finished.txt", `${number}\n`);
  });
}
