"""The floor: each lane loads Mermaid once into an empty page, and draws its share of diagrams."""

import asyncio
import json
import os
import sys
from pathlib import Path

from playwright.async_api import Browser, async_playwright


async def draw(browser: Browser, sources: list[str]) -> object:
    page = await browser.new_page()
    await page.goto(f"{os.environ['SITE_ORIGIN']}/blank.html")
    return await page.evaluate(Path("floor.js").read_text(), sources)


async def main(lanes: int) -> None:
    sources = json.loads(Path("sources.json").read_bytes())
    share = -(-len(sources) // lanes)
    async with async_playwright() as playwright:
        executable = os.environ["TRIVET_BROWSER"] or None
        browser = await playwright.chromium.launch(executable_path=executable)
        shares = (sources[lane * share : (lane + 1) * share] for lane in range(lanes))
        seen = await asyncio.gather(*(draw(browser, part) for part in shares))
        await browser.close()
    Path("seen.jsonl").write_text("\n".join(map(json.dumps, seen)))


asyncio.run(main(int(sys.argv[1])))
