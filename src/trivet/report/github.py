"""Writes a result for GitHub Actions: as annotations, and as Markdown in the job's summary."""

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from trivet.findings import Finding
from trivet.report.entries import Cause, causes_of, counts_of, failures_of, figures_of, title_of
from trivet.report.model import Result
from trivet.support.files import relative_path
from trivet.support.text import counted, markdown_code, printable, shortened

# These keep the summary far below GitHub's limit of 1 MiB for a step.
_CAUSES, _TESTS, _WIDTH, _COMMAND_WIDTH = 25, 3, 300, 2000
_HEADINGS = {"error": "Failures", "warning": "Warnings"}


def annotations(result: Result, base: Path) -> list[str]:
    """Return the workflow commands for a result whose file paths are relative to `base`."""
    if result.kind == "scan":
        return [annotation(finding, base) for finding in (*result.errors, *result.warnings)]
    return [annotation(cause.in_brief(), base, cause.label) for cause in failures_of(result)]


def annotation(finding: Finding, base: Path, label: str = "") -> str:
    properties = {}
    if finding.source:
        workspace = os.environ.get("GITHUB_WORKSPACE") or Path.cwd()
        if not base.resolve().is_relative_to(workspace):
            workspace = Path.cwd()
        file = relative_path(base / finding.source.file, Path(workspace))
        properties = {"file": file, "line": str(finding.source.line)}
    properties["title"] = label or finding.code
    lines = [finding.message]
    if finding.pages:
        lines.append(f"Pages: {', '.join(finding.pages[:10])}")
    if finding.hint:
        lines.append(finding.hint)
    if finding.repeat:
        lines.append(f"Repeat: {finding.repeat}")
    message = _escape_data("\n".join(lines))
    listed = ",".join(f"{name}={_escape_property(value)}" for name, value in properties.items())
    return f"::{finding.severity} {listed}::{message}"


def _escape_data(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A")


def _escape_property(text: str) -> str:
    return _escape_data(text).replace(":", "%3A").replace(",", "%2C")


def append_summary(result: Result, redact: Callable[[str], str] = str) -> None:
    """Do nothing outside GitHub Actions. A summary that cannot be written does not fail a run."""
    name = os.environ.get("GITHUB_STEP_SUMMARY")
    if not name:
        return
    try:
        with Path(name).open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(as_markdown(result, redact))
    except OSError as error:
        print(f"trivet: Cannot write the job's summary {name}: {error.strerror}.", file=sys.stderr)


def as_markdown(result: Result, redact: Callable[[str], str] = str) -> str:
    def code(text: str, width: int = _WIDTH) -> str:
        """A code span is the one place where GitHub finds no markup, mention or link."""
        line = printable(redact(text)).replace("\n", " ").strip()
        if not line:
            return ""
        return markdown_code(shortened(line, width))

    causes = causes_of(result)
    counts = [f"{count.label}: {count.number:,}" for count in counts_of(result, causes)]
    counts += [f"{name}: {figure}" for name, figure in figures_of(result).items()]
    lines = ["", f"## {result.verdict}: {code(result.subject)}", "", " · ".join(counts)]
    for severity, heading in _HEADINGS.items():
        listed = [cause for cause in causes if cause.finding.severity == severity]
        if listed:
            lines += ["", f"### {heading}", ""]
        for cause in listed[:_CAUSES]:
            lines += _list_item(cause, code)
        if len(listed) > _CAUSES:
            lines += ["", f"The HTML report lists {len(listed) - _CAUSES:,} more."]
    return "\n".join([*lines, ""])


def _list_item(cause: Cause, code: Callable[..., str]) -> Iterator[str]:
    finding, tests = cause.finding, list(cause.tests)
    headline = code(title_of(finding.message))
    if finding.code:
        headline = f"**{code(finding.code)}** {headline}"
    if cause.count > max(1, len(tests)):
        headline += f" ({cause.count:,} times)"
    yield f"- {headline}"
    if cause.place:
        yield f"  - At {code(cause.place)}"
    if tests:
        names = [code(name) for name in tests[:_TESTS]]
        if len(tests) > _TESTS:
            names.append("…")
        yield f"  - In {counted(len(tests), 'test')}: {', '.join(names)}"
    if finding.hint:
        yield f"  - Help: {code(finding.hint)}"
    if cause.command:
        yield f"  - Repeat it: {code(cause.command, _COMMAND_WIDTH)}"
