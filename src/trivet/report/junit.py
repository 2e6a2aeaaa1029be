"""Writes a result as JUnit XML: a case for each test or page, and one for what belongs to none."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from trivet.findings import Finding
from trivet.findings.causes import entry_key
from trivet.report.entries import title_of
from trivet.report.model import Case, Result
from trivet.report.terminal import describe
from trivet.support.files import FileKind
from trivet.support.text import printable

JUNIT_REPORT = FileKind(
    "a JUnit report from Trivet",
    rb'<\?xml [^>]*>\s+<testsuites>\s+<testsuite name="(trivet docs|pytest)"',
)
_SITE = "the site"
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def as_junit(result: Result) -> str:
    root = Element("testsuites")
    if result.kind == "scan":
        suite = SubElement(root, "testsuite", name="trivet docs")
        _add_pages(suite, result)
    else:
        suite = SubElement(root, "testsuite", name="pytest")
        for test in result.tests:
            _add_test(suite, test)
        _add_whole_run(suite, result)
    suite.set("tests", str(len(suite)))
    for name, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(name, str(len(suite.findall(f"testcase/{tag}"))))
    indent(root)
    document = _NOT_XML.sub("\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{document}\n'


def _add(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    element = SubElement(parent, tag, {key: printable(value) for key, value in attributes.items()})
    element.text = printable(text)
    return element


def _add_pages(suite: Element, result: Result) -> None:
    pages: dict[str, list[Finding]] = {name: [] for name in (_SITE, *result.checked)}
    for finding in result.findings:
        for name in finding.pages or (_SITE,):
            pages.setdefault(name, []).append(finding)
    for name, findings in pages.items():
        case = _add(suite, "testcase", classname="docs", name=name)
        errors = [finding for finding in findings if finding.severity == "error"]
        if errors:
            message = f"{errors[0].code} {errors[0].message}"
            _add(case, "failure", _described(errors), type=errors[0].code, message=message)
        warnings = [finding for finding in findings if finding.severity == "warning"]
        if warnings:
            _add(case, "system-out", _described(warnings))


def _described(findings: list[Finding]) -> str:
    return "\n\n".join(describe(finding).plain for finding in findings)


def _add_test(suite: Element, test: Case) -> None:
    """Name the case as `pytest --junitxml` does, so that a CI server keeps its history."""
    path, bracket, parameters = test.name.partition("[")
    file, *inside = path.split("::")
    *parents, function = [file.removesuffix(".py").replace("/", "."), *inside]
    classname, name = ".".join(parents), function + bracket + parameters
    case = _add(suite, "testcase", classname=classname, name=name, time=f"{test.seconds:.3f}")
    if test.verdict in ("skipped", "xfailed"):
        _add(case, "skipped", message=test.reason or test.verdict)
    elif test.verdict != "passed":
        titles = (title_of(one.message) for one in test.findings if one.severity == "error")
        tag = "failure" if test.verdict == "failed" else "error"
        details = "\n\n".join(f"{heading}\n{text}" for heading, text in test.details)
        _add(case, tag, details, message=next(titles, test.verdict))


def _add_whole_run(suite: Element, result: Result) -> None:
    """A CI server that reads only this file must also see why the run as a whole failed."""
    of_tests = {entry_key(finding) for test in result.tests for finding in test.findings}
    reasons = [error.message for error in result.errors if entry_key(error) not in of_tests]
    if reasons:
        case = _add(suite, "testcase", classname="trivet", name="the whole run")
        _add(case, "failure", "\n\n".join(reasons), message=title_of(reasons[0]))
