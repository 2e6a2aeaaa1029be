"""Formats a scan as JUnit XML, with one test case for each page and one for the whole site."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from trivet.docs.result import ScanResult
from trivet.findings import Finding
from trivet.report.terminal import describe
from trivet.support.text import printable

_SITE = "the site"
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def xml_text(text: str) -> str:
    return _NOT_XML.sub("\ufffd", printable(text))


def as_junit(result: ScanResult) -> str:
    cases: dict[str, list[Finding]] = {name: [] for name in (_SITE, *result.checked)}
    for finding in result.findings:
        for name in finding.pages or (_SITE,):
            cases.setdefault(name, []).append(finding)
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="trivet docs", tests=str(len(cases)), errors="0")
    for name, findings in cases.items():
        case = SubElement(suite, "testcase", classname="docs", name=xml_text(name))
        if errors := [finding for finding in findings if finding.severity == "error"]:
            message = xml_text(f"{errors[0].code} {errors[0].message}")
            failure = SubElement(case, "failure", type=errors[0].code, message=message)
            failure.text = _listed(errors)
        if warnings := [finding for finding in findings if finding.severity == "warning"]:
            SubElement(case, "system-out").text = _listed(warnings)
    suite.set("failures", str(len(suite.findall("testcase/failure"))))
    return as_document(root)


def as_document(root: Element) -> str:
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _listed(findings: list[Finding]) -> str:
    return xml_text("\n\n".join(describe(finding).plain for finding in findings))
