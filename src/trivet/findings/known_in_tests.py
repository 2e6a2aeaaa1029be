"""Compares a file of known findings with what a pytest run, or its joined shards, met."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from trivet.findings.codes import Code
from trivet.findings.known import Entry, KnownFindings, Settled, settle, unused_finding

_SITE_WIDE_TESTS = 5
_SITE_WIDE_SHARE = 0.8


class RecordOfTest(NamedTuple):
    """What one test met, of the findings that are known or are being accepted."""

    id: str
    passed: bool
    found: list[Entry]
    was_skipped: bool = False


class KnownFile(BaseModel):
    """A file of known findings, and what a run's tests met of it. A shard stores this."""

    name: str
    listed: list[Entry]
    intermittent: list[Entry] = []
    folders: dict[str, str]
    """How the ids of each suite's tests begin, by the suite's name."""
    records: list[RecordOfTest]

    @property
    def found(self) -> list[Entry]:
        records = sorted(self.records, key=lambda record: record.id)  # workers finish in any order
        return list(dict.fromkeys(entry for record in records for entry in record.found))

    def settle(self, whole_suites: Collection[str], accept_into: Path | None = None) -> Settled:
        """Only the suites that ran every test can show that a test is gone."""
        passed = {record.id for record in self.records if record.passed}
        unfinished = {record.id for record in self.records if not record.passed}
        is_whole = {folder: suite in whole_suites for suite, folder in self.folders.items()}

        listed = KnownFindings(self.listed, self.intermittent)

        def was_checked(entry: Entry) -> bool:
            if entry.kind != "tests" or entry.place in unfinished:
                return False
            if entry in listed.intermittent and (entry.is_pattern or entry.place in passed):
                return False
            start = entry.place.removesuffix("*")
            if entry.is_pattern and any(test.startswith(start) for test in unfinished):
                return False
            suites = [one for one in is_whole if one.startswith(start) or start.startswith(one)]
            return entry.place in passed or all(is_whole[suite] for suite in suites or is_whole)

        if not accept_into or not passed:
            return settle(listed, self.found, was_checked)
        proven = {entry for record in self.records if record.passed for entry in record.found}
        of_failed_tests = {entry for entry in listed.entries if entry.place in unfinished}
        may_change = (proven | (listed.entries - of_failed_tests)).__contains__
        site_wide: dict[Entry, Entry] = {}
        for folder in filter(is_whole.get, is_whole):
            site_wide |= self._site_wide(folder, proven)
        return settle(listed, self.found, was_checked, (accept_into, may_change), site_wide)

    def _site_wide(self, folder: str, proven: set[Entry]) -> dict[Entry, Entry]:
        """Return the pattern for each finding that nearly every test of a suite has."""
        records = (one for one in self.records if one.id.startswith(folder))
        tests = {record.id for record in records if not record.was_skipped}
        by_pattern = defaultdict(list)
        for entry in self.found:
            if entry.place in tests and entry.code != Code.FLAKY_TEST:
                by_pattern[entry.moved_to(f"{folder}*")].append(entry)
        enough = max(_SITE_WIDE_TESTS, _SITE_WIDE_SHARE * len(tests))
        return {
            entry: pattern
            for pattern, entries in by_pattern.items()
            if len({entry.place for entry in entries}) >= enough
            for entry in proven.intersection(entries)
        }

    def second_findings(self, settled: Settled) -> Iterator[str]:
        """A test alone cannot tell that a short entry covers another finding in another test."""
        listed = KnownFindings(self.listed)
        for entry in sorted(settled.listed.new(self.found)):
            for short in listed.short_entries_for(entry)[:1]:
                yield (
                    f"{entry.place}: {entry.code} {entry.subject} is new. The entry for "
                    f"{short.subject} in {self.name} covers another finding already. "
                    "Fix it, or run pytest --trivet-accept."
                )

    def unused_notices(self, unused: Iterable[Entry]) -> Iterator[tuple[str, str]]:
        for entry in sorted(unused):
            finding = unused_finding(self.name, entry)
            yield f"warning {finding.code} ({finding.message}), tests", entry.place
