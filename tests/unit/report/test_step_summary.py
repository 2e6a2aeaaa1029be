from markdown_it import MarkdownIt
from support.html_report import large_report, report_saying

from trivet.findings import Finding
from trivet.report.github import append_summary, as_markdown
from trivet.report.model import Result

MARKUP = "`` <img src=x> | [a](b) @all #1 **c**\n\n# d\r- e `"


def tokens_of(markdown):
    blocks = MarkdownIt("commonmark").parse(markdown)
    return [child for block in blocks for child in block.children or [block]]


def test_it_names_each_cause_once_with_its_tests():
    lines = as_markdown(large_report(1000)).splitlines()

    assert lines[1:4] == ["## Failed: `shop`", "", "Failed: 10 · Errors: 1 · Passed: 989"]
    assert lines[7] == "- **`page-error`** `The page threw cart is undefined`"
    assert lines[8].startswith("  - In 10 tests: `live/test_pay.py::test_0000`, ")
    assert lines[9] == "- `RuntimeError: no database`"


def test_users_text_is_only_ever_in_a_code_span():
    plain, marked = (tokens_of(as_markdown(report_saying(text))) for text in ("x", MARKUP))

    assert [token.type for token in marked] == [token.type for token in plain]
    assert {token.type for token in marked if "@all" in token.content} == {"code_inline"}


def test_secrets_are_hidden_and_known_findings_are_counted():
    markdown = as_markdown(report_saying("hunter2"), lambda text: text.replace("hunter2", "***"))

    assert "hunter2" not in markdown
    assert "Known: 1" in markdown


def test_it_stays_within_the_limit_of_one_mebibyte():
    findings = [Finding(code="", cause=str(number), message="é" * 100_000) for number in range(100)]

    markdown = as_markdown(Result(subject="shop", verdict="Failed", findings=findings))

    assert len(markdown.encode()) < 50_000
    assert markdown.endswith("The HTML report lists 75 more.\n")


def test_it_appends_and_a_file_that_cannot_be_written_only_warns(tmp_path, monkeypatch, capsys):
    file = tmp_path / "summary.md"
    file.write_text("Earlier")
    for name in (file, tmp_path):
        monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(name))
        append_summary(Result(subject="shop", verdict="Passed"))

    assert file.read_text().startswith("Earlier\n## Passed: `shop`")
    assert f"Cannot write the job's summary {tmp_path}" in capsys.readouterr().err
