"""Records the requests and errors of one tab, separately for each page that it loads."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from playwright.sync_api import CDPSession, Error, Frame, Page, Request, Response

from trivet.browser.listeners import fast_listener
from trivet.browser.network_guard.allowed_origins import ExternalRequest
from trivet.browser.network_guard.guard import Guard
from trivet.browser.page_errors import ErrorResponse, PageError
from trivet.browser.stand_ins import CORS, location_of, waive_integrity
from trivet.dependencies.cdn_urls import PackageFile, is_plain_copy
from trivet.dependencies.npm_cache import NoSuchFile
from trivet.docs.crawl.observation import Observation, StoodIn
from trivet.docs.crawl.stand_ins import SiteStandIns
from trivet.docs.site.server import ServedSite
from trivet.errors import SetupError
from trivet.renderers.mermaid.library import DIAGRAMS
from trivet.support.origins import Origin

_TRACKED_TYPES = ("fetch", "xhr", "script", "stylesheet", "image")
_WITHOUT_EVENTS = ("websocket", "webrtc", "webtransport", "preconnect")
_DRAIN_SECONDS = 5
_DELAY_SECONDS = 1


class NetworkRecorder:
    def __init__(
        self,
        page: Page,
        session: CDPSession,
        guard: Guard,
        served: ServedSite,
        stand_ins: SiteStandIns,
        untimed: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._page, self._session, self._guard = page, session, guard
        self._served, self._stand_ins, self._untimed = served, stand_ins, untimed
        self._own = Origin.of(served.url)
        self._seen, self._taken = Observation(), Observation()
        self._in_flight: set[Request] = set()
        self._requested: set[str] = set()
        """The URL and the address of every request for which the browser sent an event."""
        self._while_leaving: list[tuple[Observation, list[ExternalRequest]]] = []
        self._is_navigating = False
        self._failure: SetupError | None = None
        self._unavailable: dict[str, str] = {}
        self._waived: set[str] = set()
        self.only_required = False
        """Whether to abort the libraries of the checks that the user has not switched on."""
        self.must_reload = False
        """Whether the page waited for a download, or met a substitute that it was not ready for."""
        page.on("framenavigated", self._on_navigated)
        page.on("request", fast_listener(self._on_request))
        page.on("response", fast_listener(self._on_response))
        page.on("requestfailed", lambda request: self._in_flight.discard(request))
        page.on("pageerror", lambda error: self._seen.errors.append(PageError.of(error)))
        # Playwright's own routes would switch the HTTP cache off.
        session.on("Fetch.requestPaused", self._on_paused)
        globs = stand_ins.url_globs()
        if served.published_root:
            globs.append(f"*://{served.published_root.rstrip('/')}*")
        session.send("Fetch.enable", {"patterns": [{"urlPattern": glob} for glob in globs]})

    def begin(self) -> None:
        """Start a navigation. Until the new document commits, events belong to the old one."""
        self._is_navigating, self.must_reload = True, False

    @contextmanager
    def closing(self) -> Iterator[None]:
        """Give the tab's last page the requests that it makes as it is left, as all others have."""
        with suppress(Error):
            self._session.send("Target.getTargetInfo")  # delivers the events that came before
        requested = set(self._requested)
        yield
        self._requested = requested
        self._add_other_connections(self._taken)

    def drain(self) -> bool:
        """Wait for the responses to requests in flight. Return whether there were any."""
        had_any = bool(self._in_flight)
        deadline = time.monotonic() + _DRAIN_SECONDS
        while self._in_flight and time.monotonic() < deadline:
            self._page.wait_for_timeout(2)
        self._in_flight.clear()
        return had_any

    def raise_if_failed(self) -> None:
        if self._failure:
            raise self._failure

    def add_to_previous_page(self, urls: list[str]) -> None:
        """Record the requests that it made as it was left, which this page must not answer for."""
        for url in urls if self._while_leaving else ():
            for attempt in self._guard.if_external(url, "fetch"):
                self._requested.add(attempt.origin.address)
                self._while_leaving[0][1].append(attempt)

    def take(self) -> Observation:
        self.raise_if_failed()
        seen = self._taken = self._seen
        self._seen = Observation()
        for one in [one for one in seen.stood_in if one.request.url in self._unavailable]:
            seen.stood_in.remove(one)
            seen.blocked.append(one.request)
            seen.unavailable[one.request.url] = self._unavailable[one.request.url]
        self._add_other_connections(seen)
        return seen

    def _add_other_connections(self, seen: Observation) -> None:
        """Add the blocked connections that only the network guard sees, such as WebSockets."""
        for owner, attempts in [*self._while_leaving, (seen, self._guard.take())]:
            owner.blocked += filter(self._had_no_event, attempts)
        self._while_leaving.clear()

    def _had_no_event(self, attempt: ExternalRequest) -> bool:
        name = attempt.url if attempt.kind else attempt.origin.address
        return not self._served.local(attempt.url) and (
            attempt.kind in _WITHOUT_EVENTS or name not in self._requested
        )

    def _on_navigated(self, frame: Frame) -> None:
        if self._is_navigating and not frame.parent_frame:
            self._is_navigating = False
            # The proxy may have seen the new page's requests already. Their events will tell.
            self._while_leaving.append((self._taken, self._guard.take()))
            self._seen = Observation()
            self._in_flight.clear()

    def _on_request(self, request: Request) -> None:
        url, kind = request.url, request.resource_type
        if not (origin := Origin.of(url)):
            return
        self._requested |= {url, origin.address}
        if origin != self._own and not self._served.local(url):
            attempt = ExternalRequest(origin, url, kind)
            if not (found := self._lookup(url)):
                self._seen.blocked.append(attempt)
                return
            if found[0] == DIAGRAMS.name:
                self._seen.mermaid_files[url] = found[1]
            else:
                self._seen.stood_in.append(StoodIn(attempt, found[0]))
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

    def _lookup(self, url: str) -> tuple[str, PackageFile] | None:
        found = self._stand_ins.lookup(url)
        is_left_out = found and self.only_required and not self._stand_ins.is_required(found[0])
        return None if is_left_out else found

    def _on_paused(self, event: dict[str, Any]) -> None:
        url, request_id = event["request"]["url"], event["requestId"]
        with suppress(Error):  # the page has closed or navigated
            found = self._lookup(url)
            target = self._stand_in_for(url, *found) if found else self._served.local(url)
            if target and Origin.of(target) != self._own:
                self._redirect(request_id, target)
            else:
                moved = {"url": target} if target and target != url else {}
                self._session.send("Fetch.continueRequest", {"requestId": request_id, **moved})

    def _stand_in_for(self, url: str, purpose: str, wanted: PackageFile) -> str | None:
        """Return the stand-in's local URL, or the one that the CDN would redirect to."""
        started = time.monotonic()
        try:
            with self._untimed():
                copy = self._stand_ins.get(wanted)
        except (NoSuchFile, SetupError) as error:
            if isinstance(error, SetupError) and self._stand_ins.is_required(purpose):
                self._failure = error
            elif isinstance(error, NoSuchFile) and (
                purpose == DIAGRAMS.name or is_plain_copy(wanted)
            ):
                return self._stand_ins.local_url(None)
            self._unavailable[url] = str(error).partition("\n")[0]
            return None
        finally:
            self.must_reload |= time.monotonic() - started > _DELAY_SECONDS
        if not self._stand_ins.is_required(purpose):
            self._stand_ins.has_served_unrequested = True
        if copy.is_substitute and url not in self._waived:
            self._waived.add(url)
            self.must_reload = True
            waive_integrity(self._page.context, url)
        location = location_of(wanted, copy)
        return self._stand_ins.local_url(copy) if location == url else location

    def _redirect(self, request_id: str, url: str) -> None:
        """Redirect to a module's published URL, because its imports are relative to that URL."""
        headers = {"Location": url, **CORS}
        listed = [{"name": name, "value": value} for name, value in headers.items()]
        response = {"requestId": request_id, "responseCode": 302, "responseHeaders": listed}
        self._session.send("Fetch.fulfillRequest", response)
