"""The verdicts on formulas and charts, from observations alone."""

import pytest
from pydantic import TypeAdapter

from trivet.browser.guard.policy import ExternalRequest
from trivet.browser.recording import PageError
from trivet.docs.crawl.observation import ErrorEvidence, Observation, StoodIn
from trivet.docs.rules.drawings import drawing_findings, lost_drawings
from trivet.docs.site.pages import SitePage
from trivet.docs.site.source_lines import PageSource, SourceFinder
from trivet.findings.causes import grouped
from trivet.renderers.registry import Drawing
from trivet.support.origins import Origin

TYPESET, CHART = Drawing(kind="math", state="drawn"), Drawing(kind="charts", state="drawn")
EMPTY = Drawing(kind="charts", state="undrawn")


def tex(source, **more):
    return Drawing(kind="math", source=source, **{"state": "undrawn", **more})


def request(url, kind="script"):
    return ExternalRequest(Origin.of(url), url, kind)


@pytest.fixture
def judge(tmp_path):
    def judge(seen, text="", name="a.md", arrived=None):
        (tmp_path / name).write_bytes(text.encode())
        page = SitePage(f"/{name}/", tmp_path / "a.html", PageSource(files=(tmp_path / name,)))
        sources = SourceFinder(tmp_path / "mkdocs.yml", [], [])
        if arrived:
            return list(lost_drawings(page, seen, arrived, sources))
        return list(drawing_findings(page, seen, sources))

    return judge


def test_a_missing_renderer_is_one_finding_and_each_broken_formula_is_its_own(judge):
    bare = Observation(drawings=[tex("a", has_library=False), tex("b", has_library=False)])
    [finding] = grouped(judge(bare) + judge(bare, name="b.md"))
    assert (finding.pages, finding.subject) == (("/a.md/", "/b.md/"), "no math renderer")

    broken = Observation(drawings=[TYPESET, tex("a"), tex("b", state="refused", error="Oops")])
    assert [finding.subject for finding in judge(broken)] == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.md", "x + y is `$x+y$`\n\n```\n$x+y$\n```\n$x+y+z$\nSo $x + y$.", 7),
        ("a.md", "\ufeff# A\r\n\r\n\\[\r\n  x +\r\n  y\r\n\\]\r\n", 3),
        ("a.md", "# A\n\n```math\nx+y\n```", 3),
        ("a.rst", "A\n=\n\n.. math::\n   :label: sum\n\n   x+y\n", 4),
        ("a.rst", "A\n=\n\nSo :math:`x+y`.", 4),
        ("a.md", "````\n```math\nx+y\n```\n````\n\n```math\nx+y\n```", 7),
        ("a.rst", "Write::\n\n   .. math:: x+y\n\n   :math:`x+y`\n\n.. math:: x+y\n", 7),
        ("a.md", "A macro wrote x+y.", None),
    ],
)
def test_a_formula_is_placed_where_it_was_written_or_nowhere(judge, name, text, line):
    [finding] = judge(Observation(drawings=[tex("x+y")]), text=text, name=name)
    assert (finding.source and finding.source.line) == line


def test_drawings_with_the_same_text_get_their_own_lines_or_none(judge):
    def lines(text, *drawings):
        found = judge(Observation(drawings=list(drawings)), text=text)
        return [finding.source and finding.source.line for finding in found]

    def chart(source):
        return Drawing(kind="charts", state="undrawn", source=source)

    assert lines("<p data-a='{}'>\n<p data-a='{}'>", chart("{}"), chart("{}")) == [1, 2]
    assert lines('<h2 title="tea">tea</h2>\n<div id="tea">', CHART, chart("tea")) == [2]
    assert lines("$x$\n<div>$x$</div>", TYPESET, tex("x")) == [None]


@pytest.mark.parametrize(
    ("drawing", "url", "kind", "error", "is_judged"),
    [
        (tex("x"), "https://cdn.example/MathJax.js", "script", "", False),
        (tex("x"), "https://cdn.example/jquery.js", "script", "$ is not defined", False),
        (tex("x", has_library=False), "https://a.example/a.js", "script", "a is not defined", True),
        (tex("x"), "https://cdn.example/versions.json", "fetch", "", True),
        (
            tex("x", state="refused", error="Double superscript"),
            "https://a.example/",
            "xhr",
            "",
            True,
        ),
        (EMPTY, "https://cdn.example/sales.csv", "fetch", "", False),
        (EMPTY, "https://cdn.example/require.min.js", "script", "require is not defined", False),
        (EMPTY, "https://cdn.example/stats.js", "script", "", True),
        (EMPTY, "https://api.example/stars", "fetch", "", True),
    ],
)
def test_what_an_aborted_request_may_explain_is_not_blamed_on_the_site(
    judge, drawing, url, kind, error, is_judged
):
    errors = [PageError(f"ReferenceError: {error}")] if error else []
    seen = Observation(drawings=[drawing], blocked=[request(url, kind)], errors=errors)
    seen.evidence = [ErrorEvidence(error, missing_scripts=[url])]

    [checked] = judge(seen)
    assert (f"could not be checked, because {url}" in checked.message) != is_judged


def test_only_what_a_click_makes_worse_is_lost(judge):
    direct = Observation(drawings=[TYPESET, tex("bad"), CHART, CHART])

    assert judge(direct, arrived=direct) == []
    arrived = Observation(drawings=[TYPESET, tex("bad"), tex("good"), CHART])
    math, chart = judge(direct, text="$bad$\n$good$", arrived=arrived)
    assert (math.code, math.source.line, chart.code) == (
        "math-not-rendered",
        2,
        "chart-not-rendered",
    )


def test_an_observation_of_drawings_survives_json():
    stood_in = StoodIn(request("https://unpkg.com/katex"), "math")
    seen = Observation(drawings=[tex("x")], stood_in=[stood_in], errors=[PageError("Error")])
    adapter = TypeAdapter(Observation)

    assert adapter.validate_json(adapter.dump_json(seen)) == seen
