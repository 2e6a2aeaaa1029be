"""Converts pytest's reports of one test into its part of the report."""

import linecache
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pytest
from pydantic import BaseModel

from trivet.findings import Finding, Source
from trivet.findings.causes import by_cause, without_ports
from trivet.report.html.from_scan import brief_problem_of
from trivet.report.html.model import Comparison, Excerpt, Outcome, Problem, Scenario, Screenshot
from trivet.support import shell

AnyReport = pytest.TestReport | pytest.CollectReport
_SCREENSHOT = "trivet_screenshot_"
_CONTEXT_LINES = 2
_FAILURE_TYPE = re.compile(r"^Failed: |^(playwright|trivet)[\w.]*\.")
_ADDRESS = re.compile(r"\b0x[0-9a-f]+")
# Playwright's log of a call has a line for each attempt. Its beginning says what it waited for.
_CALL_LOG = re.compile(r".*?Call log:\s*(?:.*?(waiting for [^\n]*)|[^\n]*)", re.DOTALL)


class Crash(NamedTuple):
    """Where pytest says that a test failed, and with what message."""

    path: str
    line: int
    message: str


class Details(BaseModel):
    """What the plugin collects about a test for the report, beyond pytest's own reports."""

    crashes: dict[str, Crash] = {}
    """By phase, where pytest has one."""
    explained: list[str] = []
    """The phases whose failure consists of the findings in `problems`."""
    source: Source | None = None
    problems: list[Problem] = []
    scenario: Scenario | None = None
    pictures: list[Screenshot] = []
    blocked: list[str] = []


@dataclass(frozen=True)
class Invocation:
    """How pytest was started, so that the report's paths and commands work from that folder."""

    root: Path
    folder: Path
    options: Sequence[str] = ()


def problems_of(findings: Iterable[Finding], pictures: Mapping[str, Screenshot]) -> list[Problem]:
    """Return one problem for each cause. `pictures` has a screenshot for some of the causes."""
    findings = list(findings)
    problems = [brief_problem_of(one) for one in findings if one.repeat]
    for cause, group in by_cause(f for f in findings if not f.repeat).items():
        first, *others = group
        title, _, rest = first.message.partition("\n")
        source = first.source
        problem = Problem(
            cause=cause,
            severity=first.severity,
            code=first.code,
            title=title,
            message=rest,
            hint=first.hint,
            count=len(group),
            similar=[other.message.partition("\n")[0] for other in others],
            excerpt=Excerpt(file=source.file, line=source.line) if source else None,
            pages=list(dict.fromkeys(page for finding in group for page in finding.pages)),
            pictures=[pictures[cause]] if cause in pictures else [],
        )
        problems.append(problem)
    return problems


def verdict_of(reports: Sequence[AnyReport]) -> str:
    if failed := [report for report in reports if report.failed]:
        return "error" if failed[0].when in ("collect", "setup", "teardown") else "failed"
    if skipped := [report for report in reports if report.skipped]:
        return "skipped" if isinstance(skipped[0].longrepr, tuple) else "xfailed"
    return "passed" if any(report.when == "call" for report in reports) else "unfinished"


def outcome_of(
    name: str, reports: Sequence[AnyReport], details: Details, run: Invocation
) -> Outcome:
    """Describe a test. `name` is its node id, as it would be typed on the command line."""
    properties = [(key, str(value)) for key, value in getattr(reports[-1], "user_properties", ())]

    def kept(wanted: str) -> list[str]:
        return [path for key, path in properties if key == wanted and (run.folder / path).is_file()]

    skips = (report.longrepr[2] for report in reports if isinstance(report.longrepr, tuple))
    test = Outcome(
        name=name,
        verdict=verdict_of(reports),
        seconds=sum(getattr(report, "duration", 0) for report in reports),
        file=reports[0].fspath,
        reason=next(skips, ""),
        problems=details.problems,
        traces=kept("playwright_trace"),
        videos=kept("playwright_video"),
        command=shell.join(["pytest", name, *run.options]),
    )
    if not (failed := [report for report in reports if report.failed]):
        return test
    source = _source(failed[0], details, run.root)
    unexplained = (report for report in failed if report.when not in details.explained)
    test.problems = [*(_exception(one, details, run.root) for one in unexplained), *test.problems]
    test.excerpt = excerpt_of(run.root, source.file, source.line) if source else None
    test.scenario, test.pictures, test.blocked = details.scenario, details.pictures, details.blocked
    test.comparisons = list(_comparisons(properties, details, run.folder))
    full = [(f"Full report ({r.when})".replace("???", "crash"), r.longreprtext) for r in failed]
    test.details = [*full, *reports[-1].sections]
    return test


def _exception(report: AnyReport, details: Details, root: Path) -> Problem:
    """Describe an exception. It has the cause of another with the same message and place."""
    crash = details.crashes.get(report.when or "")
    text = _FAILURE_TYPE.sub("", crash.message) if crash else report.longreprtext
    title, _, rest = text.strip().partition("\n")
    if not crash and (errors := re.findall(r"(?m)^E +(\S.*)", text)):  # as in a failed import
        title, rest = errors[0], text
    if call := _CALL_LOG.match(text):
        # Whichever line waits for a button that is gone, the button is the cause.
        cause = f"{title} {call[1] or call[0]}"
        title += f" ({call[1]})" if call[1] else ""
    elif crash and root in Path(crash.path).parents and "site-packages" not in crash.path:
        cause = f"{Path(crash.path).relative_to(root).as_posix()}:{crash.line} {text}"
    else:
        cause = f"{details.source} {text}"
    return Problem(cause=without_ports(_ADDRESS.sub("", cause)), title=title, message=rest)


def _source(report: AnyReport, details: Details, root: Path) -> Source | None:
    """Return the failing line. A story's step is in no traceback, so only the report has it."""
    if not isinstance(report, pytest.TestReport) or report.location[1] is None:
        return details.source
    file, crash = report.location[0], details.crashes.get(report.when)
    if crash and Path(crash.path) == root / file:
        return Source(file=file, line=crash.line)
    return details.source or Source(file=file, line=report.location[1] + 1)


def _comparisons(
    properties: list[tuple[str, str]], details: Details, folder: Path
) -> Iterator[Comparison]:
    """Group the files, which come as expected, actual, difference. Only actual is always there."""
    shows = "\n".join(picture.shows for picture in details.pictures)
    groups: list[dict[str, Screenshot]] = []
    for key, path in properties:
        if not key.startswith(_SCREENSHOT) or not (file := folder / path).is_file():
            continue
        role = key.removeprefix(_SCREENSHOT)
        if not groups or role == "expected" or (role == "actual" and role in groups[-1]):
            groups.append({})
        groups[-1][role] = Screenshot(caption=file.name, png=file.read_bytes(), shows=shows)
    return (Comparison(**group) for group in groups if "actual" in group)


def excerpt_of(root: Path, file: str, line: int) -> Excerpt:
    """Return the line and its neighbours, or only the location if the file cannot be read."""
    linecache.checkcache(str(root / file))
    numbers = range(line - _CONTEXT_LINES, line + _CONTEXT_LINES + 1)
    texts = {number: linecache.getline(str(root / file), number) for number in numbers}
    return Excerpt(file=file, line=line, lines={n: t.rstrip() for n, t in texts.items() if t})
