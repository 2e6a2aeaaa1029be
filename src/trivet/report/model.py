"""The result of a scan or of a pytest run. It is plain data, so it can be stored and joined."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, get_args

from pydantic import BaseModel

from trivet.errors import ConfigError
from trivet.findings import Code, Finding
from trivet.findings.finding import StoredCode

Verdict = Literal["Passed", "Failed", "Could not start", "Did not finish"]
CaseVerdict = Literal["failed", "error", "unfinished", "skipped", "xfailed", "passed"]
CASE_VERDICTS: tuple[CaseVerdict, ...] = get_args(CaseVerdict)
"""The worst comes first."""
NO_CODE = StoredCode("")
"""The code of a failure that no check reported, such as a test's own exception."""
NEVER_ACCEPTED = (Code.BUILD_FAILED, Code.NO_PAGES)
"""After one of these, a scan's findings say too little about the site to become its known ones."""


class Screenshot(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    caption: str
    png: bytes
    """It is empty in a stored report if the image showed a secret."""
    shows: str = ""
    """The text in the image. Pixels cannot be redacted, so an image with a secret is omitted."""
    cause: str = ""
    """That of the finding whose place it outlines, if it outlines one."""


class Comparison(BaseModel):
    """A screenshot that differs from its baseline, or has none."""

    actual: Screenshot
    expected: Screenshot | None = None
    difference: Screenshot | None = None


class Excerpt(BaseModel):
    file: str
    line: int
    lines: dict[int, str] = {}
    """That line and its neighbours, by number."""


class StoryStep(BaseModel):
    text: str
    status: Literal["passed", "failed", "not run"]


class Scenario(BaseModel):
    """The case of a story that a test ran."""

    name: str
    example: dict[str, str] = {}
    """The values in its row of an Outline's Examples, by column."""
    steps: list[StoryStep] = []


class Case(BaseModel):
    """One test, or one page of a scan: how it ended, and the evidence that it left."""

    kind: Literal["test", "page"] = "test"
    name: str
    verdict: CaseVerdict
    seconds: float = 0
    suite: str = ""
    file: str = ""
    reason: str = ""
    """Why it was skipped, or was expected to fail."""
    findings: list[Finding] = []
    """A page has none here: the result has each finding once, with the names of all its pages."""
    scenario: Scenario | None = None
    excerpt: Excerpt | None = None
    pictures: list[Screenshot] = []
    places: list[Screenshot] = []
    """Each outlines the place of one of its findings."""
    comparisons: list[Comparison] = []
    blocked: list[str] = []
    traces: list[str] = []
    videos: list[str] = []
    """Like `traces`, paths from the folder in which the run started."""
    command: str = ""
    details: list[tuple[str, str]] = []
    """Long texts, such as a traceback, each with its heading."""


class Counts(BaseModel, frozen=True):
    found: int = 0
    rendered: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(found=self.found + other.found, rendered=self.rendered + other.rendered)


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


class Result(BaseModel):
    kind: Literal["run", "scan"] = "run"
    subject: str = ""
    verdict: Verdict = "Failed"
    cases: list[Case] = []
    findings: list[Finding] = []
    """Those of a scan, and of the run as a whole."""
    notices: list[str] = []
    seconds: float | None = None
    joined_shards: int = 0

    # Only a scan has the rest.
    pages: int = 0
    """How many were checked. A whole site's JSON report has this number, and no cases."""
    reused: int = 0
    """How many of those pages were checked from the cache."""
    links: int = 0
    """How many links inside the site were judged."""
    diagrams: Counts = Counts()
    formulas: Counts = Counts()
    charts: Counts = Counts()
    mermaid: tuple[StandIn, ...] = ()
    stand_ins: tuple[StandIn, ...] = ()
    """The stand-ins of every package but Mermaid."""
    external_links: tuple[ExternalLink, ...] = ()
    shard: Shard | None = None
    gallery: list[DiagramImage] = []
    """A run has this too, from its docs suites."""

    @property
    def tests(self) -> list[Case]:
        return [case for case in self.cases if case.kind == "test"]

    @property
    def checked(self) -> list[str]:
        """The names of the pages that were checked."""
        pages = (case for case in self.cases if case.kind == "page")
        return [page.name for page in pages if page.verdict != "unfinished"]

    @property
    def drawings(self) -> dict[str, Counts]:
        """The counts of each kind of drawing that the site has."""
        kinds = {"formula": self.formulas, "chart": self.charts, "diagram": self.diagrams}
        return {noun: counts for noun, counts in kinds.items() if counts.found}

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
    def not_fully_checked(self) -> set[str]:
        """The pages of a scan whose scripts may do more for a reader than they did here."""
        codes = (Code.PAGE_ERROR, Code.LOGGED_EXCEPTION, Code.NOT_FULLY_CHECKED)
        return {page for one in self.warnings if one.code in codes for page in one.pages}

    @property
    def can_be_accepted(self) -> bool:
        return not any(finding.code in NEVER_ACCEPTED for finding in self.findings)

    @property
    def built(self) -> bool:
        return not any(finding.code == Code.BUILD_FAILED for finding in self.findings)


def scan_result(
    findings: Iterable[Finding] = (),
    checked: Sequence[str] = (),
    screenshots: Mapping[str, bytes] = {},
    blocked: Mapping[str, Sequence[str]] = {},
) -> Result:
    """Return a scan's result, with a case for each page that was checked or left evidence."""
    result = Result(kind="scan", findings=list(findings), pages=len(checked))
    if not result.errors:
        result.verdict = "Passed"
    finished = set(checked)
    failed = {page for error in result.errors for page in error.pages}
    for name in dict.fromkeys([*checked, *screenshots, *blocked]):
        page = Case(kind="page", name=name, verdict="passed", blocked=list(blocked.get(name, ())))
        if name not in finished:
            page.verdict = "unfinished"
        elif name in failed:
            page.verdict = "failed"
        if name in screenshots:
            page.pictures = [Screenshot(caption=name, png=screenshots[name])]
        result.cases.append(page)
    return result


def run_failure(reason: str) -> Finding:
    """Return a reason why the whole run failed."""
    return Finding(code=NO_CODE, message=reason.strip())


def could_not_start(subject: str, reason: str) -> Result:
    return Result(subject=subject, verdict="Could not start", findings=[run_failure(reason)])


def did_not_finish(subject: str) -> Result:
    reason = "The run is still going on, or it was killed before it could write its report."
    return Result(subject=subject, verdict="Did not finish", findings=[run_failure(reason)])


def parse_shard(text: str, flag: str = "--shard") -> Shard:
    match = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ConfigError(f"{flag}: '{text}' is not K/N with K from 1 to N, such as 2/4.")
    return Shard(index=int(match[1]), count=int(match[2]))


def grouped_links(links: Iterable[ExternalLink]) -> tuple[ExternalLink, ...]:
    pages: dict[str, set[str]] = {}
    for link in links:
        pages.setdefault(link.url, set()).update(link.pages)
    return tuple(ExternalLink(url=url, pages=tuple(sorted(pages[url]))) for url in sorted(pages))
