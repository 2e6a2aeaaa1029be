"""Arranges a report for its reader: one entry for each cause, and the counts in its heading."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from trivet.report.html.model import Outcome, Problem, Report

VERDICTS = ("failed", "error", "unfinished", "skipped", "xfailed", "passed")


@dataclass
class Cause:
    problem: Problem
    """The first of its problems, which stands for them all."""
    count: int = 0
    tests: dict[str, Outcome] = field(default_factory=dict)
    messages: dict[str, None] = field(default_factory=dict)
    pages: dict[str, None] = field(default_factory=dict)

    @property
    def place(self) -> str:
        """Where to look first: a source line if one is known, or else a page."""
        first_test = next(iter(self.tests.values()), None)
        excerpt = self.problem.excerpt or (first_test.excerpt if first_test else None)
        return f"{excerpt.file}:{excerpt.line}" if excerpt else next(iter(self.pages), "")

    @property
    def facets(self) -> dict[str, set[str]]:
        """The values by which the report's filters find this entry."""
        problem, tests = self.problem, self.tests.values()
        verdicts = {test.verdict for test in tests} if problem.severity == "error" else set()
        return {
            "outcome": verdicts or {problem.severity},
            "suite": {problem.suite, *(test.suite for test in tests)} - {""},
            "code": {problem.code} - {""},
            "file": {_file_of(problem), *(test.file for test in tests)} - {""},
        }


class Count(NamedTuple):
    label: str
    number: int
    outcome: str


def facets_of(test: Outcome) -> dict[str, set[str]]:
    return {
        "outcome": {test.verdict} | ({problem.severity for problem in test.problems} - {"error"}),
        "suite": {test.suite} - {""},
        "code": {problem.code for problem in test.problems} - {""},
        "file": {test.file, *map(_file_of, test.problems)} - {""},
    }


def _file_of(problem: Problem) -> str:
    return problem.excerpt.file if problem.excerpt else ""


def causes_of(report: Report) -> list[Cause]:
    """Return each cause once. Those that failed the most tests come first."""
    causes: dict[tuple[str, str], Cause] = {}

    def add(problem: Problem) -> Cause:
        cause = causes.setdefault((problem.severity, problem.cause), Cause(problem))
        cause.count += problem.count
        cause.messages |= dict.fromkeys([problem.title, *problem.similar])
        cause.pages |= dict.fromkeys(problem.pages)
        return cause

    for problem in report.problems:
        add(problem)
    for test in report.tests:
        for problem in test.problems:
            add(problem).tests[test.name] = test
    return sorted(causes.values(), key=lambda cause: -len(cause.tests))


def counts_of(report: Report, causes: list[Cause]) -> list[Count]:
    """Count the tests by verdict, or a scan's errors, and then the findings that fail nothing."""
    verdicts = Counter(test.verdict for test in report.tests)
    severities = Counter(cause.problem.severity for cause in causes)
    counts = [Count("Errors" if v == "error" else v.title(), verdicts[v], v) for v in VERDICTS]
    if not report.tests:
        counts.append(Count("Errors", severities["error"], "error"))
    counts.append(Count("Warnings", severities["warning"], "warning"))
    counts.append(Count("Known", severities["known"], "known"))
    return [count for count in counts if count.number]
