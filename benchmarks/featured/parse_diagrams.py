"""The peer of `trivet mermaid`: Mermaid's parser over each fence, in one call to a browser."""

import os
import re
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

PARSE = "async sources => { for (const source of sources) await mermaid.parse(source); }"

markdown = "".join(file.read_text() for file in Path("docs").glob("*.md"))
sources = re.findall(r"(?s)```mermaid\n(.*?)```", markdown)
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=os.environ["TRIVET_BROWSER"] or None)
    page = browser.new_page()
    page.add_script_tag(path=sys.argv[1])
    page.evaluate(PARSE, sources)
print(f"Parsed {len(sources):,} diagrams")
