"""Records the requests and errors of one tab, separately for each page that it loads."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import Any

from playwright.sync_api import CDPSession, Error, Frame, Page, Request, Response

from trivet.browser.network_guard.allowed_origins import ExternalRequest
from trivet.browser.network_guard.guard import Guard
from trivet.browser.page_errors import ErrorResponse, PageError
from trivet.docs.crawl.mermaid_stand_in import MermaidStandIn
from trivet.docs.crawl.observation import Observation
from trivet.docs.site.server import ServedSite
from trivet.errors import SetupError
from trivet.origins import Origin

_TRACKED_TYPES = ("fetch", "xhr", "script", "stylesheet", "image")
_DRAIN_SECONDS = 5
_DELAY_SECONDS = 1


class NetworkRecorder:
    def __init__(
        self,
        page: Page,
        session: CDPSession,
        guard: Guard,
        served: ServedSite,
        stand_in: MermaidStandIn,
        untimed: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._page, self._session, self._guard = page, session, guard
        self._served, self._stand_in, self._untimed = served, stand_in, untimed
        self._own = Origin.of(served.url)
        self._seen, self._taken = Observation(), Observation()
        self._in_flight: set[Request] = set()
        self._requested: set[str] = set()
        self._is_navigating = False
        self._failure: SetupError | None = None
        self.was_delayed = False
        """Whether the page had to wait for Mermaid's download, which distorts its timing."""
        page.on("framenavigated", self._on_navigated)
        page.on("request", self._on_request)
        page.on("response", self._on_response)
        page.on("requestfailed", lambda request: self._in_flight.discard(request))
        page.on("pageerror", lambda error: self._seen.errors.append(PageError.of(error)))
        # Playwright's own routes would switch the HTTP cache off.
        session.on("Fetch.requestPaused", self._on_paused)
        globs = ["https://*mermaid*", "http://*mermaid*"]
        if served.published_root:
            globs.append(f"*://{served.published_root.rstrip('/')}*")
        session.send("Fetch.enable", {"patterns": [{"urlPattern": glob} for glob in globs]})

    def begin(self) -> None:
        """Start a navigation. Until the new document commits, events belong to the old one."""
        self._is_navigating, self.was_delayed = True, False

    def drain(self) -> bool:
        """Wait for the responses to requests in flight. Return whether there were any."""
        had_any = bool(self._in_flight)
        deadline = time.monotonic() + _DRAIN_SECONDS
        while self._in_flight and time.monotonic() < deadline:
            self._page.wait_for_timeout(2)
        self._in_flight.clear()
        return had_any

    def so_far(self) -> Observation:
        if self._failure:
            raise self._failure
        self._add_other_connections(self._seen)
        return self._seen

    def _add_other_connections(self, seen: Observation) -> None:
        """Add the blocked connections that only the network guard sees, such as WebSockets."""
        seen.blocked += [
            attempt
            for attempt in self._guard.take()
            if not self._served.local(attempt.url)
            and (
                attempt.kind in ("websocket", "webrtc", "webtransport", "preconnect")
                or attempt.origin.address not in self._requested
            )
        ]

    def take(self) -> Observation:
        self._taken, self._seen = self.so_far(), Observation()
        return self._taken

    def _on_navigated(self, frame: Frame) -> None:
        if self._is_navigating and not frame.parent_frame:
            self._is_navigating = False
            self._add_other_connections(self._taken)
            self._seen = Observation()
            self._in_flight.clear()

    def _on_request(self, request: Request) -> None:
        url, kind = request.url, request.resource_type
        if not (origin := Origin.of(url)):
            return
        self._requested.add(origin.address)
        if origin != self._own and not self._served.local(url):
            if wanted := self._stand_in.wanted_at(url):
                self._seen.mermaid_files[url] = wanted
            else:
                self._seen.blocked.append(ExternalRequest(origin, url, kind))
                return
        if kind in _TRACKED_TYPES:
            self._in_flight.add(request)

    def _on_response(self, response: Response) -> None:
        request = response.request
        was_in_flight = request in self._in_flight
        self._in_flight.discard(request)
        if response.status == 404 and (
            was_in_flight or request.resource_type not in _TRACKED_TYPES
        ):
            url = self._served.local(request.url) or request.url
            self._seen.missing.add(ErrorResponse(404, url, request.resource_type))

    def _on_paused(self, event: dict[str, Any]) -> None:
        url, request_id = event["request"]["url"], event["requestId"]
        target = self._served.local(url)
        if wanted := self._stand_in.wanted_at(url):
            if wanted.url != url:
                self._redirect(request_id, wanted.url)
                return
            started = time.monotonic()
            try:
                with self._untimed():
                    target = self._stand_in.url_of(wanted)
            except SetupError as failure:
                self._failure = failure
            self.was_delayed |= time.monotonic() - started > _DELAY_SECONDS
        with suppress(Error):  # the page has closed or navigated
            moved = {"url": target} if target and target != url else {}
            self._session.send("Fetch.continueRequest", {"requestId": request_id, **moved})

    def _redirect(self, request_id: str, url: str) -> None:
        """Redirect to a module's published URL, because its imports are relative to that URL."""
        headers = {"Location": url, "Access-Control-Allow-Origin": "*"}
        listed = [{"name": name, "value": value} for name, value in headers.items()]
        response = {"requestId": request_id, "responseCode": 302, "responseHeaders": listed}
        with suppress(Error):
            self._session.send("Fetch.fulfillRequest", response)
