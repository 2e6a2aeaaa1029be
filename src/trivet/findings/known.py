"""Known findings: those that a project already had, which are reported and fail nothing."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, Literal, NamedTuple, Protocol

from trivet.findings.codes import Code
from trivet.findings.finding import Finding

Kind = Literal["tests", "pages"]


class Entry(NamedTuple):
    """One finding in one test or on one page."""

    code: str
    subject: str
    kind: Kind
    place: str
    """A test's id or a page's path. A trailing `*` stands for any ending."""

    @property
    def is_pattern(self) -> bool:
        return self.place.endswith("*")


class KnownFindings:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries = frozenset(entries)
        self._patterns: dict[tuple[str, str, Kind], list[Entry]] = {}
        for entry in self.entries:
            patterns = self._patterns.setdefault(entry[:3], [])
            patterns += [entry] if entry.is_pattern else []

    def covering(self, found: Entry) -> list[Entry]:
        """Return the entries that make `found` a known finding."""
        patterns = self._patterns.get(found[:3], ())
        matching = [entry for entry in patterns if found.place.startswith(entry.place[:-1])]
        return matching + ([found] if found in self.entries else [])

    def lists_elsewhere(self, found: Entry) -> bool:
        return found[:3] in self._patterns

    def new(self, found: Iterable[Entry]) -> set[Entry]:
        return {entry for entry in found if not self.covering(entry)}

    def unused(self, found: Collection[Entry], was_checked: Callable[[Entry], bool]) -> set[Entry]:
        """Return the entries that the run could have met, and did not."""
        used = {entry for one in found for entry in self.covering(one)}
        return set(filter(was_checked, self.entries - used))


class RecordOfTest(NamedTuple):
    """What one test met, of the findings that are known or are being accepted."""

    id: str
    passed: bool
    found: list[Entry]

    @classmethod
    def of(cls, stored: Sequence[Any]) -> "RecordOfTest":
        return cls(stored[0], stored[1], [Entry(*entry) for entry in stored[2]])


def unused_by_tests(
    listed: KnownFindings, records: Sequence[RecordOfTest], is_whole: Mapping[str, bool]
) -> set[Entry]:
    """Return the entries that no longer occur.

    `is_whole` says, by how its tests' ids begin, whether each suite of the file ran every test.
    """
    passed = {record.id for record in records if record.passed}
    unfinished = {record.id for record in records if not record.passed}

    def was_checked(entry: Entry) -> bool:
        if entry.kind != "tests" or entry.place in unfinished:
            return False
        start = entry.place.removesuffix("*")
        if entry.is_pattern and any(test.startswith(start) for test in unfinished):
            return False
        # Only a whole run can show that a test is gone, or that no test matches a pattern.
        suites = [one for one in is_whole if one.startswith(start) or start.startswith(one)]
        return entry.place in passed or all(is_whole[suite] for suite in suites or is_whole)

    return listed.unused([entry for record in records for entry in record.found], was_checked)


def unused_notice(file_name: str, entry: Entry) -> str:
    text = f"{file_name} lists {entry.code} for {entry.subject}, which no longer occurs"
    return f"warning {Code.KNOWN_FINDING_UNUSED} ({text}), tests"


class Filter(Protocol):
    def __call__(self, findings: list[Finding], *, shared: bool = False) -> list[Finding]:
        """Return the findings that are not known. `shared` ones come from a wider fixture."""


def keep_all(findings: list[Finding], *, shared: bool = False) -> list[Finding]:
    return findings


WITHOUT_KNOWN: ContextVar[Filter] = ContextVar("WITHOUT_KNOWN", default=keep_all)
"""The running test's filter. Checks find it here, since a test calls them with only a page."""
