"""The network guard of one browser context.

The proxy stops requests. The recorder and observers in the browser supply their full URLs, and
report the attempts that the browser drops before they reach the proxy.
"""

import re
from contextlib import suppress
from importlib.resources import files

from playwright.sync_api import BrowserContext, CDPSession, Error, Page, ProxySettings, Request

from trivet.browser.background import Background
from trivet.browser.guard.policy import ExternalRequest, OriginPolicy
from trivet.browser.guard.proxy import Proxy, Responder
from trivet.errors import SetupError
from trivet.support.connections import ProxyRules
from trivet.support.origins import Origin

_SCRIPT = files(__package__).joinpath("observer.js").read_text(encoding="utf-8")
_REPORT = re.compile(r'trivet-attempt \["(?P<url>[^"]*)","(?P<kind>[a-z-]+)"\]')
# What Chromium logs when a proxy makes a WebTransport connection fail.
_WEBTRANSPORT = re.compile(r"Failed to establish a connection to (https://\S+): net::")
_CLOSE_SECONDS = 3
# The errors that `route.abort()` can cause. A real request with one reached the proxy.
_ROUTE_ERRORS = (
    "net::ERR_ABORTED",
    "net::ERR_ACCESS_DENIED",
    "net::ERR_ADDRESS_UNREACHABLE",
    "net::ERR_BLOCKED_BY_",
    "net::ERR_CONNECTION_",
    "net::ERR_FAILED",
    "net::ERR_INTERNET_DISCONNECTED",
    "net::ERR_NAME_NOT_RESOLVED",
    "net::ERR_TIMED_OUT",
)


class Guard:
    def __init__(
        self,
        policy: OriginPolicy,
        upstream: ProxyRules,
        responder: Responder | None = None,
        engine: str = "chromium",
        proxy: Proxy | None = None,
    ) -> None:
        """The guard's proxy takes the place of any other, and then connects through `upstream`.

        A reused context comes with the `proxy` of its earlier guards.
        """
        self._policy, self._responder = policy, responder
        self.proxy = proxy or Proxy(policy, responder)
        self.proxy.upstream = upstream
        self._is_chromium = engine == "chromium"
        bypassing = OriginPolicy(()) if responder else policy  # a responder must see every request
        self.proxy_option = ProxySettings(server=self.proxy.url)
        # Firefox's exceptions have no port, so its allowed requests go through the proxy too.
        if self._is_chromium:
            self.proxy_option["bypass"] = bypassing.bypass_list(upstream)
        self._certain: list[ExternalRequest] = []
        self._possible: list[ExternalRequest] = []
        self._allowed_roots: tuple[str, ...] = ()
        self._sessions: dict[Page, CDPSession] = {}
        self._misses_prefetches = False
        self.has_late_requests = False
        """Whether a page sent a request as it was left, or left one to be sent later."""

    def observe(self, context: BrowserContext) -> None:
        """Detect the connections that fire no `request` event and may never reach the proxy."""
        self.proxy.wait_for_driver = Background(context).wait_for_the_driver
        context.add_init_script(_SCRIPT)
        context.on("console", lambda message: self._read_log(message.text))

    def take(self) -> list[ExternalRequest]:
        """Return the requests to other origins since the last call, including blocked ones."""
        if self._misses_prefetches:
            self._misses_prefetches = False  # so that it fails only this test
            raise SetupError("The network guard cannot watch prefetches. Use a later Chromium.")
        certain, self._certain = self._certain, []
        possible, self._possible = self._possible, []
        return _merge(certain, possible, self.proxy.take())

    def close_page(self, page: Page) -> None:
        """Chromium may never close a page that is changing its document (Chromium bug 536385539).

        `Page.close` has no time-out, so it would hang. Closing the context ends such a page.
        """
        if not self._is_chromium:
            with suppress(Error):  # leaving the page has the same effect, and needs no CDP
                page.goto("about:blank", timeout=_CLOSE_SECONDS * 1000)
            return
        with suppress(Error), page.expect_event("close", timeout=_CLOSE_SECONDS * 1000):
            session = self._sessions.get(page) or page.context.new_cdp_session(page)
            target = session.send("Target.getTargetInfo")["targetInfo"]["targetId"]
            with suppress(Error):  # the session may end with the page, before it responds
                session.send("Target.closeTarget", {"targetId": target})

    def close(self) -> None:
        """Stop the proxy. Close the context first, so that `take` has its last requests too."""
        self.proxy.close()

    def if_external(self, url: str, kind: str) -> list[ExternalRequest]:
        """Describe the request, unless its origin is allowed."""
        # Nearly every request is for an origin that was allowed before, so that is not parsed.
        if url.startswith(self._allowed_roots):
            return []
        origin = Origin.of(url)
        if not origin:
            return []
        if not self._policy.allows(origin):
            return [ExternalRequest(origin, url, kind)]
        if url.startswith(f"{origin}/"):
            self._allowed_roots = (*self._allowed_roots, f"{origin}/")
        return []

    def would_stop(self, request: Request) -> bool:
        return bool(self.if_external(request.url, request.resource_type))

    def note_request(self, request: Request) -> None:
        self._possible += self.if_external(request.url, request.resource_type)

    def note_response(self, request: Request) -> None:
        # The proxy never responds, so a route did, even if the proxy has seen the same host.
        for attempt in self.if_external(request.url, request.resource_type):
            with suppress(ValueError):
                self._possible.remove(attempt)

    def note_failure(self, request: Request) -> None:
        # Firefox sends every real request to the proxy, which then confirms it.
        if self._is_chromium and not (request.failure or "").startswith(_ROUTE_ERRORS):
            self.note_attempt(request.url, request.resource_type)

    def note_attempt(self, url: str, kind: str) -> None:
        for attempt in self.if_external(url, kind):
            is_replayed = self._responder and self._responder.covers(attempt.origin)
            if not (is_replayed and kind == "preconnect"):
                self._certain.append(attempt)

    def watch_page(self, page: Page) -> None:
        page.on("websocket", lambda socket: self.note_attempt(socket.url, "websocket"))
        if not self._is_chromium:
            return
        page.on("close", self._on_page_closed)
        try:
            session = self._sessions[page] = page.context.new_cdp_session(page)
            session.on(
                "Preload.prefetchStatusUpdated",
                lambda event: self.note_attempt(event["prefetchUrl"], "prefetch"),
            )
            session.send("Preload.enable")
        except Error as error:  # usually because the page has closed already
            if "wasn't found" in error.message:
                self._misses_prefetches = True

    def _on_page_closed(self, page: Page) -> None:
        self._sessions.pop(page, None)

    def _read_log(self, text: str) -> None:
        if match := _REPORT.match(text):
            self.note_attempt(match["url"], match["kind"])
            self.has_late_requests |= match["kind"] == "fetch"
        elif match := _WEBTRANSPORT.match(text):
            self.note_attempt(match[1], "webtransport")


def _merge(
    certain: list[ExternalRequest], possible: list[ExternalRequest], proxied: list[ExternalRequest]
) -> list[ExternalRequest]:
    """List each URL once. A possible request counts only if no route kept it from the proxy."""
    proxied_targets = {attempt.url for attempt in proxied}
    confirmed = [a for a in possible if proxied_targets & {a.url, a.origin.address}]
    by_url = {attempt.url: attempt for attempt in (*certain, *confirmed)}
    addresses = {attempt.origin.address for attempt in by_url.values()}
    for attempt in proxied:
        if attempt.origin.scheme or attempt.origin.address not in addresses:
            by_url.setdefault(attempt.url, attempt)
    return list(by_url.values())
