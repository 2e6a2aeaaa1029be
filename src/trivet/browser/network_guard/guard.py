"""The network guard of one browser context.

The proxy stops requests. Observers in the browser supply their full URLs, and report the
attempts that the browser drops before they reach the proxy.
"""

import time
from contextlib import suppress
from typing import Any

from playwright.sync_api import Browser, BrowserContext, CDPSession, Error, Page, Request, Response

from trivet.browser.launch import LAUNCH_PROXIES, unpatched_new_context
from trivet.browser.listeners import fast_listener
from trivet.browser.network_guard.allowed_origins import ExternalRequest, OriginPolicy
from trivet.browser.network_guard.observers import Observers
from trivet.browser.network_guard.proxy import Proxy
from trivet.errors import SetupError
from trivet.support.connections import ProxyRules
from trivet.support.origins import Origin

_SETTLE_SECONDS = 1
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
    def __init__(self, policy: OriginPolicy) -> None:
        self.policy = policy
        self._proxy = Proxy(policy)
        self._certain: list[ExternalRequest] = []
        self._possible: list[ExternalRequest] = []
        self._in_flight: set[Request] = set()
        self._allowed_roots: tuple[str, ...] = ()
        self._context: BrowserContext | None = None
        self._observers = Observers(self._on_observed)

    def new_context(self, browser: Browser, **args: Any) -> BrowserContext:
        try:
            # The guard's proxy takes the place of any other, and then connects through it.
            option = args.get("proxy") or LAUNCH_PROXIES.get(browser)
            rules = ProxyRules.from_option(option) if option else ProxyRules.from_environment()
            self._proxy.upstream = rules
            proxy: Any = {"server": self._proxy.url, "bypass": self.policy.bypass_list(rules)}
            context = self._context = unpatched_new_context(browser, **args | {"proxy": proxy})
        except BaseException:
            self.close()
            raise
        self._observers.attach(context)
        context.on("request", fast_listener(self._on_request))
        context.on("response", fast_listener(self._on_response))
        context.on("requestfailed", self._on_failure)
        close = context.close

        def close_pages_first(*, reason: str | None = None) -> None:
            # The headless shell skips `pagehide` for pages that are closed with their context.
            self.wait_for_pending_requests()
            for page in context.pages:
                _try_to_close(page, self._observers.sessions.get(page))
            close(reason=reason)

        context.close = close_pages_first  # type: ignore[method-assign]
        return context

    def wait_for_pending_requests(self) -> None:
        """Wait for pending cross-origin requests to reach the proxy or the test's own route."""
        deadline = time.monotonic() + _SETTLE_SECONDS
        while self._in_flight and self._context and time.monotonic() < deadline:
            if not self._context.pages:
                break
            # Playwright delivers events only during one of its calls.
            with suppress(Error):
                self._context.pages[0].wait_for_timeout(2)
        self._in_flight.clear()

    def take(self) -> list[ExternalRequest]:
        """Return the requests to other origins since the last call, including blocked ones."""
        if self._observers.misses_prefetches:
            self._observers.misses_prefetches = False  # so that it fails only this test
            raise SetupError("The network guard cannot watch prefetches. Use a later Chromium.")
        certain, self._certain = self._certain, []
        possible, self._possible = self._possible, []
        return _merge(certain, possible, self._proxy.take())

    def close(self) -> None:
        """Stop the proxy. Close the context first, so that `take` has its last requests too."""
        self._proxy.close()

    def if_external(self, url: str, kind: str) -> list[ExternalRequest]:
        """Describe the request, unless its origin is allowed."""
        # Nearly every request is for an origin that was allowed before, so that is not parsed.
        if url.startswith(self._allowed_roots) or not (origin := Origin.of(url)):
            return []
        if not self.policy.allows(origin):
            return [ExternalRequest(origin, url, kind)]
        self._allowed_roots += (f"{origin}/",) if url.startswith(f"{origin}/") else ()
        return []

    def _on_request(self, request: Request) -> None:
        if attempts := self.if_external(request.url, request.resource_type):
            self._possible += attempts
            self._in_flight.add(request)

    def _on_response(self, response: Response) -> None:
        # The proxy never responds, so a route did, even if the proxy has seen the same host.
        for attempt in self.if_external(response.url, response.request.resource_type):
            with suppress(ValueError):
                self._possible.remove(attempt)
        self._in_flight.discard(response.request)

    def _on_failure(self, request: Request) -> None:
        self._in_flight.discard(request)
        if not (request.failure or "").startswith(_ROUTE_ERRORS):
            self._certain += self.if_external(request.url, request.resource_type)

    def _on_observed(self, url: str, kind: str) -> None:
        self._certain += self.if_external(url, kind)


def _try_to_close(page: Page, session: CDPSession | None) -> None:
    """Chromium may never close a page that is changing its document (Chromium bug 536385539).

    `Page.close` has no time-out, so it would hang. Closing the context ends such a page.
    """
    with suppress(Error), page.expect_event("close", timeout=_CLOSE_SECONDS * 1000):
        session = session or page.context.new_cdp_session(page)
        target = session.send("Target.getTargetInfo")["targetInfo"]["targetId"]
        with suppress(Error):  # the session may end with the page, before it responds
            session.send("Target.closeTarget", {"targetId": target})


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
