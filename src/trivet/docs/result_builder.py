"""Collects what a scan finds, applies `ignore` and the known findings, and makes its result."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from trivet.config.docs import DocsSuite
from trivet.docs.crawl.observation import Observation
from trivet.docs.rules.build_warnings import BuildWarnings
from trivet.docs.rules.diagrams import altered_diagrams
from trivet.docs.scan import ScanOptions
from trivet.docs.site.pages import SitePage
from trivet.docs.site.source_lines import SourceFinder
from trivet.findings import Code, Finding
from trivet.findings.causes import grouped
from trivet.findings.codes import SCAN_STAGES, Group
from trivet.findings.known import (
    Entry,
    KnownFindings,
    settle,
    unused_finding,
    with_included,
    without_repeats,
)
from trivet.findings.known_file import read_known
from trivet.findings.subjects import with_stable_subjects
from trivet.redaction.masking import Secrets
from trivet.renderers.mermaid.rules import problem_in
from trivet.report.model import (
    NEVER_ACCEPTED,
    Counts,
    DiagramImage,
    ExternalLink,
    Result,
    grouped_links,
    scan_result,
)

_FREE_TEXT = ("message", "hint", "subject", "excerpt", "cause", "repeat", "locator")

_EVERY_PAGE = "*"
_NEEDS_CHECK = {
    Code.ACCESSIBILITY: "axe",
    Code.SIDEWAYS_SCROLL: "overflow",
    Code.DIAGRAM_UNREADABLE: "dark",
}


@dataclass
class ResultBuilder:
    suite: DocsSuite
    options: ScanOptions
    sources: SourceFinder
    secrets: Secrets
    seen: dict[SitePage, Observation] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    links: int = 0
    external_links: list[ExternalLink] = field(default_factory=list)
    build_warnings: BuildWarnings | None = None

    def is_wanted(self, finding: Finding, page: str | None) -> bool:
        is_ignored = any(rule.covers(finding.code, page) for rule in self.suite.ignore)
        return not (is_ignored or self._warning_about(finding, page))

    def _warning_about(self, finding: Finding, page: str | None) -> str | None:
        if page and self.build_warnings:
            return self.build_warnings.cause_that_reports(finding, page)
        return None

    def of_failed_build(self, failures: Sequence[Finding]) -> Result:
        result = scan_result(self._finish(failures))
        result.shard = self.options.shard
        return result

    def final_findings(self) -> list[Finding]:
        return self._finish(self._without_ignored(self.findings))

    def result(self, findings: Sequence[Finding]) -> Result:
        pictured = {page for one in findings if not one.picture for page in one.pages[:1]}
        screenshots, blocked = {}, {}
        for page, seen in self.seen.items():
            if seen.screenshot and page.path in pictured:
                screenshots[page.path] = seen.screenshot
            if seen.blocked:
                blocked[page.path] = sorted({self.secrets.hide(one.url) for one in seen.blocked})
        result = scan_result(findings, self._checked(), screenshots, blocked)
        result.diagrams = self._diagram_counts()
        result.formulas = self._drawing_counts("math")
        result.charts = self._drawing_counts("charts")
        result.links = self.links
        result.external_links = grouped_links(
            link.model_copy(update={"url": self.secrets.hide(link.url)})
            for link in self.external_links
        )
        if self.options.pictures == "all":
            result.gallery = self._gallery()
        return result

    def _checked(self) -> tuple[str, ...]:
        return tuple(page.path for page, seen in self.seen.items() if not seen.failure)

    def _diagram_counts(self) -> Counts:
        diagrams = [diagram for seen in self.seen.values() for diagram in seen.diagrams]
        altered = sum(
            not problem_in(seen.diagrams[index])
            for page, seen in self.seen.items()
            for index in altered_diagrams(page, seen, self.sources)
        )
        drawn = sum(not problem_in(diagram) for diagram in diagrams)
        return Counts(found=len(diagrams), rendered=drawn - altered)

    def _drawing_counts(self, kind: str) -> Counts:
        drawings = [one for seen in self.seen.values() for one in seen.drawings if one.kind == kind]
        return Counts(
            found=sum(one.count for one in drawings),
            rendered=sum(one.count for one in drawings if one.state == "drawn"),
        )

    def _gallery(self) -> list[DiagramImage]:
        return [
            DiagramImage(page=page.path, position=i + 1, labels=(*seen.diagrams[i].texts,), png=png)
            for page, seen in self.seen.items()
            for i, png in seen.diagram_screenshots.items()
            if seen.diagrams[i].state == "drawn"
        ]

    def _finish(self, findings: Sequence[Finding]) -> list[Finding]:
        final = []
        for finding in grouped(self._with_known(findings)):
            parts = {"repeat": self.options.repeat(next(iter(finding.pages), None))}
            final.append(_hide_in_finding(finding.model_copy(update=parts), self.secrets))
        return final

    def _without_ignored(self, findings: Iterable[Finding]) -> list[Finding]:
        return [one for one in findings if self.is_wanted(one, next(iter(one.pages), None))]

    def _with_known(self, findings: Sequence[Finding]) -> Sequence[Finding]:
        """Return the findings, one for each page, with those that the file lists marked known."""
        if not self.suite.known:
            # Reports show the subjects too, and must not differ by a server's port.
            return [next(with_stable_subjects([one], self.secrets.hide)) for one in findings]
        unfolded = with_included(_one_for_each_page(findings))
        named = list(with_stable_subjects(unfolded, self.secrets.hide))
        file, accept = self.suite.root / self.suite.known, self.options.accept
        listed, found = read_known(file), [_entry(finding) for finding in named if finding.subject]
        if any(finding.code in NEVER_ACCEPTED for finding in named):
            listed, unused = settle(listed, found, was_checked=lambda _: False)
        else:
            changes = (file, lambda entry: accept(entry.place)) if accept else None
            listed, unused = settle(listed, found, self._coverage(listed), changes)
        for index, finding in enumerate(named):
            if finding.subject and listed.covering(_entry(finding)):
                named[index] = finding.model_copy(update={"severity": "known"})
        stale = (unused_finding(file.name, entry) for entry in unused)
        return self._without_ignored([*without_repeats(named), *stale])

    def _coverage(self, listed: KnownFindings) -> Callable[[Entry], bool]:
        """Return a test of whether the scan looked for an entry, and so may call it unused."""
        pages = set(self._checked())
        is_whole = not (self.suite.only or self.options.shard) and len(pages) == len(self.seen)
        # Navigation is tried on a sample, which depends on the pages that the scan chose.
        stages = [stage for stage in SCAN_STAGES if is_whole or stage != Group.NAVIGATE]
        off = {code for code, check in _NEEDS_CHECK.items() if check not in self.suite.checks}
        codes = {code for code in Code if code.group in stages} - off

        def was_checked(entry: Entry) -> bool:
            if entry.kind != "pages" or entry.code not in codes:
                return False
            if entry in listed.intermittent and (entry.is_pattern or entry.place in pages):
                return False
            if any(rule.covers(entry.code, entry.place) for rule in self.suite.ignore):
                return False
            return is_whole or entry.place in pages

        return was_checked


def _hide_in_finding(finding: Finding, secrets: Secrets) -> Finding:
    texts = {name: secrets.hide(getattr(finding, name)) for name in _FREE_TEXT}
    return finding.model_copy(update=texts | {"similar": tuple(map(secrets.hide, finding.similar))})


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
