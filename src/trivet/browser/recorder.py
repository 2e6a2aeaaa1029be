"""Turns the events of one browser context into a `Recording`, and tracks its open requests."""

import inspect
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self, TypeVar
from urllib.parse import unquote, urlsplit

from playwright.sync_api import BrowserContext, Error, Frame, Page, Request, Response, Worker

from trivet.browser.fault_events import FaultEvents
from trivet.browser.guard.guard import Guard
from trivet.browser.recording import Recording, Requested
from trivet.browser.script_faults import url_of

Event = TypeVar("Event")
_ONE_ARGUMENT = inspect.signature(lambda event: None)
_ENDLESS = ("eventsource", "media", "websocket")
_MAY_CHANGE_DATA = ("document", "fetch", "xhr", "ping", "image")
_OPEN_TO_WORKERS = ("fetch", "xhr", "script", "other")
_SETTLE_SECONDS = 1
_ASKING_SECONDS = 2


class Endpoint(NamedTuple):
    method: str
    path: str

    @classmethod
    def of(cls, request: Request) -> Self:
        return cls(request.method, unquote(urlsplit(request.url).path))


@dataclass
class _Progress:
    frame: Frame | None = None
    """A service worker's request has none, and a popup's has none yet."""
    is_answered: bool = False
    was_waited_out: bool = False
    may_have_ended: bool = False
    """No event ends the requests of a worker that has closed, and they look like its page's."""


class Recorder:
    def __init__(
        self, context: BrowserContext, guard: Guard | None = None, *, is_judged: bool = True
    ) -> None:
        self.context, self._guard = context, guard
        self.is_closed = False
        self.on_request: list[Callable[[Request], None]] = []
        self.on_response: list[Callable[[Response], None]] = []
        self.abandoned: set[Endpoint] = set()
        """The browser gave these up, and so cannot tell when the server has finished."""
        self.faults = FaultEvents(context, guard)
        self._is_judged = is_judged
        self._requested: list[Requested] = []
        self._begun: dict[Request, str] = {}
        """The page that asked for each."""
        self._open: dict[Request, _Progress] = {}
        self._replacing_document: set[Frame | None] = set()
        context.on("request", _fast(self._on_request))
        context.on("response", _fast(self._on_response))
        context.on("requestfinished", _fast(self._on_finished))
        context.on("requestfailed", self._on_failure)
        context.on("page", self._on_page)
        context.on("close", self._on_close)
        if is_judged:
            context.on("weberror", _fast(self.faults.on_error))
            context.on("console", _fast(self.faults.on_console))
            self.faults.begin()
        for page in context.pages:
            self._on_page(page)
        _RECORDERS[context] = self

    def take(self) -> Recording:
        """Return what has happened since the last call."""
        recording = Recording(requested=self._requested)
        self._requested = []
        self.faults.take_into(recording)
        if self._guard:
            recording.blocked = self._guard.take()
        return recording

    def settle(self) -> None:
        """Wait for what is still being asked of the browser. A healthy page has nothing."""
        self.faults.settle(partial(self._wait_while, seconds=_ASKING_SECONDS))

    def forget_open_requests(self) -> None:
        """Leave the responses to every request so far out of the recordings to come."""
        self._begun.clear()
        self._open.clear()

    def unfinished(self, page: Page | None = None) -> list[Request]:
        """Return the requests of one page, or of the whole context, that are still loading."""
        requests = (request for request in self._of(page) if not self._open[request].may_have_ended)
        return [request for request in requests if request.resource_type not in _ENDLESS]

    def unanswered(self, page: Page | None = None) -> list[Request]:
        """Return those that may change a server's data, and whose response has not begun."""
        return [
            request for request in self.unfinished(page) if self._may_still_change_data(request)
        ]

    def wait_for_responses(self, is_wanted: Callable[[Request], bool], seconds: float) -> bool:
        """Wait until these requests are answered or have failed. Return whether there were any."""

        def waiting() -> list[_Progress]:
            wanted = (self._open[request] for request in self._of(None) if is_wanted(request))
            return [one for one in wanted if not one.is_answered and not one.was_waited_out]

        had_any = bool(waiting())
        self._wait_while(waiting, seconds)
        for progress in waiting():
            progress.was_waited_out = True
        return had_any

    def wait_for_other_origins(self) -> None:
        """Wait for each request to another origin to reach the guard, or the test's own route."""
        if self._guard:
            self.wait_for_responses(self._guard.would_stop, _SETTLE_SECONDS)

    def _wait_while(self, is_waiting: Callable[[], object], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while is_waiting() and self.context.pages and time.monotonic() < deadline:
            # Playwright delivers events only during one of its calls.
            with suppress(Error):
                self.context.pages[0].wait_for_timeout(2)

    def _of(self, page: Page | None) -> list[Request]:
        requests = []
        for request, progress in list(self._open.items()):
            frame = progress.frame
            if frame and (frame.is_detached() or frame.page.is_closed()):
                self._end(request)
            elif not page or (frame and frame.page == page):
                requests.append(request)
        return requests

    def _may_still_change_data(self, request: Request) -> bool:
        return not self._open[request].is_answered and request.resource_type in _MAY_CHANGE_DATA

    def _on_request(self, request: Request) -> None:
        for listener in self.on_request:
            listener(request)
        if self._guard:
            self._guard.note_request(request)
        progress = _Progress()
        with suppress(Error):
            progress.frame = request.frame
        self._begun[request] = _page_that_asked(request, progress.frame)
        self._requested.append(Requested(request.url, request.resource_type))
        if request.url.startswith("http"):
            self._open[request] = progress

    def _on_response(self, response: Response) -> None:
        for listener in self.on_response:
            listener(response)
        request = response.request
        if self._guard:
            self._guard.note_response(request)
        progress = self._open.get(request)
        if progress:
            progress.is_answered = True
            if request.is_navigation_request():
                self._replacing_document.add(progress.frame)
        if self._is_judged and request in self._begun:
            self.faults.on_response(response, self._begun[request])

    def _on_finished(self, request: Request) -> None:
        self._begun.pop(request, None)
        self.faults.on_finished(request)
        self._end(request)

    def _on_failure(self, request: Request) -> None:
        if self._guard:
            self._guard.note_failure(request)
        if self._is_judged and request in self._begun:
            self.faults.on_failure(request, self._begun[request])
        self._on_finished(request)

    def _on_page(self, page: Page) -> None:
        def on_worker_closed(_: Worker) -> None:
            for request in self._of(page):
                if request.resource_type in _OPEN_TO_WORKERS:
                    self._open[request].may_have_ended = True
                    self._abandon(request)

        if self._is_judged:
            page.on("websocket", lambda socket: self.faults.on_socket(page, socket))
            page.on("download", self.faults.on_download)
            page.on("crash", self.faults.on_crash)
            page.on("worker", lambda _: self.faults.on_worker(page))
        page.on("framenavigated", self._on_navigated)
        page.on("worker", lambda worker: worker.on("close", on_worker_closed))

    def _on_navigated(self, frame: Frame) -> None:
        """No event ends the requests of a replaced document. `pushState` replaces none."""
        if frame in self._replacing_document or not frame.url.startswith("http"):
            self._replacing_document.discard(frame)
            if not frame.parent_frame:
                self.faults.on_new_document(frame.page)
            for request, progress in list(self._open.items()):
                if progress.frame == frame:
                    self._end(request)

    def _on_close(self, _: BrowserContext) -> None:
        self.is_closed = True
        del _RECORDERS[self.context]
        for request in list(self._open):
            self._end(request)
        self.faults.on_close()

    def _end(self, request: Request) -> None:
        if request in self._open:
            self._abandon(request)
            del self._open[request]

    def _abandon(self, request: Request) -> None:
        if self._may_still_change_data(request):
            self.abandoned.add(Endpoint.of(request))


_RECORDERS: dict[BrowserContext, Recorder] = {}


def recorder_of(context: BrowserContext) -> Recorder:
    """Return the context's recorder. One that Trivet did not open is recorded from now on."""
    return _RECORDERS.get(context) or Recorder(context, is_judged=False)


def _page_that_asked(request: Request, frame: Frame | None) -> str:
    if request.is_navigation_request() and not (frame and frame.parent_frame):
        return request.headers.get("referer", "")  # a test's own `goto` has none
    return url_of(frame.page) if frame else ""


def _fast(handler: Callable[[Event], object]) -> Callable[[Event], None]:
    """Playwright works out a listener's signature for each event, unless the listener states it."""

    def listener(event: Event) -> None:
        handler(event)

    vars(listener)["__signature__"] = _ONE_ARGUMENT
    return listener
