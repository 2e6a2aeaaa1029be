"""Formats the joined report of a pytest run for the terminal, as JSON and as JUnit XML."""

import json
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement

from rich.console import Console
from rich.text import Text

from trivet.findings import Finding, Source
from trivet.findings.finding import StoredCode
from trivet.report.html.entries import VERDICTS, causes_of
from trivet.report.html.model import Outcome, Problem, Report
from trivet.report.junit import as_document, xml_text
from trivet.report.terminal import counted, describe, one_line

VERSION = 1
_PROBLEM_KEYS = {"severity", "code", "title", "message", "hint", "pages"}
_TEST_KEYS = {"name", "verdict", "seconds", "suite", "file", "reason", "command"}


def errors_of(report: Report) -> Iterator[Finding]:
    """Describe each cause of failure as a finding, which the terminal and GitHub can show."""
    for cause in causes_of(report):
        problem, test = cause.problem, next(iter(cause.tests.values()), None)
        if problem.severity != "error":
            continue
        place = problem.excerpt or (test.excerpt if test else None)
        yield Finding(
            code=StoredCode(problem.code or (test.verdict.upper() if test else "FAILED")),
            message=_described(problem),
            hint=problem.hint,
            count=cause.count,
            source=Source(file=place.file, line=place.line) if place else None,
            repeat=test.command if test else problem.command,
        )


def show(report: Report) -> None:
    console = Console(soft_wrap=True, highlight=False)
    for notice in report.notices:
        console.print(Text(one_line(notice), "yellow"))
    for finding in errors_of(report):
        console.print(describe(finding), end="\n\n")
    for test in report.tests:
        if test.verdict in ("failed", "error"):
            console.print(Text(f"{test.verdict.upper()} {one_line(test.name)}", "red"))
    counts = ", ".join(f"{number:,} {verdict}" for verdict, number in _counts(report).items())
    shards = counted(int(report.figures["Shards"]), "shard")
    style = "bold green" if report.verdict == "Passed" else "bold red"
    console.print(Text(f"{report.verdict}: {counts or 'no tests'} in {shards}.", style))


def _counts(report: Report) -> dict[str, int]:
    counts = Counter(test.verdict for test in report.tests)
    return {verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]}


def as_json(report: Report) -> str:
    def problems(listed: list[Problem]) -> list[object]:
        return [problem.model_dump(include=_PROBLEM_KEYS) for problem in listed]

    document = {
        "version": VERSION,
        "kind": "pytest-run",
        "verdict": report.verdict.lower(),
        "counts": _counts(report),
        "problems": problems(report.problems),
        "notices": report.notices,
        "tests": [
            {**test.model_dump(include=_TEST_KEYS), "problems": problems(test.problems)}
            for test in report.tests
        ],
    }
    return json.dumps(document, indent=2) + "\n"


def as_junit(report: Report) -> str:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="pytest")
    for test in report.tests:
        _add_case(suite, test)
    # A CI server that reads only this file must also see why the run as a whole failed.
    failed_a_test = {problem.cause for test in report.tests for problem in test.problems}
    errors = [p for p in report.problems if p.severity == "error" and p.cause not in failed_a_test]
    if errors:
        case = SubElement(suite, "testcase", classname="trivet", name="the whole run")
        failure = SubElement(case, "failure", message=xml_text(errors[0].title))
        failure.text = xml_text("\n\n".join(map(_described, errors)))
    suite.set("tests", str(len(suite)))
    for name, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(name, str(len(suite.findall(f"testcase/{tag}"))))
    return as_document(root)


def _add_case(suite: Element, test: Outcome) -> None:
    """Name the case as `pytest --junitxml` does, so that a CI server keeps its history."""
    path, bracket, parameters = xml_text(test.name).partition("[")
    file, *inside = path.split("::")
    *parents, name = [file.removesuffix(".py").replace("/", "."), *inside]
    names = {"classname": ".".join(parents), "name": name + bracket + parameters}
    case = SubElement(suite, "testcase", names, time=f"{test.seconds:.3f}")
    if test.verdict in ("skipped", "xfailed"):
        SubElement(case, "skipped", message=xml_text(test.reason or test.verdict))
    elif test.verdict != "passed":
        titles = (problem.title for problem in test.problems if problem.severity == "error")
        tag = "failure" if test.verdict == "failed" else "error"
        failure = SubElement(case, tag, message=xml_text(next(titles, test.verdict)))
        failure.text = xml_text("\n\n".join(f"{title}\n{text}" for title, text in test.details))


def _described(problem: Problem) -> str:
    return f"{problem.title}\n{problem.message}".strip()
