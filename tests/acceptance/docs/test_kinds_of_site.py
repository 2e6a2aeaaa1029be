"""Faults of a whole site, other generators, and the checks that are asked for."""

import re
import shutil
import subprocess
import sys

import pytest
from support.docs import BROKEN, CDN, chart, config, fence, scan

import trivet

pytestmark = pytest.mark.slow


INSTANT = "{name: material, font: false, features: [navigation.instant]}"
SITE_URL = "site_url: https://docs.example.com/shop/"
PAGES = {
    "docs/index.md": "# Shop",
    "docs/orders.md": fence(chart("Order")),
    "docs/refunds.md": fence(chart("Refund")),
}


def test_one_lost_diagram_has_every_page_tried_by_a_click(user_project):
    script = f"extra_javascript: [{CDN}/dist/mermaid.min.js]"
    user_project.write({**PAGES, "mkdocs.yml": config(SITE_URL, script, theme=INSTANT, form="div")})
    # The likeliest page to click from sends its readers elsewhere.
    moved = '<script>location.replace("https://new.example.org/")</script>'
    user_project.write({"docs/index.md": moved, "docs/about.md": "# About"})
    result = scan(user_project)

    assert result.report["diagrams"]["rendered"] == 2
    assert result.finding("diagram-lost-on-navigation")["pages"] == ["/orders/", "/refunds/"]
    assert len(result.errors()) == 2


def test_instant_navigation_is_inert_without_site_url_and_a_fence_needs_its_format(user_project):
    settings = config("use_directory_urls: false", theme=INSTANT, extensions=["toc"], form=None)
    user_project.write({**PAGES, "mkdocs.yaml": settings})
    result = scan(user_project, cwd="docs")

    assert result.place("instant-navigation-inert") == "mkdocs.yaml:2"
    assert "Set `site_url`" in result.finding("instant-navigation-inert")["hint"]
    assert result.place("diagram-shown-as-code", "/orders.html") == "docs/orders.md:1"
    assert result.place("diagram-shown-as-code", "/refunds.html") == "docs/refunds.md:1"


def test_a_warning_fails_the_build_unless_it_is_not_strict(user_project):
    settings = "site_name: Shop\nstrict: true\ntheme: readthedocs"
    user_project.write({"mkdocs.yml": settings, "docs/index.md": "# Shop\n\n[Orders](orders.md)"})
    strict = scan(user_project)
    assert (strict.status, strict.report["pages"]) == (1, 2)  # the theme adds search.html
    assert strict.place("build-failed") == "docs/index.md:3"

    lenient = scan(user_project, "--no-strict", "--jobs", "1")
    assert lenient.errors() == {("dead-link", "/")}  # the browser still finds it
    assert "highlight" in lenient.report["stand_ins"][0]["requested"]


def test_a_hook_that_raises_fails_the_build_even_if_that_is_ignored(user_project):
    hook = "def on_pre_build(config): raise KeyError('stock')"
    user_project.write({**PAGES, "mkdocs.yml": config("hooks: [h.py]"), "h.py": hook})
    result = scan(user_project, "--ignore", "build-failed")
    assert result.finding("build-failed")["message"] == "KeyError: 'stock'"


def test_mermaid2_with_the_sites_own_copy(user_project):
    settings = """
        site_name: Shop
        theme: {name: readthedocs, highlightjs: false}
        plugins: [{mermaid2: {javascript: js/mermaid.min.js}}]
    """
    user_project.write({"mkdocs.yml": settings, "docs/js/keep.txt": "", "docs/index.md": "# Shop"})
    user_project.write({"docs/orders.md": fence(chart("Order")) + fence(BROKEN)})
    shutil.copy(trivet.pinned_mermaid(), user_project.root / "docs/js")
    result = scan(user_project, "--self-contained", "--jobs", "1")

    assert result.errors() == {("diagram-syntax", "/orders/")}
    assert result.place("diagram-syntax") == "docs/orders.md:8"
    assert result.report["diagrams"] == {"found": 2, "rendered": 1}


def test_a_zensical_build(user_project):
    pytest.importorskip("zensical.main", reason="The lowest versions leave no working Zensical.")
    user_project.write({**PAGES, "docs/refunds.md": fence(BROKEN)})
    user_project.write({"mkdocs.yml": config(SITE_URL, theme=INSTANT)})
    subprocess.run([sys.executable, "-m", "zensical", "build"], cwd=user_project.root, check=True)
    result = scan(user_project, "site")

    assert result.errors() == {("diagram-syntax", "/refunds/")}, result.output
    assert result.report["diagrams"] == {"found": 2, "rendered": 1}
    scripts = "".join(file.read_text() for file in user_project.root.glob("site/**/bundle*.js"))
    [asked_for] = set(re.findall(r"mermaid@\d+", scripts))
    assert [used["requested"] for used in result.report["mermaid"]] == [asked_for]


def test_opt_in_checks_each_have_their_code(user_project):
    theme = """{name: material, font: false, palette: [
        {scheme: default, toggle: {icon: material/weather-night, name: Dark}},
        {scheme: slate, toggle: {icon: material/weather-sunny, name: Light}}]}"""
    pale = chart("Pale", "Plain") + "\n  style A fill:#eef"
    user_project.write(
        {
            "mkdocs.yml": config(theme=theme),
            "docs/index.md": fence(chart("Sound")) + fence("sequenceDiagram\n  Ann->>Bo: pay"),
            "docs/faults.md": f'{fence(pale)}<p style="width: 700px">Wide</p>\n<button></button>',
        }
    )
    result = scan(user_project, "--check", "axe", "--check", "Overflow", "--check", "dark")

    assert result.on("/faults/") == ["accessibility", "diagram-unreadable", "sideways-scroll"]
    assert result.finding("diagram-unreadable")["message"].endswith("palette: Pale")
    assert "button-name" in result.output
    assert not result.finding("sideways-scroll").get("source")
    assert not {"diagram-unreadable", "sideways-scroll"} & set(result.on("/"))
