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

# The project that was split into the shards in tests/data/v1/sharded/.
SHARDED_FILES = {
    "pyproject.toml": """
        [tool.trivet.suites.shop]
        kind = "fixed"
        tests = "journeys"
        serve = "manual"
        allow_skips = true
        known = "known.yml"

        [tool.trivet.suites.manual]
        kind = "docs"
        tests = "docs_site"
        config = "manual"
        sources = "pages"
        declarations = "docs_site/diagrams.yml"
        known = "known.yml"
    """,
    "known.yml": """
        version: 1
        findings:
          - {code: missing-resource, subject: /old.png, pages: [/old.html]}
          - {code: missing-resource, subject: /old.png, tests: [journeys/*]}
          - {code: page-error, subject: mended, tests: ["journeys/test_shop.py::test_removed"]}
    """,
    "journeys/test_shop.py": """
        import pytest

        def test_old_fault(page):
            page.goto("/old.html")

        def test_logo(page):
            page.goto("/logo.html")

        def test_total():
            assert 1 + 1 == 3, "Wrong total\\nof two teas"

        @pytest.mark.xfail(reason="later")
        def test_refund():
            assert False
    """,
    "docs_site/diagrams.yml": "/: [[Basket, Pay]]\n",
    "manual/index.html": document(f'<pre class="mermaid">{chart("Basket", "Pay")}</pre>{MERMAID}'),
    "manual/logo.html": document('<img src="logo.png" width="40" height="40">'),
    "pages/logo.md": "# Logo\n\n![](logo.png)\n",
    "manual/old.html": document('<img src="old.png">'),
    "manual/font.html": document('<link rel="stylesheet" href="https://fonts.example.com/a.css">'),
    **{f"pages/{name}.md": "# Page" for name in ("index", "old", "font")},
}
