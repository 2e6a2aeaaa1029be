"""What readers would miss can be accepted, and what is accepted hides no second finding."""

import pytest
import yaml
from support.docs import config, scan
from support.project import Project

SEARCH = """<!doctype html><title>Search</title><div id=search-results></div>
<script src=searchindex.js></script><script>if (location.search) %s()</script>"""
ANCHORS = '<script src="https://cdn.example/redoc.standalone.js"></script>'
FAULTS = 'Bring:\n- a key\n- a card\n\n--8<-- "gone.md"\n\n<a href="api/#tea">Tea</a>\n\n'
FILES = {
    "mkdocs.yml": config("plugins: []", theme="{name: readthedocs, highlightjs: false}",
                         extensions=["pymdownx.snippets"]),
    "docs/index.md": f"# Shop\n\n{FAULTS}",
    "docs/api.md": ANCHORS,
    "docs/search.html": SEARCH % "lost",
    "docs/searchindex.js": 'void {docnames:["index"],titles:["The kettle"]}',
}  # fmt: skip
CODES = {"markup-not-rendered", "missing-snippet", "search-broken", "not-fully-checked"}


def codes_of(result, severity):
    return {one["code"] for one in result.report["findings"] if one["severity"] == severity}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("readers")).write(FILES)
    accepted = scan(project, "--jobs=1", "--known=known.yml", "--accept")
    assert accepted.status == 0, accepted.output
    return project


def test_each_is_stored_and_is_still_known_after_its_line_has_moved(project):
    stored = yaml.safe_load((project.root / "known.yml").read_text())["findings"]
    assert {one["code"] for one in stored} >= CODES

    project.write({"docs/index.md": f"# Shop\n\nWelcome.\n\n{FAULTS}"})
    result = scan(project, "--jobs=1", "--known=known.yml")

    assert {one["severity"] for one in result.report["findings"]} == {"known"}


def test_a_second_of_each_is_new(project):
    more = FAULTS.replace("gone.md", "lost.md").replace("api/", "more/")
    project.write(
        {
            "docs/index.md": f"# Shop\n\n{FAULTS}{more}",
            "docs/more.md": ANCHORS,
            "docs/search.html": SEARCH % "mislaid",
        }
    )
    result = scan(project, "--jobs=1", "--known=known.yml")

    assert codes_of(result, "known") >= CODES
    assert codes_of(result, "error") == {"markup-not-rendered", "missing-snippet", "page-error"}
    assert "not-fully-checked" in codes_of(result, "warning")
    assert "mislaid is not defined" in result.finding("page-error")["message"]
