// The site as @playwright/test checks it: a test, a context and a route for each page.
const { appendFileSync } = require("node:fs");
const { test, expect } = require("@playwright/test");

for (const [path, declared] of Object.entries(require("./diagrams.json"))) {
  test(path, async ({ page, baseURL }) => {
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("response", (answer) => answer.status() === 404 && faults.push(answer.url()));
    await page.route("**/*", (route) => {
      if (route.request().url().startsWith(`${baseURL}/`)) return route.continue();
      faults.push(route.request().url());
      return route.abort();
    });
    await page.addInitScript({ path: "diagrams.js" });
    await page.goto(path);

    // This looks on every frame. expect() would back off between looks, and lose time.
    const drawn = await page.waitForFunction((count) => drawnDiagrams(count), declared.length);
    const texts = await drawn.jsonValue();
    declared.forEach(([label], index) => expect(texts[index]).toContain(label));
    expect(faults).toEqual([]);
    appendFileSync("seen.jsonl", `${JSON.stringify(texts)}\n`);
  });
}
