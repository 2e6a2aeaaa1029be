"""Tracks the requests that a context's pages have made and that have not yet finished."""

from playwright.sync_api import BrowserContext, Error, Page, Request

_ENDLESS = ("eventsource", "media", "websocket")
_PENDING: dict[BrowserContext, set[Request]] = {}


def watch_requests(context: BrowserContext) -> None:
    pending = _PENDING[context] = set[Request]()

    def on_request(request: Request) -> None:
        if request.resource_type not in _ENDLESS:
            pending.add(request)

    def on_close(_: BrowserContext) -> None:
        del _PENDING[context]

    context.on("request", on_request)
    context.on("requestfinished", lambda request: pending.discard(request))
    context.on("requestfailed", lambda request: pending.discard(request))
    context.once("close", on_close)


def pending_requests(page: Page) -> list[Request]:
    """Return the page's unfinished requests. There are none unless its context is watched."""
    return [request for request in _PENDING.get(page.context, ()) if _is_from(request, page)]


def _is_from(request: Request, page: Page) -> bool:
    try:
        return request.frame in page.frames
    except Error:  # a service worker's request has no frame
        return False
