"""Tracks the requests of a browser context that a server may still be working on."""

import re
from contextlib import suppress
from typing import NamedTuple, Self
from urllib.parse import unquote, urlsplit

from playwright.sync_api import BrowserContext, Error, Frame, Page, Request, Response, Worker

# The other types are static files, or streams such as `eventsource`.
_MAY_CHANGE_DATA = ("document", "fetch", "xhr", "ping", "image")


class Endpoint(NamedTuple):
    method: str
    path: str

    @classmethod
    def of(cls, request: Request) -> Self:
        return cls(request.method, unquote(urlsplit(request.url).path))

    def without_ids(self) -> Self:
        """Return the same for `/rooms/17/poll` as for `/rooms/18/poll`, but keep a `/v2`."""
        return type(self)(self.method, re.sub(r"/(?!v\d+/)[^/]*\d[^/]*", "/*", self.path))


class UnansweredRequests:
    """A request is answered once its response begins, even if that is an endless stream."""

    def __init__(self, context: BrowserContext) -> None:
        self.context = context
        self.abandoned: set[Endpoint] = set()
        """The browser gave these up, and so cannot tell when the server has finished."""
        self._frames: dict[Request, Frame | None] = {}
        self._replacing_document: set[Frame | None] = set()
        context.on("request", self._on_request)
        context.on("response", self._on_response)
        context.on("requestfailed", self._abandon)
        context.on("page", self._on_page)
        context.on("close", lambda _: self._abandon(*self._frames))

    def requests(self, page: Page | None = None) -> list[Request]:
        for request, frame in list(self._frames.items()):
            if frame and (frame.is_detached() or frame.page.is_closed()):
                self._abandon(request)
        frames = self._frames.items()
        return [request for request, frame in frames if not page or (frame and frame.page == page)]

    def receive_events(self) -> None:
        """Playwright delivers events only during a call. The trace viewer hides this one."""
        with suppress(Error):
            self.context.cookies("http://localhost")

    def _on_page(self, page: Page) -> None:
        def on_worker_closed(_: Worker) -> None:
            # No event ends a worker's requests, and Playwright gives them as the page's.
            self._abandon(
                *(each for each in self.requests(page) if each.resource_type != "document")
            )

        page.on("framenavigated", self._on_navigated)
        page.on("worker", lambda worker: worker.on("close", on_worker_closed))

    def _on_request(self, request: Request) -> None:
        if request.resource_type in _MAY_CHANGE_DATA and request.url.startswith("http"):
            self._frames[request] = None
            with suppress(Error):  # a service worker has no frame, and a popup has none yet
                self._frames[request] = request.frame

    def _on_response(self, response: Response) -> None:
        frame = self._frames.pop(response.request, None)
        if frame and response.request.is_navigation_request():
            self._replacing_document.add(frame)

    def _on_navigated(self, frame: Frame) -> None:
        """No event ends the requests of a replaced document. `pushState` replaces none."""
        if frame in self._replacing_document or not frame.url.startswith("http"):
            self._replacing_document.discard(frame)
            self._abandon(*(request for request, own in self._frames.items() if own == frame))

    def _abandon(self, *requests: Request) -> None:
        for request in self._frames.keys() & requests:
            del self._frames[request]
            self.abandoned.add(Endpoint.of(request))
