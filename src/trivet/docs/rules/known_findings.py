"""Marks a scan's findings as known, warns of unused entries, and accepts today's findings."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from trivet.config.docs import DocsSuite
from trivet.findings import Code, Finding
from trivet.findings.codes import SCAN_STAGES, Group
from trivet.findings.known import Entry, settle, unused_finding
from trivet.findings.known_file import read_known
from trivet.findings.subjects import with_stable_subjects, without_varying_parts
from trivet.redaction.masking import Secrets
from trivet.report.model import NEVER_ACCEPTED

_EVERY_PAGE = "*"
# The other subjects come from the built files, so they are the same in every run.
_MADE_BY_SCRIPTS = (Code.PAGE_ERROR, Code.ACCESSIBILITY, Code.SIDEWAYS_SCROLL)
_NEEDS_CHECK = {
    Code.ACCESSIBILITY: "axe",
    Code.SIDEWAYS_SCROLL: "overflow",
    Code.DIAGRAM_UNREADABLE: "dark",
}


@dataclass(frozen=True)
class Coverage:
    """What one scan looked at, and therefore which entries it may call unused."""

    suite: DocsSuite
    pages: Collection[str]
    is_whole: bool
    """Whether every page of the site was checked."""

    def was_checked(self, entry: Entry) -> bool:
        if entry.kind != "pages" or entry.code not in self._codes:
            return False
        if any(rule.covers(entry.code, entry.place) for rule in self.suite.ignore):
            return False
        return self.is_whole or entry.place in self.pages

    @cached_property
    def _codes(self) -> Collection[str]:
        # Navigation is tried on a sample, which depends on the pages that the scan chose.
        stages = [stage for stage in SCAN_STAGES if self.is_whole or stage != Group.NAVIGATE]
        off = {code for code, check in _NEEDS_CHECK.items() if check not in self.suite.checks}
        return {code for code in Code if code.group in stages} - off


def apply_known(
    findings: Iterable[Finding],
    coverage: Coverage,
    secrets: Secrets,
    accept: Callable[[str], bool] | None,
) -> list[Finding]:
    """Return the findings, one for each page, with those that the file lists marked as known.

    `accept` says of each page whether its entries are to be replaced by today's findings.
    """

    def stable(finding: Finding) -> str:
        subject = secrets.hide(finding.subject)
        return without_varying_parts(subject) if finding.code in _MADE_BY_SCRIPTS else subject

    suite = coverage.suite
    assert suite.known
    named = list(with_stable_subjects(_one_for_each_page(findings), stable))
    file = suite.root / suite.known
    listed, unused = read_known(file), set[Entry]()
    if not any(finding.code in NEVER_ACCEPTED for finding in named):
        found = {_entry(finding) for finding in named if finding.subject}
        changes = (file, lambda entry: accept(entry.place)) if accept else None
        listed, unused = settle(listed, found, coverage.was_checked, changes)
    for index, finding in enumerate(named):
        if finding.subject and listed.covering(_entry(finding)):
            named[index] = finding.model_copy(update={"severity": "known"})
    return named + [unused_finding(file.name, entry) for entry in unused]


def _one_for_each_page(findings: Iterable[Finding]) -> Iterable[Finding]:
    distinct: dict[object, Finding] = {}
    for finding in findings:
        for page in finding.pages or ("",):
            pages = (page,) if page else ()
            key = (finding.code, pages, finding.cause or finding.message, finding.subject)
            distinct.setdefault(key, finding.model_copy(update={"pages": pages}))
    return distinct.values()


def _entry(finding: Finding) -> Entry:
    return Entry(finding.code, finding.subject, "pages", next(iter(finding.pages), _EVERY_PAGE))
