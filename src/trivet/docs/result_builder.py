"""Collects what a scan finds, applies `ignore` and the known findings, and makes its result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from trivet.config.docs import DocsSuite
from trivet.docs.crawl.observation import Observation
from trivet.docs.crawl.optional_checks import Pictures
from trivet.docs.rules.diagrams import altered_diagrams
from trivet.docs.rules.known_findings import Coverage, apply_known
from trivet.docs.rules.links import BuildWarnings
from trivet.docs.site.pages import SitePage
from trivet.docs.site.source_lines import SourceFinder
from trivet.findings import Finding
from trivet.findings.causes import grouped
from trivet.redaction.masking import Secrets
from trivet.renderers.mermaid.rules import problem_in
from trivet.report.model import (
    Counts,
    DiagramImage,
    ExternalLink,
    Result,
    Shard,
    grouped_links,
    scan_result,
)

_FREE_TEXT = ("message", "hint", "subject", "excerpt", "cause", "repeat")


@dataclass(frozen=True)
class ScanOptions:
    update: bool = False
    shard: Shard | None = None
    pictures: Pictures = "none"
    progress: Callable[[int, int], None] = lambda done, total: None
    repeat: Callable[[str | None], str] = lambda page: ""
    """Returns the command that checks a page again, or the whole site for None."""
    accept: Callable[[str], bool] | None = None
    """Says of each page whether today's findings replace its known ones."""
    notify: Callable[[str], None] = lambda line: None
    """Tells the user something that is not a finding, such as why the cache was ignored."""


@dataclass
class ResultBuilder:
    suite: DocsSuite
    options: ScanOptions
    sources: SourceFinder
    secrets: Secrets
    seen: dict[SitePage, Observation] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    external_links: list[ExternalLink] = field(default_factory=list)
    build_warnings: BuildWarnings | None = None

    def is_wanted(self, finding: Finding, page: str | None) -> bool:
        is_ignored = any(rule.covers(finding.code, page) for rule in self.suite.ignore)
        warnings = self.build_warnings
        return not (is_ignored or (page and warnings and warnings.already_report(finding, page)))

    def of_failed_build(self, failures: Sequence[Finding]) -> Result:
        result = scan_result(self._finish(failures))
        result.shard = self.options.shard
        return result

    def result(self) -> Result:
        findings = self._finish(self._without_ignored(self.findings))
        pictured = {page for one in findings if not one.picture for page in one.pages[:1]}
        screenshots, blocked = {}, {}
        for page, seen in self.seen.items():
            if seen.screenshot and page.path in pictured:
                screenshots[page.path] = seen.screenshot
            if seen.blocked:
                blocked[page.path] = sorted({self.secrets.hide(one.url) for one in seen.blocked})
        result = scan_result(findings, self._checked(), screenshots, blocked)
        result.diagrams = self._diagram_counts()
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

    def _gallery(self) -> list[DiagramImage]:
        return [
            DiagramImage(page=page.path, position=i + 1, labels=(*seen.diagrams[i].texts,), png=png)
            for page, seen in self.seen.items()
            for i, png in seen.diagram_screenshots.items()
            if seen.diagrams[i].state == "drawn"
        ]

    def _finish(self, findings: Sequence[Finding]) -> list[Finding]:
        final = []
        for finding in grouped(self._with_known(list(findings))):
            parts = {"repeat": self.options.repeat(next(iter(finding.pages), None))}
            final.append(_hide_in_finding(finding.model_copy(update=parts), self.secrets))
        return final

    def _without_ignored(self, findings: Sequence[Finding]) -> list[Finding]:
        return [one for one in findings if self.is_wanted(one, next(iter(one.pages), None))]

    def _with_known(self, findings: list[Finding]) -> list[Finding]:
        if not self.suite.known:
            return findings
        checked = set(self._checked())
        is_whole = not (self.suite.only or self.options.shard) and len(checked) == len(self.seen)
        coverage = Coverage(self.suite, checked, is_whole)
        marked = apply_known(findings, coverage, self.secrets, self.options.accept)
        return self._without_ignored(marked)


def _hide_in_finding(finding: Finding, secrets: Secrets) -> Finding:
    texts = {name: secrets.hide(getattr(finding, name)) for name in _FREE_TEXT}
    return finding.model_copy(update=texts | {"similar": tuple(map(secrets.hide, finding.similar))})


def drop_screenshots_of_secrets(html_file: Path, seen: Observation, secrets: Secrets) -> None:
    for index, diagram in enumerate(seen.diagrams):
        if secrets.appear_in("\n".join([diagram.source or "", *diagram.texts])):
            seen.diagram_screenshots.pop(index, None)
            seen.screenshot, seen.place_screenshots = None, {}
    if seen.screenshot and secrets.appear_in(html_file.read_text("utf-8", "replace")):
        seen.screenshot, seen.place_screenshots = None, {}
