"""`trivet docs --html`, and a docs suite under `pytest --trivet-html`."""

import pytest
from playwright.sync_api import expect
from support.project import Project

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
