"""Divides what one tab's recorder sees among the pages that the tab loads in turn."""

import time
from collections import Counter
from dataclasses import replace
from typing import Any, TypeVar

from playwright.sync_api import CDPSession, Frame, Page, Request

from trivet.browser.guard.policy import ExternalRequest
from trivet.browser.recording import ErrorResponse, FailedLoad, Recording
from trivet.browser.watched_context import WatchedContext
from trivet.docs.crawl.observation import Observation, StoodIn
from trivet.docs.crawl.stand_ins import SiteStandIns
from trivet.docs.crawl.workers import Workers
from trivet.docs.site.server import ServedSite
from trivet.renderers.registry import DIAGRAMS
from trivet.support.origins import Origin

Load = TypeVar("Load", ErrorResponse, FailedLoad)
_HANDLED_TYPES = ("fetch", "xhr", "script")
_AWAITED_TYPES = (*_HANDLED_TYPES, "stylesheet", "image", "font", "document", "ping")
_NEVER_LONG_POLLS = ("script", "stylesheet", "font", "document")
_FILES = (*_NEVER_LONG_POLLS, "image")
_WITHOUT_EVENTS = ("websocket", "webrtc", "webtransport", "preconnect")
_DRAIN_SECONDS = 5
_MAX_REPEATS = 20
# These outlive the page that started them, and not all of their requests are reported.
_SHARED = ("shared_worker", "service_worker")


class PageLoads:
    def __init__(
        self,
        watched: WatchedContext,
        page: Page,
        served: ServedSite,
        stand_ins: SiteStandIns,
        workers: Workers,
    ) -> None:
        assert watched.guard
        self._watched, self._recorder, self._guard = watched, watched.recorder, watched.guard
        self._page, self._served, self._stand_ins = page, served, stand_ins
        self._workers = workers
        self._latest = Observation()
        self._requested: set[str] = set()
        """The URL and the address of every request for which the browser sent an event."""
        self._while_leaving: list[tuple[Observation, list[ExternalRequest]]] = []
        self._is_navigating = False
        self._too_slow: set[str] = set()
        """The URLs of allowed origins that used up a page's wait, as a long poll does."""
        self.overdue: set[str] = set()
        """The files that the page needs, and that the last wait was too short for."""
        self._waits: Counter[str] = Counter()
        """How often this page was kept waiting by each URL. One that polls never stops."""
        page.on("framenavigated", self._on_navigated)

    def begin(self) -> None:
        """Start a navigation. Until the new document commits, events belong to the old one."""
        self._is_navigating = True
        self._waits.clear()

    def drain(self) -> bool:
        """Wait for requests in flight to fail or arrive whole. Return whether there were any."""
        awaited = set(self._loading())
        deadline = time.monotonic() + _DRAIN_SECONDS
        # This includes the requests that a closed worker may have left behind.
        had_any = self._recorder.wait_for_responses(self._is_awaited, _DRAIN_SECONDS)
        while awaited.intersection(self._loading()) and time.monotonic() < deadline:
            self._page.wait_for_timeout(2)  # Playwright delivers events only during a call
        self._waits.update({_without_query(request) for request in awaited})
        self.overdue = set()
        for request in awaited.intersection(self._loading()):
            if self._must_end(request):
                self.overdue.add(request.url)
                del self._waits[_without_query(request)]
            else:
                self._too_slow.add(_without_query(request))
        return had_any or bool(awaited)

    def _loading(self) -> list[Request]:
        """The browser may never finish a body that the page does not read, unless it can be cached.

        So the page itself tracks the bodies that it fetches from other servers.
        """
        unanswered = self._recorder.unanswered()
        return [
            request
            for request in filter(self._is_awaited, self._recorder.unfinished())
            if request.resource_type != "fetch" or request in unanswered or self._is_served(request)
        ]

    def _is_awaited(self, request: Request) -> bool:
        url = _without_query(request)
        if (url in self._too_slow and not self._must_end(request)) or self._waits[
            url
        ] >= _MAX_REPEATS:
            return False
        if request.url in self._workers.scripts:  # no event ends it if the worker is terminated
            return False
        if self._is_served(request) or not self._guard.would_stop(request):
            return request.resource_type in _AWAITED_TYPES
        return request.resource_type in _HANDLED_TYPES

    def _must_end(self, request: Request) -> bool:
        """Data from another server may be a long poll. A nested worker may have been terminated."""
        if request.resource_type == "script" and "user-agent" not in request.headers:
            return False  # only the request that starts a worker lacks this header
        return self._is_served(request) or request.resource_type in _NEVER_LONG_POLLS

    def _is_served(self, request: Request) -> bool:
        return bool(self._served.local(request.url) or self._stand_ins.lookup(request.url))

    def add_to_previous_page(self, urls: list[str]) -> None:
        """Record the requests that it made as it was left, which this page must not answer for."""
        if not self._while_leaving:
            return
        for url in urls:
            for attempt in self._guard.if_external(url, "fetch"):
                self._requested.add(attempt.origin.address)
                self._while_leaving[0][1].append(attempt)

    def take(self, unavailable: dict[str, str]) -> Observation:
        """Return what happened on this page. `unavailable` has the stand-ins that were aborted."""
        self._recorder.settle()
        recording = self._take()
        seen = self._latest = Observation(
            errors=recording.errors,
            logged=recording.logged,
            error_responses=list(map(self._with_local_url, recording.error_responses)),
            failed_loads=list(map(self._with_local_url, recording.failed_loads)),
            violations=recording.violations,
            crashes=recording.crashes,
        )
        files = (one for one in self._recorder.unfinished() if one.resource_type in _FILES)
        still_open = map(_without_query, (*self._recorder.unanswered(), *files))
        seen.unfinished = sorted(self._too_slow.intersection(still_open))
        for url, resource_type in recording.requested:
            origin = Origin.of(url)
            if origin and not self._served.local(url):
                self._add_external(seen, ExternalRequest(origin, url, resource_type), unavailable)
        self._add_other_connections(seen, recording.blocked)
        return seen

    def close(self) -> None:
        """Give the tab's last page the requests that it makes as it is left, as all others have."""
        blocked = self._take().blocked
        try:
            self._watched.close()
        finally:
            self._add_other_connections(self._latest, blocked + self._recorder.take().blocked)

    def _with_local_url(self, load: Load) -> Load:
        return replace(load, url=self._served.local(load.url) or load.url)

    def _take(self) -> Recording:
        recording = self._recorder.take()
        for url, _ in recording.requested:
            origin = Origin.of(url)
            if origin:
                self._requested |= {url, origin.address}
        return recording

    def _add_external(
        self, seen: Observation, request: ExternalRequest, unavailable: dict[str, str]
    ) -> None:
        found = self._stand_ins.lookup(request.url)
        if not found:
            seen.blocked += self._guard.if_external(request.url, request.kind)
        elif found[0] == DIAGRAMS.name:
            seen.mermaid_files[request.url] = found[1]
        elif request.url in unavailable:
            seen.blocked += self._guard.if_external(request.url, request.kind)
            seen.unavailable[request.url] = unavailable[request.url]
        else:
            seen.stood_in.append(StoodIn(request, found[0]))

    def _add_other_connections(self, seen: Observation, blocked: list[ExternalRequest]) -> None:
        """Add the blocked connections that only the network guard sees, such as WebSockets."""
        for owner, attempts in [*self._while_leaving, (seen, blocked)]:
            owner.blocked += filter(self._had_no_event, attempts)
        self._while_leaving.clear()

    def _had_no_event(self, attempt: ExternalRequest) -> bool:
        if self._served.local(attempt.url):
            return False
        name = attempt.url if attempt.kind else attempt.origin.address
        return attempt.kind in _WITHOUT_EVENTS or name not in self._requested

    def _on_navigated(self, frame: Frame) -> None:
        if self._is_navigating and not frame.parent_frame:
            self._is_navigating = False
            # The proxy may have seen the new page's requests already. Their events will tell.
            self._while_leaving.append((self._latest, self._take().blocked))
            self._recorder.forget_open_requests()


def _without_query(request: Request) -> str:
    return request.url.partition("?")[0]


class Dependencies:
    """Every URL that a page asks for, which the cache needs and the server may never hear of."""

    def __init__(
        self, watched: WatchedContext, page: Page, session: CDPSession, context_id: str
    ) -> None:
        self._context_id = context_id
        self._urls: set[str] = set()
        self._workers: set[str] = set()
        self._is_complete = True
        watched.recorder.on_request.append(lambda request: self._urls.add(request.url))
        page.on("websocket", lambda socket: self._urls.add(socket.url))
        session.on("Target.targetCreated", self._on_worker)
        session.on("Target.targetDestroyed", lambda event: self._workers.discard(event["targetId"]))
        kinds = [{"type": kind} for kind in _SHARED]
        session.send("Target.setDiscoverTargets", {"discover": True, "filter": kinds})

    def begin(self) -> None:
        self._urls, self._is_complete = set(), not self._workers

    def urls(self) -> frozenset[str] | None:
        """Return the URLs requested since `begin`, or None if some may have gone unseen."""
        return frozenset(self._urls) if self._is_complete else None

    def _on_worker(self, event: dict[str, Any]) -> None:
        target = event["targetInfo"]
        # The browser lists a worker of a closed context for as long as it is being watched.
        if target.get("browserContextId") == self._context_id:
            self._workers.add(target["targetId"])
            self._is_complete = False
