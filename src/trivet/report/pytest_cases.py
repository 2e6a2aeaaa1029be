"""Builds a pytest run's result: a case from each test's reports, and the scans of docs suites."""

import linecache
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pytest
from pydantic import BaseModel

from trivet.findings import Finding, Source
from trivet.findings.causes import cause_once_merged, entry_key, without_ports
from trivet.report.entries import rank_as_cause
from trivet.report.model import (
    NO_CODE,
    Case,
    CaseVerdict,
    Comparison,
    Excerpt,
    Result,
    Scenario,
    Screenshot,
)
from trivet.support import shell
from trivet.support.text import shortened

AnyReport = pytest.TestReport | pytest.CollectReport
_SCREENSHOT = "trivet_screenshot_"
_CONTEXT_LINES = 2
_FAILURE_TYPE = re.compile(r"^Failed: |^(playwright|trivet)[\w.]*\.")
_ADDRESS = re.compile(r"\b0x[0-9a-f]+")
# Playwright's log of a call has a line for each attempt. Its beginning says what it waited for.
_CALL_LOG = re.compile(r"(.*?)Call log:\s*(?:.*?(waiting for [^\n]*)|[^\n]*)", re.DOTALL)
_ACTUAL_VALUE = re.compile(r"(?ms)^Actual value: (?!None *$)(.*?)\n(?=Call log:|Error:)")
_VALUE_IN_TITLE = 100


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
    """The phases whose failure consists of the `findings`."""
    xfail_reason: str | None = None
    source: Source | None = None
    findings: list[Finding] = []
    scenario: Scenario | None = None
    pictures: list[Screenshot] = []
    places: list[Screenshot] = []
    blocked: list[str] = []


@dataclass(frozen=True)
class Invocation:
    """How pytest was started, so that the report's paths and commands work from that folder."""

    root: Path
    folder: Path
    options: Sequence[str] = ()


def add_scan(result: Result, suite: str, scan: Result) -> None:
    """Add a docs suite's scan. An error is left out if the test that it would fail did not run."""
    of_tests = {entry_key(finding) for test in result.tests for finding in test.findings}
    for finding in scan.findings:
        if finding.severity != "error" or entry_key(finding) in of_tests:
            result.findings.append(finding.model_copy(update={"suite": suite}))
    result.cases += [page.model_copy(update={"suite": suite}) for page in scan.cases]
    result.gallery += scan.gallery


def reference_to(finding: Finding) -> Finding:
    """Return what a docs suite's test keeps of a finding. The scan has the rest, and counts it."""
    kept = finding.model_dump(include={"code", "severity", "source", "message", "excerpt"})
    return Finding(**kept, cause=cause_once_merged(finding), count=0)


def verdict_of(reports: Sequence[AnyReport]) -> CaseVerdict:
    for report in reports:
        if report.failed and report.when in ("collect", "setup", "teardown"):
            return "error"
        if report.failed:
            return "failed"
    for report in reports:
        if report.skipped and isinstance(report.longrepr, tuple):
            return "skipped"
        if report.skipped:
            return "xfailed"
    if any(report.when == "call" for report in reports):
        return "passed"
    return "unfinished"


def case_of(name: str, reports: Sequence[AnyReport], details: Details, run: Invocation) -> Case:
    """Describe a test. `name` is its node id, as it would be typed on the command line."""
    properties = [(key, str(value)) for key, value in getattr(reports[-1], "user_properties", ())]

    def kept(wanted: str) -> list[str]:
        return [path for key, path in properties if key == wanted and (run.folder / path).is_file()]

    test = Case(
        name=name,
        verdict=verdict_of(reports),
        seconds=sum(getattr(report, "duration", 0) for report in reports),
        file=reports[0].fspath,
        reason=_reason(reports, details),
        findings=details.findings,
        traces=kept("playwright_trace"),
        videos=kept("playwright_video"),
        command=shell.join(["pytest", name, *run.options]),
    )
    failed = [report for report in reports if report.failed]
    if not failed:
        return test
    unexplained = (report for report in failed if report.when not in details.explained)
    exceptions = [_exception(one, details, run.root) for one in unexplained]
    test.findings = sorted([*exceptions, *test.findings], key=rank_as_cause)
    source = _source(failed[0], details, run.root)
    if source:
        test.excerpt = excerpt_of(run.root, source.file, source.line)
    test.scenario, test.blocked = details.scenario, details.blocked
    test.pictures, test.places = details.pictures, details.places
    test.comparisons = list(_comparisons(properties, details, run.folder))
    full = [(f"Full report ({r.when})".replace("???", "crash"), r.longreprtext) for r in failed]
    test.details = [*full, *reports[-1].sections]
    return test


def _reason(reports: Sequence[AnyReport], details: Details) -> str:
    for report in reports:
        if isinstance(report.longrepr, tuple):
            return report.longrepr[2]
    if details.xfail_reason is None:
        return ""
    reason = details.xfail_reason or "no reason is given"
    if verdict_of(reports) == "passed":
        return f"It passed, but was expected to fail: {reason}"
    return f"Expected to fail: {reason}"


def _exception(report: AnyReport, details: Details, root: Path) -> Finding:
    """Describe an exception. It has the cause of another with the same message and place."""
    crash = details.crashes.get(report.when or "")
    text = report.longreprtext
    if crash:
        text = _FAILURE_TYPE.sub("", crash.message)
    title, _, rest = text.strip().partition("\n")
    errors = re.findall(r"(?m)^E +(\S.*)", text)
    if errors and not crash:  # as in a failed import
        title, rest = errors[0], text
    call = _CALL_LOG.match(text)
    if call:
        # Whichever line waits for a button that is gone, the button is the cause.
        cause = f"{call[1]} {call[2] or call[0]}"
        actual = _ACTUAL_VALUE.search(text)
        if actual:
            if not rest.startswith(("Actual value:", "Expected value:")):
                title += "…"  # the expected value has more lines
            value = shortened(" ".join(actual[1].split()), _VALUE_IN_TITLE)
            title += f", but got '{value}'"
        if call[2]:
            title += f" ({call[2]})"
    elif crash and root in Path(crash.path).parents and "site-packages" not in crash.path:
        cause = f"{Path(crash.path).relative_to(root).as_posix()}:{crash.line} {text}"
    else:
        cause = f"{details.source} {text}"
    cause = without_ports(_ADDRESS.sub("", cause))
    return Finding(code=NO_CODE, message=f"{title}\n{rest}".strip(), cause=cause)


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
        file = folder / path
        if not key.startswith(_SCREENSHOT) or not file.is_file():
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
