"""Records every URL that a tab asks for, so that the cache knows what a page depends on."""

from typing import Any

from playwright.sync_api import CDPSession, Page, Request

from trivet.browser.listeners import fast_listener

# These outlive the page that started them, and not all of their requests are reported.
_SHARED = ("shared_worker", "service_worker")


class LoadRecorder:
    """Listens in the browser, since the server never hears of what the HTTP cache answers."""

    def __init__(self, page: Page, session: CDPSession) -> None:
        self._urls: set[str] = set()
        self._workers: set[str] = set()
        self._is_complete = True
        page.context.on("request", fast_listener(self._on_request))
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

    def _on_request(self, request: Request) -> None:
        self._urls.add(request.url)

    def _on_worker(self, event: dict[str, Any]) -> None:
        self._workers.add(event["targetInfo"]["targetId"])
        self._is_complete = False
