import pytest

from trivet.findings import Code, Finding
from trivet.findings.causes import by_cause, one_per_cause, summarise
from trivet.report import terminal
from trivet.report.model import Case, Result

OWN = "http://127.0.0.1:8123"


def thrown(text, place="app.js:3:9"):
    return Finding(code=Code.PAGE_ERROR, message=f"The page threw {text} (at f ({OWN}/{place}))")


def aborted(url):
    message = f"A request to another origin was aborted: {url}"
    return Finding(code=Code.EXTERNAL_REQUEST, message=message)


def missing(path, origin=OWN):
    message = f"The server responded with 404 for {origin}{path}"
    return Finding(code=Code.MISSING_RESOURCE, message=message)


@pytest.mark.parametrize(
    ("one", "other", "causes"),
    [
        (thrown("row 1 took 0.53"), thrown("row 20000 took 7"), 1),
        (thrown("no 9f1c2ab7-44de"), thrown("no 00aa77be-c0de"), 1),
        (thrown("x is null", "a.html:3:9"), thrown("x is null", "b.html:7:9"), 1),
        (thrown("x is null", "app.js?v=1:3:9"), thrown("x is null", "app.js?v=2:3:9"), 1),
        (thrown("x is null"), thrown("y is null"), 2),
        (thrown("x is null"), thrown("x is null", "app.js:90:9"), 2),
        (aborted("https://a.example/x.png"), aborted("https://a.example/y.css?z"), 1),
        (aborted("https://a.example/x.png"), aborted("https://b.example/x.png"), 2),
        (missing("/img/1.png"), missing("/img/2.png?v=a", "http://127.0.0.1:9"), 1),
        (missing("/logo.png"), missing("/site.css"), 2),
    ],
)
def test_which_findings_share_a_cause(one, other, causes):
    assert len(by_cause([one, other])) == causes


def test_a_flood_is_a_few_lines_with_counts():
    errors = [thrown(f"row {number}") for number in range(20_000)]
    images = [aborted(f"https://a.example/{number}.png") for number in range(3_000)]

    lines = summarise([*errors, *images]).splitlines()

    assert lines[0].startswith("page-error The page threw row 0 ")
    assert lines[2] == "  and 19,999 more like it (20,000 in all)"
    assert lines[5:] == ["  and 2,999 more like it (3,000 in all)"]


def test_a_flood_of_different_causes_is_cut_short_and_hides_no_other_code():
    images = [aborted(f"https://{number}.example/") for number in range(3_000)]

    lines = summarise([*images, thrown("last")]).splitlines()

    assert len(lines) == 33
    assert lines[-3].startswith("page-error")
    assert lines[-1].startswith("external-request: 2,985 more are not shown.")


def test_joined_shards_keep_a_flood_s_count(capsys):
    findings = one_per_cause([thrown(f"row {number}") for number in range(500)])
    test = Case(name="test_cart", verdict="failed", findings=findings)

    terminal.show(Result(subject="shop", verdict="Failed", joined_shards=2, cases=[test]))

    assert "count: 500 like this" in capsys.readouterr().out
