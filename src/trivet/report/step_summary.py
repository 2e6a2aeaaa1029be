"""Appends a report, in short and as Markdown, to the summary of a GitHub Actions job."""

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from trivet.report.html.entries import Cause, causes_of, counts_of
from trivet.report.html.model import Report
from trivet.report.terminal import counted
from trivet.support.text import markdown_code, printable, shortened

# These keep the summary far below GitHub's limit of 1 MiB for a step.
_CAUSES, _TESTS, _WIDTH, _COMMAND_WIDTH = 25, 3, 300, 2000
_HEADINGS = {"error": "Failures", "warning": "Warnings"}


def summary_file() -> str:
    return os.environ.get("GITHUB_STEP_SUMMARY", "")


def append_summary(report: Report, redact: Callable[[str], str] = str) -> None:
    """Do nothing outside GitHub Actions. A summary that cannot be written does not fail a run."""
    if not (name := summary_file()):
        return
    try:
        with Path(name).open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(as_markdown(report, redact))
    except OSError as error:
        print(f"trivet: Cannot write the job's summary {name}: {error.strerror}.", file=sys.stderr)


def as_markdown(report: Report, redact: Callable[[str], str] = str) -> str:
    def code(text: str, width: int = _WIDTH) -> str:
        """A code span is the one place where GitHub finds no markup, mention or link."""
        line = printable(redact(text)).replace("\n", " ").strip()
        return markdown_code(shortened(line, width)) if line else ""

    causes = causes_of(report)
    counts = [f"{count.label}: {count.number:,}" for count in counts_of(report, causes)]
    counts += [f"{name}: {figure}" for name, figure in report.figures.items()]
    lines = ["", f"## {report.verdict}: {code(report.subject)}", "", " · ".join(counts)]
    for severity, heading in _HEADINGS.items():
        if listed := [cause for cause in causes if cause.problem.severity == severity]:
            lines += ["", f"### {heading}", ""]
            lines += (line for cause in listed[:_CAUSES] for line in _list_item(cause, code))
        if len(listed) > _CAUSES:
            lines += ["", f"The HTML report lists {len(listed) - _CAUSES:,} more."]
    return "\n".join([*lines, ""])


def _list_item(cause: Cause, code: Callable[..., str]) -> Iterator[str]:
    problem, tests = cause.problem, list(cause.tests.values())
    label = f"**{code(problem.code)}** " if problem.code else ""
    times = f" ({cause.count:,} times)" if cause.count > max(1, len(tests)) else ""
    yield f"- {label}{code(problem.title)}{times}"
    if cause.place:
        yield f"  - At {code(cause.place)}"
    if tests:
        names = ", ".join(code(test.name) for test in tests[:_TESTS])
        yield f"  - In {counted(len(tests), 'test')}: {names}{', …' * (len(tests) > _TESTS)}"
    if problem.hint:
        yield f"  - Help: {code(problem.hint)}"
    if command := tests[0].command if tests else problem.command:
        yield f"  - Repeat it: {code(command, _COMMAND_WIDTH)}"
