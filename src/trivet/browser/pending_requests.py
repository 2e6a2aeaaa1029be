"""Tracks the requests that a context has made and that have not yet finished."""

from contextlib import suppress
from typing import NamedTuple, Self
from urllib.parse import unquote, urlsplit

from playwright.sync_api import BrowserContext, Error, Frame, Page, Request, Response, Worker

from trivet.browser.listeners import fast_listener

_ENDLESS = ("eventsource", "media", "websocket")
_MAY_CHANGE_DATA = ("document", "fetch", "xhr", "ping", "image")
_OPEN_TO_WORKERS = ("fetch", "xhr", "script", "other")


class Endpoint(NamedTuple):
    method: str
    path: str

    @classmethod
    def of(cls, request: Request) -> Self:
        return cls(request.method, unquote(urlsplit(request.url).path))


class PendingRequests:
    def __init__(self, context: BrowserContext) -> None:
        self.context = context
        self.abandoned: set[Endpoint] = set()
        """The browser gave these up, and so cannot tell when the server has finished."""
        self._frames: dict[Request, Frame | None] = {}
        self._unanswered: set[Request] = set()
        self._replacing_document: set[Frame | None] = set()
        context.on("request", fast_listener(self._on_request))
        context.on("response", fast_listener(self._on_response))
        context.on("requestfinished", fast_listener(self._end))
        context.on("requestfailed", self._end)
        context.on("page", self._on_page)
        context.on("close", self._on_close)

    def unfinished(self, page: Page | None = None) -> list[Request]:
        """Return the requests of one page, or of the whole context, that are still loading."""
        for request, frame in list(self._frames.items()):
            if frame and (frame.is_detached() or frame.page.is_closed()):
                self._end(request)
        frames = self._frames.items()
        return [request for request, frame in frames if not page or (frame and frame.page == page)]

    def unanswered(self, page: Page | None = None) -> list[Request]:
        """Return those that may change a server's data, and whose response has not begun."""
        return [request for request in self.unfinished(page) if request in self._unanswered]

    def _on_page(self, page: Page) -> None:
        def on_worker_closed(_: Worker) -> None:
            # No event ends a worker's requests, and Playwright gives them as the page's.
            for request in self.unfinished(page):
                if request.resource_type in _OPEN_TO_WORKERS:
                    self._end(request)

        page.on("framenavigated", self._on_navigated)
        page.on("worker", lambda worker: worker.on("close", on_worker_closed))

    def _on_request(self, request: Request) -> None:
        if request.resource_type in _ENDLESS or not request.url.startswith("http"):
            return
        if request.resource_type in _MAY_CHANGE_DATA:
            self._unanswered.add(request)
        self._frames[request] = None
        with suppress(Error):  # a service worker has no frame, and a popup has none yet
            self._frames[request] = request.frame

    def _on_response(self, response: Response) -> None:
        self._unanswered.discard(response.request)
        if response.request.is_navigation_request():
            self._replacing_document.add(self._frames.get(response.request))

    def _on_navigated(self, frame: Frame) -> None:
        """No event ends the requests of a replaced document. `pushState` replaces none."""
        if frame in self._replacing_document or not frame.url.startswith("http"):
            self._replacing_document.discard(frame)
            for request, own in list(self._frames.items()):
                if own == frame:
                    self._end(request)

    def _on_close(self, _: BrowserContext) -> None:
        del _WATCHED[self.context]
        for request in list(self._frames):
            self._end(request)

    def _end(self, request: Request) -> None:
        self._frames.pop(request, None)
        if request in self._unanswered:
            self._unanswered.remove(request)
            self.abandoned.add(Endpoint.of(request))


_WATCHED: dict[BrowserContext, PendingRequests] = {}


def watch_requests(context: BrowserContext) -> PendingRequests:
    """Start to track a context's requests, unless that has been done."""
    if context not in _WATCHED:
        _WATCHED[context] = PendingRequests(context)
    return _WATCHED[context]
