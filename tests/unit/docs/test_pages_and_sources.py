import pytest
from support.docs import chart, fence

from trivet import ConfigError
from trivet.browser.guard.policy import ExternalRequest
from trivet.browser.recording import PageError
from trivet.docs.crawl.observation import ErrorEvidence, Observation, StoodIn
from trivet.docs.rules.aborted_requests import request_behind
from trivet.docs.rules.requests_and_errors import is_mermaid_parse_error
from trivet.docs.site import pages
from trivet.docs.site.build import Build
from trivet.docs.site.source_lines import PageSource, SourceFinder
from trivet.renderers.mermaid.rules import Diagram
from trivet.support.origins import Origin


def built(project, files):
    return Build(folder=project.write(files).root, port=1)


def test_pages_are_the_html_files_less_templates_and_the_not_found_page(user_project):
    files = {
        "index.html": '<noscript><meta http-equiv="refresh" content="0; url=plain/"></noscript>',
        "a/index.html": "<meta content='0; URL=../b.html' http-equiv=refresh>",
        "b.html": '<meta http-equiv="refresh" content="600; url=b.html">',
        "404.html": "",
        "overrides/main.html": '{% extends "base.html" %}',
    }
    listed = [(page.path, page.redirect) for page in pages.list_pages(built(user_project, files))]
    assert listed == [("/", None), ("/a/", "../b.html"), ("/b.html", None)]


def test_too_many_pages_are_refused(user_project, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_LIMIT", 1)
    with pytest.raises(ConfigError, match="more than 1 pages, which is the limit"):
        pages.list_pages(built(user_project, {"a.html": "", "b.html": ""}))


@pytest.mark.parametrize(
    ("files", "address"),
    [
        ({}, "/"),
        ({"sitemap.xml": "<loc>https://x.example/d/a%20b/</loc>"}, "https://x.example/d/"),
        ({"index.html": "<link href=https://x.example/d/ rel=canonical>"}, "https://x.example/d/"),
        ({"index.html": '<script src="/d/js/a.js">', "js/a.js": ""}, "/d/"),
    ],
)
def test_a_built_site_shows_where_it_is_published(user_project, files, address):
    build = built(user_project, {"index.html": "", "a b/index.html": "", **files})
    assert pages.published_at(build, pages.list_pages(build)) == address


@pytest.mark.parametrize(
    ("markdown", "texts", "line"),
    [
        (fence(chart("A")) * 2, [chart("A")] * 2, 8),
        (f"````\n{fence(chart('A'))}````\n{fence(chart('A'))}", [chart("A")], 10),
        ('<div class="mermaid">\nflowchart LR\nA[A] --&gt; B[End]\n</div>', [chart("A")], 3),
        (fence(chart("{{ name }}")), [chart("A")], 3),
    ],
)
def test_a_diagrams_second_line_is_found_in_its_file(tmp_path, markdown, texts, line):
    (tmp_path / "a.md").write_text(markdown)
    sources = SourceFinder(tmp_path / "mkdocs.yml", (), [])
    place = sources.diagram(PageSource(files=[tmp_path / "a.md"]), texts, len(texts) - 1, 1)
    assert (place.source.file, place.source.line) == ("a.md", line)


def test_a_diagram_repeated_on_a_generated_page_is_found_in_its_post(tmp_path):
    (tmp_path / "post.md").write_text("\n" + fence(chart("A")))
    post = PageSource(files=[tmp_path / "post.md"], fences=[chart("A")])
    place = SourceFinder(tmp_path / "mkdocs.yml", (), [post]).diagram(PageSource(), [chart("A")], 0)
    assert (place.source.file, place.source.line) == ("post.md", 2)


ABORTED, LOADER = "https://cdn.example/a.js", "https://unpkg.com/requirejs"


@pytest.mark.parametrize(
    ("error", "evidence", "follows"),
    [
        (PageError("Error: Invalid script: https://cdn.example/a.js."), [], True),
        (PageError("Error: Invalid script: https://cdn.example/a.json"), [], False),
        (PageError("Error: lost"), [ErrorEvidence("lost", ABORTED)], True),
        (PageError("Error: lost"), [ErrorEvidence("lost", ABORTED), ErrorEvidence("lost")], False),
        (PageError("Error: lost"), [ErrorEvidence("lost", "http://127.0.0.1:1/a.js")], False),
        (PageError("Error: lost", f"at {LOADER}:1:1"), [ErrorEvidence("", ABORTED)], True),
        (
            PageError("Error: lost", "at http://127.0.0.1:1/:1:1"),
            [ErrorEvidence("", ABORTED)],
            False,
        ),
        (PageError("TypeError: Failed to fetch"), [], False),
    ],
)
def test_an_error_follows_from_an_aborted_script_only_by_evidence(error, evidence, follows):
    aborted, loader = (ExternalRequest(Origin.of(url), url, "script") for url in (ABORTED, LOADER))
    seen = Observation(blocked=[aborted], stood_in=[StoodIn(loader, "loader")], evidence=evidence)
    assert bool(request_behind(error, seen)) == follows


@pytest.mark.parametrize(
    ("error", "state", "is_mermaids"),
    [
        ("[object Object]", "refused", True),
        ("Error: Lexical error on line 2", "refused", True),
        ("TypeError: cart is undefined", "refused", False),
        ("[object Object]", "drawn", False),
    ],
)
def test_mermaids_own_error_is_left_to_its_diagrams_finding(error, state, is_mermaids):
    seen = Observation(diagrams=[Diagram(state=state)])

    assert is_mermaid_parse_error(PageError(error), seen) == is_mermaids
