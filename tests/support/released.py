"""The project from which release 1 wrote the files in tests/data/v1/."""

from support.docs import CDN, chart, document
from support.stories import feature

SETTINGS = """
    [tool.trivet.suites.shop]
    kind = "fixed"
    tests = "journeys"
    serve = "site"

    [tool.trivet.stories.captures]
    till = { case = "pay", address = "/box.html", viewports = ["phone"] }
"""
LOOKS = """
    import os
    from trivet import assert_screenshot

    def test_box(page):
        page.goto("/box.html#" + os.environ.get("COLOUR", "teal"))
        assert_screenshot(page.locator("div"), timeout=1)
"""
MERMAID = f'<script src="{CDN}/dist/mermaid.min.js"></script>'
FILES = {
    "pyproject.toml": SETTINGS,
    "journeys/test_looks.py": LOOKS,
    "journeys/shop.feature": feature({"pay": "Given a till"}),
    "journeys/steps.py": "from trivet import given\n\n@given('a till')\ndef till(): pass\n",
    "site/box.html": document(
        '<div style="width: 40px; height: 20px"></div>'
        "<script>document.querySelector('div').style.background = location.hash.slice(1)</script>"
    ),
    "manual/index.html": document(f'<pre class="mermaid">{chart("Basket", "No")}</pre>{MERMAID}'),
    "manual/logo.html": document('<img src="logo.png">'),
}
