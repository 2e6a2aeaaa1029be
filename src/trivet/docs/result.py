"""The result of a scan, and the grouping of findings that have the same cause."""

from collections.abc import Iterable

from pydantic import BaseModel

from trivet.findings import Code, Finding

_MAX_SIMILAR = 100
NEVER_ACCEPTED = (Code.BUILD_FAILED, Code.NO_PAGES)
"""After one of these, a scan's findings say too little about the site to become its known ones."""


class Counts(BaseModel, frozen=True):
    found: int = 0
    rendered: int = 0


class StandIn(BaseModel, frozen=True):
    requested: str
    version: str


class DiagramImage(BaseModel, frozen=True, ser_json_bytes="base64", val_json_bytes="base64"):
    page: str
    position: int
    labels: tuple[str, ...]
    png: bytes


class ExternalLink(BaseModel, frozen=True):
    url: str
    pages: tuple[str, ...]


class Shard(BaseModel, frozen=True):
    index: int
    count: int
    site: str = ""
    """A hash of the full list of pages, to detect shards that come from different sites."""


class ScanResult(BaseModel, frozen=True, ser_json_bytes="base64", val_json_bytes="base64"):
    pages: int = 0
    reused: int = 0
    """How many of those pages were checked from the cache."""
    diagrams: Counts = Counts()
    findings: tuple[Finding, ...] = ()
    mermaid: tuple[StandIn, ...] = ()
    stand_ins: tuple[StandIn, ...] = ()
    """The stand-ins of every package but Mermaid."""
    external_links: tuple[ExternalLink, ...] = ()
    checked: tuple[str, ...] = ()
    shard: Shard | None = None
    gallery: tuple[DiagramImage, ...] = ()
    screenshots: dict[str, bytes] = {}
    """By page, of the pages that findings are on."""
    blocked: dict[str, tuple[str, ...]] = {}

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "warning"]

    @property
    def known(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "known"]

    @property
    def can_be_accepted(self) -> bool:
        return not any(finding.code in NEVER_ACCEPTED for finding in self.findings)

    @property
    def built(self) -> bool:
        return not any(finding.code == Code.BUILD_FAILED for finding in self.findings)


def grouped(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Merge findings with the same cause, keeping the wording of the page that sorts first."""
    groups: dict[tuple[str, str, str], list[Finding]] = {}
    for finding in sorted(findings, key=lambda finding: finding.pages[:1]):
        key = (finding.code, finding.severity, finding.cause or finding.message)
        groups.setdefault(key, []).append(finding)
    return tuple(sorted(map(_merged, groups.values()), key=_reading_order))


def _merged(group: list[Finding]) -> Finding:
    messages = dict.fromkeys(text for one in group for text in (one.message, *one.similar))
    parts = {
        "pages": tuple(sorted({page for one in group for page in one.pages})),
        "count": sum(one.count for one in group),
        "similar": tuple(messages)[1 : 1 + _MAX_SIMILAR],
    }
    return group[0].model_copy(update=parts)


def grouped_links(links: Iterable[ExternalLink]) -> tuple[ExternalLink, ...]:
    pages: dict[str, set[str]] = {}
    for link in links:
        pages.setdefault(link.url, set()).update(link.pages)
    return tuple(ExternalLink(url=url, pages=tuple(sorted(pages[url]))) for url in sorted(pages))


def _reading_order(finding: Finding) -> tuple[object, ...]:
    place = (finding.source.file, finding.source.line) if finding.source else ("~", 0)
    return finding.severity, place, finding.pages, finding.code, finding.message, finding.cause
