"""Known findings: those that a project already had, which are reported and fail nothing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextvars import ContextVar
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from trivet.findings.codes import Code
from trivet.findings.finding import Finding
from trivet.findings.subjects import is_short, on_any_page, short_form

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

    def includes(self, place: str) -> bool:
        return place == self.place or (self.is_pattern and place.startswith(self.place[:-1]))

    def moved_to(self, place: str) -> "Entry":
        subject = on_any_page(self.subject) if place.endswith("*") else self.subject
        return Entry(self.code, subject, self.kind, place)

    @property
    def short_form(self) -> tuple[str, str, Kind]:
        is_scan = self.kind == "pages"
        return self.code, short_form(self.code, self.subject, is_scan=is_scan), self.kind


class Changes(NamedTuple):
    added: Collection[Entry] = ()
    removed: Collection[Entry] = ()
    replaced: Mapping[Entry, Entry] = {}
    """Entries that give way to another, which takes over their comments."""


class KnownFindings:
    def __init__(self, entries: Iterable[Entry] = (), intermittent: Iterable[Entry] = ()) -> None:
        self.entries = frozenset(entries)
        flaky = (entry for entry in self.entries if entry.code == Code.FLAKY_TEST)
        self.intermittent = self.entries.intersection(intermittent).union(flaky)
        """The entries that need not occur in every run."""
        self._patterns: dict[tuple[str, str, Kind], list[Entry]] = {}
        for entry in self.entries:
            patterns = self._patterns.setdefault(entry[:3], [])
            if entry.is_pattern:
                patterns.append(entry)
        self._short: dict[tuple[str, str, Kind], list[Entry]] | None = None

    def covering(self, found: Entry) -> list[Entry]:
        """Return the entries that make `found` a known finding."""
        subjects = {found[:3], found.moved_to("*")[:3]}
        patterns = (entry for key in subjects for entry in self._patterns.get(key, ()))
        matching = [entry for entry in patterns if entry.includes(found.place)]
        if found in self.entries:
            matching.append(found)
        return matching

    def completed_by(self, found: Iterable[Entry]) -> dict[Entry, Entry]:
        """Return what each entry with a short subject stands for: the first finding to fit it."""
        whole: dict[Entry, Entry] = {}
        taken = set()
        for one in found:
            fitting = [] if self.covering(one) else self.short_entries_for(one)
            if any(one.moved_to(entry.place) in taken for entry in fitting):
                continue
            for entry in fitting:
                if entry not in whole:
                    whole[entry] = one.moved_to(entry.place)
                    taken.add(whole[entry])
                    break
        return whole

    def short_entries_for(self, found: Entry) -> list[Entry]:
        """A short subject, such as a path with no method, may fit several findings."""
        if self._short is None:
            self._short = defaultdict(list)
            for entry in sorted(self.entries, key=lambda entry: (entry.is_pattern, entry)):
                if is_short(entry.code, entry.subject):
                    self._short[entry.short_form].append(entry)
        if not self._short:
            return []
        fitting = self._short.get(found.short_form, ())
        return [entry for entry in fitting if entry.includes(found.place)]

    def lists_elsewhere(self, found: Entry) -> bool:
        return found[:3] in self._patterns

    def new(self, found: Iterable[Entry]) -> set[Entry]:
        return {entry for entry in found if not self.covering(entry)}

    def after(self, changes: Changes) -> "KnownFindings":
        """A finding that is intermittent in one place is taken to be so in a new one."""
        added, removed, replaced = changes
        occasional = {entry[:2] for entry in self.intermittent}
        intermittent = [replaced.get(entry, entry) for entry in self.intermittent]
        intermittent += [entry for entry in added if entry[:2] in occasional]
        kept = (replaced.get(entry, entry) for entry in self.entries.difference(removed))
        return KnownFindings([*kept, *added], intermittent)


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
    site_wide: Mapping[Entry, Entry] | None = None,
) -> Settled:
    """Compare a file with what a scan, a pytest run or its joined shards found.

    `accept` gives the file to update, and says which entries may be added to it or removed.
    `site_wide` gives findings for which it should write a pattern instead.
    """
    times = Counter(one.moved_to("*") for one in found)
    whole = listed.completed_by(sorted(found, key=lambda one: -times[one.moved_to("*")]))
    listed = listed.after(Changes(replaced=whole))
    used = {entry for one in found for entry in listed.covering(one)}
    unused = set(filter(was_checked, listed.entries - used))
    if not accept:
        return Settled(listed, unused)
    from trivet.findings.known_file import update_known  # imports a YAML library, which is slow

    file, may_change = accept
    added, removed = set(filter(may_change, listed.new(found))), set(filter(may_change, unused))
    wider = dict(site_wide or {})
    added = {wider.get(entry, entry) for entry in added}
    replaced = {short: wider.get(one, one) for short, one in whole.items() if may_change(short)}
    update_known(file, added, removed, wider | replaced)
    return Settled(listed.after(Changes(added, removed, wider)), unused - removed)


def with_included(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Follow each finding with the errors that it includes, which have entries of their own."""
    for finding in findings:
        yield finding
        for error in finding.includes:
            yield error.model_copy(update={"pages": finding.pages, "includes": ()})


def without_repeats(unfolded: Iterable[Finding]) -> Iterator[Finding]:
    """Undo `with_included`, except after a known finding, which must not hide a new error."""
    rest = iter(unfolded)
    for finding in rest:
        yield finding
        included = list(islice(rest, len(finding.includes)))
        if finding.severity == "known":
            yield from included


def unused_finding(file_name: str, entry: Entry) -> Finding:
    message = f"{file_name} lists {entry.code} for {entry.subject}, which no longer occurs"
    return Finding(code=Code.KNOWN_FINDING_UNUSED, pages=(entry.place,), message=message)


class Filter(Protocol):
    def __call__(self, findings: list[Finding], *, shared: bool = False) -> list[Finding]:
        """Return the findings that are not known. `shared` ones come from a wider fixture."""


def keep_all(findings: list[Finding], *, shared: bool = False) -> list[Finding]:
    return findings


WITHOUT_KNOWN: ContextVar[Filter] = ContextVar("WITHOUT_KNOWN", default=keep_all)
"""The running test's filter. Checks find it here, since a test calls them with only a page."""
