"""Converts pytest's test reports into the parts of the HTML report."""

import linecache
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pytest
from pydantic import BaseModel

from trivet.findings import Finding, Source
from trivet.report.html.model import Comparison, Excerpt, Outcome, Problem, Screenshot

AnyReport = pytest.TestReport | pytest.CollectReport
_SCREENSHOT = "trivet_screenshot_"
_MESSAGE_LINES = 16
_CONTEXT_LINES = 2
_FAILURE_TYPE = re.compile(r"^(Failed|trivet\.errors\.CheckFailed): ")
_VERDICTS = ("failed", "error", "passed", "skipped", "xfailed")


class Crash(NamedTuple):
    """Where pytest says that a test failed, and with what message."""

    path: str
    line: int
    message: str


class FailureDetails(BaseModel):
    """The details of a failed test that the plugin collects for the report."""

    crash: Crash | None = None
    source: Source | None = None
    findings: list[Finding] = []
    pictures: list[Screenshot] = []
    blocked: list[str] = []


@dataclass(frozen=True)
class Invocation:
    """How pytest was started, so that the report's paths and commands work from that folder."""

    root: Path
    folder: Path
    options: Sequence[str] = ()


def outcome_of(name: str, reports: Sequence[AnyReport]) -> Outcome:
    failed = [report for report in reports if report.failed]
    skipped = [report for report in reports if report.skipped]
    if failed:
        verdict = "error" if failed[0].when in ("collect", "setup", "teardown") else "failed"
    elif skipped:
        verdict = "skipped" if isinstance(skipped[0].longrepr, tuple) else "xfailed"
    else:
        verdict = "passed" if any(report.when == "call" for report in reports) else "unfinished"
    seconds = sum(getattr(report, "duration", 0) for report in reports)
    return Outcome(name=name, verdict=verdict, seconds=seconds)


def counts_of(outcomes: Sequence[Outcome]) -> dict[str, str]:
    counted = Counter(outcome.verdict for outcome in outcomes)
    named = {"Errors" if v == "error" else v.title(): counted[v] for v in (*_VERDICTS, *counted)}
    return {"Tests": str(len(outcomes))} | {name: str(n) for name, n in named.items() if n}


def problem_of(
    name: str, reports: Sequence[AnyReport], failure: FailureDetails, run: Invocation
) -> Problem:
    """Describe a failed test. `name` is its node id, as it would be typed on the command line."""
    failed = [report for report in reports if report.failed]
    properties = [(key, str(value)) for key, value in getattr(reports[-1], "user_properties", ())]
    source = _source(failed[0], failure, run.root)
    traces = (path for key, path in properties if key == "playwright_trace")
    message = _message(failed[0], failure.crash)
    details = [(f"Full report ({r.when})".replace("???", "crash"), r.longreprtext) for r in failed]
    return Problem(
        label=outcome_of(name, reports).verdict,
        title=name,
        message=message,
        excerpt=excerpt_of(run.root, source.file, source.line) if source else None,
        pictures=failure.pictures,
        comparisons=list(_comparisons(properties, failure, run.folder)),
        blocked=failure.blocked,
        traces=[path for path in traces if (run.folder / path).is_file()],
        command=shlex.join(["pytest", name, *run.options]),
        details=[(h, text) for h, text in (*details, *reports[-1].sections) if text != message],
    )


def _source(report: AnyReport, failure: FailureDetails, root: Path) -> Source | None:
    """Return the failing line. A story's step is in no traceback, so only the report has it."""
    if not isinstance(report, pytest.TestReport) or report.location[1] is None:
        return failure.source
    file, crash = report.location[0], failure.crash
    if crash and Path(crash.path) == root / file:
        return Source(file=file, line=crash.line)
    return failure.source or Source(file=file, line=report.location[1] + 1)


def _message(report: AnyReport, crash: Crash | None) -> str:
    lines = (_FAILURE_TYPE.sub("", crash.message) if crash else report.longreprtext).splitlines()
    return "\n".join([*lines[:_MESSAGE_LINES], "…"] if len(lines) > _MESSAGE_LINES else lines)


def _comparisons(
    properties: list[tuple[str, str]], failure: FailureDetails, folder: Path
) -> Iterator[Comparison]:
    """Group the files, which come as expected, actual, difference. Only actual is always there."""
    shows = "\n".join(picture.shows for picture in failure.pictures)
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
