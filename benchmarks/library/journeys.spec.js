// The same journeys as journeys/test_journeys.py.
const { appendFileSync } = require("node:fs");
const { test, expect } = require("@playwright/test");

for (let number = 0; number < Number(process.env.JOURNEYS); number++) {
  test(`borrowing a book ${number}`, async ({ page }) => {
    await page.goto("/");
    await page.getByLabel("Shelf").selectOption("ABCDE"[number % 5]);
    await page.getByRole("button", { name: `Book ${number % 100}`, exact: true }).click();
    await page.getByLabel("Reader").fill(`Reader ${number}`);
    await page.getByRole("button", { name: "Borrow" }).click();
    await expect(page.getByLabel("Loans")).toHaveText("1 on loan");
    appendFileSync("finished.txt", `${number}\n`);
  });
}
