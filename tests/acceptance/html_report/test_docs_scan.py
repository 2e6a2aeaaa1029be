"""`trivet docs --html`, and a docs suite under `pytest --trivet-html`."""

import io
import json
from base64 import b64decode
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect
from support.project import Project

from trivet.report.html.page import render
from trivet.report.join import join_scan

pytestmark = pytest.mark.slow


V1 = Path(__file__).parents[2] / "data/v1"
GREEN, BLUE, OUTLINE = (0, 255, 0), (0, 0, 255), (224, 33, 138)
FILES = {
    "pyproject.toml": """
        [tool.trivet.suites.docs]
        kind = "docs"
        tests = "docs_site"
        config = "mkdocs.yml"
        declarations = "docs_site/diagrams.yml"
    """,
    "docs_site/diagrams.yml": "/: [[Basket, Order]]",
    "mkdocs.yml": """
        site_name: Shop
        theme: {name: material, font: false}
        extra_css: ["https://fonts.example.com/a.css"]
        markdown_extensions:
          - pymdownx.superfences:
              custom_fences:
                - name: mermaid
                  class: mermaid
                  format: !!python/name:pymdownx.superfences.fence_code_format
    """,
    "docs/index.md": "# Shop\n\n```mermaid\nflowchart LR\n  Basket --> Order\n```\n",
    "docs/billing.md": "# Billing\n\n```mermaid\nflowchart LR\n  Bill -> <b id=injected>\n```\n",
}


@pytest.mark.parametrize(
    ("front", "command"), [("command", "trivet docs"), ("pytest", "pytest 'docs_site/")]
)
def test_findings_have_their_parts_and_diagrams_a_gallery(tmp_path, chromium, front, command):
    project = Project(tmp_path).write(FILES)
    if front == "command":
        done = project.trivet("docs", "--html", "out/r.html")
        assert done.returncode == 1, done.stdout + done.stderr
    else:
        outcome = project.pytest("docs_site", "--trivet-html", "out/r.html")
        assert outcome.code == 1, outcome.output

    with chromium.new_page(offline=True) as page:
        page.goto((project.root / "out/r.html").as_uri())
        failure = page.get_by_role("region", name="Failures").get_by_role("article")
        expect(failure.get_by_role("heading", level=3)).to_contain_text("diagram-syntax")
        expect(failure.locator(".excerpt p")).to_have_text("docs/billing.md:5")
        expect(failure.locator("mark")).to_have_text("Bill -> <b id=injected>")
        expect(failure.get_by_role("img")).to_be_visible()
        expect(failure).to_contain_text("https://fonts.example.com/a.css")
        expect(failure.locator(".command code")).to_contain_text(command)
        expect(page.get_by_role("region", name="Warnings")).to_contain_text("external-request")
        expect(page.locator(".gallery figcaption")).to_have_text(["Diagram 1 on /"])
        expect(page.locator("#injected")).to_have_count(0)


FLOOD = """
    for (let row = 0; row < 2000; row++) reportError(new Error(`row ${row}`));
    for (let host = 0; host < 40; host++) new Image().src = `https://${host}.example/a.png`;
"""
# Each fault is far below the first screen, in a box of its own colour.
SITE = {
    "src/a.md": """
        <link rel=stylesheet href=a.css><p style="height: 3000px"></p>
        <img src=low.png style="display: block; width: 99px; height: 99px; background: #0f0">
        <p style="height: 3000px"></p><div></div>
    """,
    "src/a.css": "/* The hero */\ndiv { height: 99px; background: #00f url(hero.png) }",
    "src/b.md": f"<h1>Flood</h1><script>{FLOOD}</script>",
}


@pytest.fixture(scope="module")
def merged(tmp_path_factory):
    """A project in which two shards were scanned, and the output of their merge."""
    project = Project(tmp_path_factory.mktemp("shards")).write(SITE)
    project.write({n.replace("src", "site").replace(".md", ".html"): t for n, t in SITE.items()})
    for k in (1, 2):
        project.trivet("docs", "site", "--sources=src", f"--shard={k}/2", f"--json={k}.json")
    done = project.trivet("report", "1.json", "2.json", "--html=r.html")
    assert done.returncode == 1, done.stderr
    return project, done.stdout


def test_a_flood_is_a_short_summary_with_counts(merged):
    _, output = merged
    assert output.count("page-error") == 1
    assert "count: 2,000 like this" in output
    assert "external-request" not in output
    assert output.count("Requests to other origins (40 warnings): ") == 1
    assert " and 34 more." in output


@pytest.mark.parametrize(
    ("search", "place", "colours"),
    [
        ("low.png", "src/a.md:3", {GREEN, OUTLINE}),
        ("hero.png", "src/a.css:2", {BLUE, OUTLINE}),
        ('threw "row 99"', "src/b.md:2", set()),
    ],
)
def test_merged_shards_show_each_place_and_its_source(merged, chromium, search, place, colours):
    with chromium.new_page(offline=True) as page:
        page.goto((merged[0].root / "r.html").as_uri())
        page.get_by_role("searchbox").fill(search)
        entry = page.get_by_role("article")
        expect(entry.locator(".excerpt p")).to_have_text(place)
        png = b64decode(entry.get_by_role("img").get_attribute("src").partition(",")[2])

    shown = Image.open(io.BytesIO(png)).convert("RGB").getcolors(1 << 24)
    assert {colour for _, colour in shown} & {GREEN, BLUE, OUTLINE} == colours


@pytest.mark.parametrize("names", [["report.json"], ["shard-1.json", "shard-2.json"]])
def test_reports_of_the_first_release_render(names):
    result = join_scan([V1 / name for name in names])

    html = "".join(render(result))

    stored = json.loads((V1 / "report.json").read_text())["findings"]
    assert html.count("<article") == len(stored) > 0
    assert all(f'data-code="{finding["code"]}"' in html for finding in stored)
