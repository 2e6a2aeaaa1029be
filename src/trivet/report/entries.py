"""Arranges a result for its reader: one entry for each cause, and the numbers in its heading."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from trivet.findings import Code, Finding, Source
from trivet.findings.causes import PAGE_FAULT_CODES, entry_key, url_in
from trivet.report.model import CASE_VERDICTS, Case, Excerpt, Result, Screenshot
from trivet.support.origins import decoded_path

# Every finding lists its pages' blocked requests, so a full list would grow with their product.
_BLOCKED_SHOWN = 100


@dataclass
class Cause:
    finding: Finding
    """The first of its findings, which stands for them all."""
    picture: Screenshot | None = None
    blocked: list[str] = field(default_factory=list)
    count: int = 0
    tests: dict[str, Case] = field(default_factory=dict)
    titles: dict[str, None] = field(default_factory=dict)
    pages: dict[str, None] = field(default_factory=dict)

    @property
    def first_test(self) -> Case | None:
        return next(iter(self.tests.values()), None)

    @property
    def label(self) -> str:
        """Its code, or else how its test ended, as pytest's summary spells that."""
        if self.finding.code:
            return self.finding.code
        if self.first_test:
            return self.first_test.verdict.upper()
        return "FAILED"

    @property
    def source(self) -> Source | None:
        test = self.first_test
        if not self.finding.source and test and test.excerpt:
            return Source(file=test.excerpt.file, line=test.excerpt.line)
        return self.finding.source

    @property
    def place(self) -> str:
        """Where to look first: a source line if one is known, or else a page."""
        if self.source:
            return f"{self.source.file}:{self.source.line}"
        return next(iter(self.pages), "")

    @property
    def is_symptom(self) -> bool:
        """Whether it is an exception, and a fault in a page may explain it in each of its tests."""
        if self.finding.code or not self.tests:
            return False
        return all(any(map(_is_page_fault, test.findings)) for test in self.tests.values())

    @property
    def rank(self) -> tuple[bool, int, int]:
        if not self.tests:  # a scan's findings keep their order
            return False, 0, 0
        return self.is_symptom, -len(self.tests), rank_as_cause(self.finding)

    @property
    def pictures(self) -> list[Screenshot]:
        """Its place, or else its test's pages. A later page says nothing of an earlier fault."""
        if self.picture:
            return [self.picture]
        if not self.first_test or self.finding.severity != "error":
            return []
        pictures = self.first_test.pictures
        if self.paths:
            return [one for one in pictures if decoded_path(one.caption) in self.paths]
        return pictures

    @property
    def paths(self) -> list[str]:
        """The pages that can show a page's fault: the one that asked, and the one asked for."""
        if not _is_page_fault(self.finding) or self.finding.code == Code.EXTERNAL_REQUEST:
            return []
        return list(filter(None, [*self.finding.pages, decoded_path(url_in(self.finding))]))

    @property
    def excerpt(self) -> Excerpt | None:
        source = self.finding.source
        if not source:
            return None
        excerpt = Excerpt(file=source.file, line=source.line)
        if self.finding.excerpt:
            excerpt.lines[source.line] = self.finding.excerpt
        return excerpt

    @property
    def command(self) -> str:
        if self.first_test:
            return self.first_test.command
        return self.finding.repeat

    def in_brief(self) -> Finding:
        """Return its finding as a run's log shows it, with the count and place of its tests."""
        of_tests = {"count": self.count, "source": self.source, "repeat": self.command}
        return self.finding.model_copy(update={**of_tests, "pages": (), "excerpt": ""})


class Count(NamedTuple):
    label: str
    number: int
    outcome: str


def _is_page_fault(finding: Finding) -> bool:
    return finding.code in PAGE_FAULT_CODES and finding.severity == "error"


def rank_as_cause(finding: Finding) -> int:
    """Order a test's findings so that each comes before those that it may have led to."""
    if finding.severity != "error":
        return 3
    if finding.code == Code.SERVER_ERROR:
        return 0
    if finding.code in PAGE_FAULT_CODES:
        return 1
    return 2


def title_of(message: str) -> str:
    return message.partition("\n")[0]


def after_title(message: str) -> str:
    return message.partition("\n")[2]


def causes_of(result: Result) -> list[Cause]:
    """Return each cause once. Those that failed the most tests come first, and symptoms last."""
    causes: dict[str, Cause] = {}

    def add(first: Cause) -> Cause:
        finding = first.finding
        cause = causes.setdefault(entry_key(finding), first)
        cause.count += finding.count
        cause.titles |= dict.fromkeys(map(title_of, [finding.message, *finding.similar]))
        cause.pages |= dict.fromkeys(finding.pages)
        return cause

    pages = {(case.suite, case.name): case for case in result.cases if case.kind == "page"}
    for finding in result.findings:
        add(_with_evidence_of_pages(finding, pages))
    for test in result.tests:
        places = {picture.cause: picture for picture in test.places}
        for finding in test.findings:
            add(Cause(finding, places.get(finding.cause))).tests[test.name] = test
    return sorted(causes.values(), key=lambda cause: cause.rank)


def failures_of(result: Result) -> list[Cause]:
    return [cause for cause in causes_of(result) if cause.finding.severity == "error"]


def _with_evidence_of_pages(finding: Finding, pages: dict[tuple[str, str], Case]) -> Cause:
    own = [pages[finding.suite, name] for name in finding.pages if (finding.suite, name) in pages]
    blocked = islice((url for page in own for url in page.blocked), _BLOCKED_SHOWN)
    cause = Cause(finding, blocked=list(dict.fromkeys(blocked)))
    first_name = "".join(finding.pages[:1])
    first_page = pages.get((finding.suite, first_name))
    if finding.picture:
        cause.picture = Screenshot(caption=first_name, png=finding.picture)
    elif first_page and first_page.pictures:
        cause.picture = first_page.pictures[0]
    return cause


def verdict_counts(result: Result) -> dict[str, int]:
    """Return how many tests ended in each way that any did, the worst first."""
    counts = Counter(test.verdict for test in result.tests)
    return {verdict: counts[verdict] for verdict in CASE_VERDICTS if counts[verdict]}


def counts_of(result: Result, causes: list[Cause]) -> list[Count]:
    """Count the tests by verdict, or a scan's errors, and then the findings that fail nothing."""
    severities = Counter(cause.finding.severity for cause in causes)
    numbers = verdict_counts(result) or {"error": severities["error"]}
    numbers |= {"warning": severities["warning"], "known": severities["known"]}
    labels = {"error": "Errors", "warning": "Warnings"}
    return [
        Count(labels.get(outcome, outcome.title()), number, outcome)
        for outcome, number in numbers.items()
        if number
    ]


def figures_of(result: Result) -> dict[str, str]:
    """Return what the heading shows beside the counts."""
    if result.kind == "scan":
        figures = {"Pages": f"{result.pages:,}"}
        if result.links:
            figures["Links"] = f"{result.links:,}"
        for noun, drawn in result.drawings.items():
            figures[f"{noun.title()}s drawn"] = f"{drawn.rendered:,} of {drawn.found:,}"
        return figures
    if result.seconds is None:
        return {}
    tests, seconds = f"{len(result.tests):,}", f"{result.seconds:.1f}"
    if result.joined_shards:
        shards = str(result.joined_shards)
        return {"Tests": tests, "Shards": shards, "Seconds in the slowest shard": seconds}
    return {"Tests": tests, "Seconds": seconds}
