"""Each theme's search, in a real build, once as it is and once with a fault."""

import json
import subprocess
import sys

import pytest
from support.docs import config, document, scan

from trivet.config.docs import DocsSuite
from trivet.docs.crawl.lanes import Lanes
from trivet.docs.scan import ScanOptions, check_site

PAGES = {"docs/index.md": "# Kettle\n\nIt boils water.", "docs/pot.md": "# Teapot\n\nIt holds tea."}
IGNORES_QUERIES = """{
    const post = self.postMessage.bind(self);
    self.postMessage = (reply) => (reply.results || reply.type === 3 ? lost() : post(reply));
}"""


@pytest.fixture(scope="module")
def lanes():
    with Lanes(1, 30) as shared:
        yield shared


def errors_in(folder, lanes, **settings):
    suite = DocsSuite(tests=".", config=str(folder), **settings)
    return [(one.code, one.message) for one in check_site(suite, ScanOptions(), lanes).errors]


def build(project, generator, theme):
    project.write({**PAGES, "mkdocs.yml": config(theme=f"{{name: {theme}, font: false}}")})
    command = [sys.executable, "-m", generator, "build"]
    subprocess.run(command, cwd=project.root, check=True, capture_output=True)
    return project.root / "site"


@pytest.mark.parametrize(
    ("generator", "theme"),
    [
        ("mkdocs", "material"),
        ("mkdocs", "mkdocs"),
        pytest.param("mkdocs", "readthedocs", marks=pytest.mark.slow),
        pytest.param("zensical", "material", marks=pytest.mark.slow),
    ],
)
def test_a_search_fails_only_if_a_query_does(user_project, lanes, generator, theme):
    if generator == "zensical":
        pytest.importorskip("zensical.main", reason="The lowest versions leave no working one.")
    site = build(user_project, generator, theme)
    assert errors_in(site, lanes) == []

    [worker] = [*site.glob("assets/javascripts/workers/search*.js"), *site.glob("search/worker.js")]
    worker.write_text(IGNORES_QUERIES + worker.read_text(encoding="utf-8"), encoding="utf-8")
    message = dict(errors_in(site, lanes))["search-broken"]
    assert "a word of the site, finds nothing" in message
    if theme != "material":  # that one also searches as it loads, and Zensical catches the error
        assert "lost is not defined" in message


def test_a_search_works_in_any_script_and_with_no_word_to_find(user_project, lanes):
    theme = "{name: material, font: false, language: ja}"
    site = user_project.root / "site"
    user_project.write({**PAGES, "mkdocs.yml": config(theme=theme)})
    command = [sys.executable, "-m", "mkdocs", "build"]
    subprocess.run(command, cwd=user_project.root, check=True, capture_output=True)
    file = site / "search/search_index.json"
    index = json.loads(file.read_text(encoding="utf-8"))

    for title, language in [("はじめての設定方法", "ja"), ("首页", "en"), ("Hi", "en")]:
        index["config"]["lang"] = [language]
        file.write_text(
            json.dumps({**index, "docs": [{"location": "", "title": title, "text": ""}]})
        )
        assert errors_in(site, lanes) == [], title


def test_a_cached_search_is_tried_again_when_its_index_changes(user_project, lanes):
    site, cache = build(user_project, "mkdocs", "material"), str(user_project.root / "cache")
    assert errors_in(site, lanes, cache=cache) == []

    # The pages get only the first entry, so nothing but the search meets the second.
    file = site / "search/search_index.json"
    index = json.loads(file.read_text())
    file.write_text(json.dumps({**index, "docs": [index["docs"][0], {"title": "Teapot"}]}))
    assert [code for code, _ in errors_in(site, lanes, cache=cache)] == ["search-broken"]
    assert errors_in(site, lanes, only=["/pot/"]) == []

    redirect = "<div data-md-component=search></div><script>location.replace('pot/')</script>"
    (site / "index.html").write_text(document(redirect))
    assert errors_in(site, lanes, only=["/"]) == [("no-pages", "no page matches /")]

    file.write_text(json.dumps({**index, "docs": []}))
    empty = ("search-broken", "the search index is empty, or cannot be read")
    assert errors_in(site, lanes, cache=cache) == [empty]


def test_an_error_beside_the_results_of_a_sphinx_search_is_found(user_project):
    search = """<div id=search-results></div><script src=searchindex.js></script><script>
        if (new URLSearchParams(location.search).get("q") === "kettle") {
            document.querySelector("div").innerHTML = "<ul><li><a href=index.html>Kettle</a>";
            setTimeout(() => summarise(), 50);
        }</script>"""
    index = 'void {docnames:["index"],titles:["The <em>kettle</em>"]}'
    pages = {"out/index.html": document("Kettle"), "out/search.html": document(search)}
    result = scan(user_project.write({**pages, "out/searchindex.js": index}), "out")

    assert result.errors() == {("page-error", "/search.html")}
    assert result.finding("page-error")["message"].startswith("during a search, the page threw")
