"""What a scan found, and how the findings of single pages become one for each cause."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel, field_validator

from trivet.config.docs import Ignore
from trivet.findings import Code, Finding


class DocsFinding(Finding, frozen=True, ser_json_bytes="base64", val_json_bytes="base64"):
    cause: str = ""
    """Findings of one code, severity and cause are one finding."""
    excerpt: str = ""
    """The text of the source line."""
    repeat: str = ""
    """The command that shows it again."""
    picture: bytes | None = None

    @field_validator("message", "hint", "cause")
    @classmethod
    def _encodable(cls, text: str) -> str:
        """JavaScript can cut an emoji in half, and no encoding has a half."""
        return text.encode(errors="backslashreplace").decode()


class Counts(BaseModel, frozen=True):
    found: int = 0
    rendered: int = 0


class StandIn(BaseModel, frozen=True):
    requested: str
    version: str


class Picture(BaseModel, frozen=True, ser_json_bytes="base64", val_json_bytes="base64"):
    page: str
    position: int
    labels: tuple[str, ...]
    png: bytes


class Shard(BaseModel, frozen=True):
    index: int
    count: int
    site: str = ""
    """A digest of the list of pages that was split."""


class ScanResult(BaseModel, frozen=True, ser_json_bytes="base64", val_json_bytes="base64"):
    pages: int = 0
    diagrams: Counts = Counts()
    findings: tuple[DocsFinding, ...] = ()
    mermaid: tuple[StandIn, ...] = ()
    checked: tuple[str, ...] = ()
    shard: Shard | None = None
    gallery: tuple[Picture, ...] = ()
    blocked: dict[str, tuple[str, ...]] = {}

    @property
    def errors(self) -> list[DocsFinding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def built(self) -> bool:
        return not any(finding.code == Code.BUILD_FAILED for finding in self.findings)


def without_ignored(findings: Iterable[DocsFinding], rules: Sequence[Ignore]) -> list[DocsFinding]:
    """For findings that are not yet grouped, and so have at most one page."""
    return [
        finding
        for finding in findings
        if not any(rule.covers(finding.code, next(iter(finding.pages), None)) for rule in rules)
    ]


def grouped(findings: Iterable[DocsFinding]) -> tuple[DocsFinding, ...]:
    """One finding a cause, worded as on its first page, whatever order the pages came in."""
    groups: dict[tuple[str, str, str], list[DocsFinding]] = {}
    for finding in sorted(findings, key=lambda finding: finding.pages[:1]):
        key = (finding.code, finding.severity, finding.cause or finding.message)
        groups.setdefault(key, []).append(finding)
    merged = (
        group[0].model_copy(update={"pages": tuple(sorted({p for f in group for p in f.pages}))})
        for group in groups.values()
    )
    return tuple(sorted(merged, key=_reading_order))


def _reading_order(finding: DocsFinding) -> tuple[object, ...]:
    place = (finding.source.file, finding.source.line) if finding.source else ("~", 0)
    return finding.severity, place, finding.pages, finding.code, finding.message, finding.cause
