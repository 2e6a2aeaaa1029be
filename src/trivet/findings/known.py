"""Known findings: those that a project already had, which are reported and fail nothing."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from pydantic import BaseModel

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
            if entry.is_pattern:
                patterns.append(entry)

    def covering(self, found: Entry) -> list[Entry]:
        """Return the entries that make `found` a known finding."""
        patterns = self._patterns.get(found[:3], ())
        matching = [entry for entry in patterns if found.place.startswith(entry.place[:-1])]
        if found in self.entries:
            matching.append(found)
        return matching

    def lists_elsewhere(self, found: Entry) -> bool:
        return found[:3] in self._patterns

    def new(self, found: Iterable[Entry]) -> set[Entry]:
        return {entry for entry in found if not self.covering(entry)}


class Settled(NamedTuple):
    listed: KnownFindings
    """The file's entries, after any were accepted."""
    unused: set[Entry]
    """Those of them that the run could have met, and did not."""


def settle(
    listed: KnownFindings,
    found: Collection[Entry],
    was_checked: Callable[[Entry], bool],
    accept: tuple[Path, Callable[[Entry], bool]] | None = None,
) -> Settled:
    """Compare a file with what a scan, a pytest run or its joined shards found.

    `accept` gives the file to update, and says which entries may be added to it or removed.
    """
    used = {entry for one in found for entry in listed.covering(one)}
    unused = set(filter(was_checked, listed.entries - used))
    if not accept:
        return Settled(listed, unused)
    from trivet.findings.known_file import update_known  # imports a YAML library, which is slow

    file, may_change = accept
    added, removed = set(filter(may_change, listed.new(found))), set(filter(may_change, unused))
    update_known(file, added, removed)
    return Settled(KnownFindings(listed.entries - removed | added), unused - removed)


def unused_finding(file_name: str, entry: Entry) -> Finding:
    message = f"{file_name} lists {entry.code} for {entry.subject}, which no longer occurs"
    return Finding(code=Code.KNOWN_FINDING_UNUSED, pages=(entry.place,), message=message)


class RecordOfTest(NamedTuple):
    """What one test met, of the findings that are known or are being accepted."""

    id: str
    passed: bool
    found: list[Entry]


class KnownFile(BaseModel):
    """A file of known findings, and what a run's tests met of it. A shard stores this."""

    name: str
    listed: list[Entry]
    folders: dict[str, str]
    """How the ids of each suite's tests begin, by the suite's name."""
    records: list[RecordOfTest]

    @property
    def found(self) -> set[Entry]:
        return {entry for record in self.records for entry in record.found}

    def settle(self, whole_suites: Collection[str], accept_into: Path | None = None) -> Settled:
        """Only the suites that ran every test can show that a test is gone."""
        passed = {record.id for record in self.records if record.passed}
        unfinished = {record.id for record in self.records if not record.passed}
        is_whole = {folder: suite in whole_suites for suite, folder in self.folders.items()}

        def was_checked(entry: Entry) -> bool:
            if entry.kind != "tests" or entry.place in unfinished:
                return False
            start = entry.place.removesuffix("*")
            if entry.is_pattern and any(test.startswith(start) for test in unfinished):
                return False
            suites = [one for one in is_whole if one.startswith(start) or start.startswith(one)]
            return entry.place in passed or all(is_whole[suite] for suite in suites or is_whole)

        listed = KnownFindings(self.listed)
        if not accept_into or not passed:
            return settle(listed, self.found, was_checked)
        proven = {entry for record in self.records if record.passed for entry in record.found}
        may_change = (proven | listed.entries).__contains__
        return settle(listed, self.found, was_checked, (accept_into, may_change))

    def unused_notices(self, unused: Iterable[Entry]) -> Iterator[tuple[str, str]]:
        for entry in sorted(unused):
            finding = unused_finding(self.name, entry)
            yield f"warning {finding.code} ({finding.message}), tests", entry.place


class Filter(Protocol):
    def __call__(self, findings: list[Finding], *, shared: bool = False) -> list[Finding]:
        """Return the findings that are not known. `shared` ones come from a wider fixture."""


def keep_all(findings: list[Finding], *, shared: bool = False) -> list[Finding]:
    return findings


WITHOUT_KNOWN: ContextVar[Filter] = ContextVar("WITHOUT_KNOWN", default=keep_all)
"""The running test's filter. Checks find it here, since a test calls them with only a page."""
