"""Hands pages to the lanes, unless a stored observation of them still holds."""

import json
import sys
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from typing import Literal, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel

from trivet.docs.cache.responses import Ports, Responses, digest, file_states, navigation_of
from trivet.docs.cache.store import Contents, Entry, Store, Unusable
from trivet.docs.crawl.lanes import Lanes, Unresponsive
from trivet.docs.crawl.observation import Observation
from trivet.docs.crawl.tab import Tab, search_workers
from trivet.docs.site.pages import SitePage
from trivet.docs.site.server import ServedSite
from trivet.redaction.masking import Secrets

Purpose = Literal["check", "anchors", "click", "search", "places"]
Seen = TypeVar("Seen", bound=Observation | None)
Task = Callable[[Tab, SitePage], Seen]
Outcomes = Iterator[tuple[SitePage, Seen | Observation | Unresponsive]]
Given = Callable[[SitePage], object]
"""Returns, as JSON data, whatever else a task's outcome for the page depends on."""
_MANY_PAGES = 10
# A page can break with the date alone.
_MAX_AGE_SECONDS = 7 * 24 * 3600
_EXPIRED = "their stored results are more than a week old"
_OWN_HTML = "their own HTML changed"
_NAVIGATION = "the navigation that each of them shows changed"


class _Stored(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    seen: Observation


@dataclass(frozen=True)
class _Visit:
    purpose: Purpose
    page: SitePage
    inputs: str
    seen: Observation
    urls: frozenset[str]


@dataclass
class Visits:
    """Loads every page. This is a scan without a cache."""

    lanes: Lanes
    reused: set[SitePage] = field(default_factory=set, init=False)
    """The pages that were checked from a stored observation."""

    def each(
        self,
        purpose: Purpose,
        task: Task[Seen],
        pages: Sequence[SitePage],
        given: Given | None = None,
    ) -> Outcomes[Seen]:
        return self.lanes.each(task, pages)

    def save(self, site: Collection[SitePage]) -> None:
        pass


@dataclass
class CachedVisits(Visits):
    store: Store
    served: ServedSite
    responses: Responses
    ports: Ports
    secrets: Secrets
    notify: Callable[[str], None]

    def __post_init__(self) -> None:
        self._files = file_states(self.served.site.root, without=self.store.folder)
        self._workers = search_workers(self.served)
        self._visits: list[_Visit] = []
        self._causes: Counter[str] = Counter()
        self._block = cache(self._read_block)
        try:
            self._stored = self.store.read()
        except Unusable as reason:
            self._stored = Contents()
            self.notify(f"The cache in {self.store.folder} {reason}, so every page is loaded.")

    def each(
        self,
        purpose: Purpose,
        task: Task[Seen],
        pages: Sequence[SitePage],
        given: Given | None = None,
    ) -> Outcomes[Seen]:
        def recorded(tab: Tab, page: SitePage) -> Seen:
            tab.dependencies.begin()
            seen = task(tab, page)
            urls = tab.dependencies.urls()
            # A page that hung, or a click that reloaded, may have met only a busy machine.
            if not isinstance(seen, Observation) or seen.failure or seen.unfinished:
                return seen
            if urls is not None:
                urls |= {page.url(self.served.url)}
                self._visits.append(_Visit(purpose, page, changed[page], seen, urls))
            return seen

        changed: dict[SitePage, str] = {}
        stored: list[tuple[SitePage, Observation]] = []
        for page in pages:
            everything = [page.written.fences, self._workers, given and given(page)]
            inputs = digest(self.ports.removed(json.dumps(everything).encode()))
            seen = self._stored_observation(purpose, page, inputs)
            if seen:
                if purpose == "check":
                    self.reused.add(page)
                stored.append((page, seen))
            else:
                changed[page] = inputs
        if purpose == "check" and len(changed) >= len(pages) / 2:
            self._explain_reloads()
        return chain(stored, self.lanes.each(recorded, list(changed)))

    def save(self, site: Collection[SitePage]) -> None:
        """Call this after the tabs have closed, since a page can make requests as it is left."""
        self._stored = Contents()
        fresh = self._fresh_contents()
        # What the browser loaded must be what was fingerprinted.
        written = self._files ^ file_states(self.served.site.root, without=self.store.folder)
        if written:
            self.notify(f"The cache was not updated: {min(written)[0]} changed during the scan.")
            return
        paths = {page.path for page in site}

        def merge(contents: Contents) -> None:
            contents.blocks |= fresh.blocks
            secret = {name for name, text in contents.blocks.items() if self._is_secret(text)}
            contents.entries = {
                key: entry
                for key, entry in (contents.entries | fresh.entries).items()
                if entry.page in paths
                and secret.isdisjoint((*entry.links, *entry.anchors))
                and not self._is_secret(entry.page, entry.seen, *entry.responses)
            }

        try:
            self.store.update(merge)
        except OSError as error:
            self.notify(f"The cache in {self.store.folder} was not updated: {error.strerror}.")

    def _is_secret(self, *texts: str) -> bool:
        return bool(self.secrets.values) and any(map(self.secrets.appear_in, texts))

    def _stored_observation(
        self, purpose: Purpose, page: SitePage, inputs: str
    ) -> Observation | None:
        entry = self._stored.entries.get(f"{purpose} {page.path}")
        if not entry or entry.inputs != inputs:
            return None
        cause = self._why_outdated(entry, page)
        if cause:
            self._causes[cause] += 1
            return None
        try:
            seen = _Stored.model_validate_json(self.ports.restored(entry.seen.encode())).seen
            seen.links = tuple(map(self._block, entry.links))
            seen.anchors = tuple(map(self._block, entry.anchors))
        except (ValueError, KeyError):
            return None
        if seen.may_draw_more and len(seen.diagrams) < page.declared_diagrams:
            return None
        return seen

    def _why_outdated(self, entry: Entry, page: SitePage) -> str:
        if not 0 <= time.time() - entry.time < _MAX_AGE_SECONDS:
            return _EXPIRED
        name = self.responses.first_changed(entry.responses)
        if not name:
            return ""
        if name != urlsplit(page.url(self.served.url)).path:
            return f"{name} changed"
        return _OWN_HTML if entry.navigation == navigation_of(page.file) else _NAVIGATION

    def _read_block(self, name: str) -> str:
        block = json.loads(self.ports.restored(self._stored.blocks[name].encode()))
        return sys.intern(str(block))

    def _explain_reloads(self) -> None:
        """A date or a hash that the build stamps on every page would otherwise go unnoticed."""
        for cause, count in self._causes.most_common(1):
            # An edit to a small site's pages or scripts is no surprise.
            if count >= _MANY_PAGES or (count > 1 and cause in (_EXPIRED, _NAVIGATION)):
                self.notify(f"{count:,} pages are loaded again, because {cause}.")

    def _fresh_contents(self) -> Contents:
        fresh = Contents()

        @cache
        def name_of(block: str) -> str:
            text = self.ports.removed(json.dumps(block, ensure_ascii=False).encode())
            name = digest(text)
            fresh.blocks[name] = text.decode()
            return name

        for visit in self._visits:
            seen, is_click = visit.seen, visit.purpose == "click"
            found = self.responses.fingerprints(visit.urls, follows_links=is_click)
            if not found:
                continue
            try:
                text = _Stored(seen=replace(seen, links=(), anchors=())).model_dump_json()
            except ValueError:  # half an emoji, which JavaScript can make and JSON cannot hold
                continue
            fresh.entries[f"{visit.purpose} {visit.page.path}"] = Entry(
                page=visit.page.path,
                time=time.time(),
                navigation=navigation_of(visit.page.file),
                inputs=visit.inputs,
                responses=found,
                seen=self.ports.removed(text.encode()).decode(),
                links=tuple(map(name_of, seen.links)),
                anchors=tuple(map(name_of, seen.anchors)),
            )
        return fresh
