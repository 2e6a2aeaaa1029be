"""One browser context, with everything that guards and records it, from opening to closing."""

from contextlib import suppress
from typing import Any, Self

from playwright.sync_api import Browser, BrowserContext, Error, Page

from trivet.browser import patch
from trivet.browser.artifacts import Artifacts
from trivet.browser.async_bridge import has_lost_its_loop
from trivet.browser.guard.guard import Guard
from trivet.browser.guard.policy import OriginPolicy
from trivet.browser.last_requests import LastRequests
from trivet.browser.launch import LAUNCH_PROXIES
from trivet.browser.recorder import Recorder
from trivet.support.connections import ProxyRules


class WatchedContext:
    def __init__(self, context: BrowserContext, guard: Guard | None = None) -> None:
        self.context, self.guard = context, guard
        self.recorder = Recorder(context, guard)
        self.artifacts: Artifacts | None = None
        self._last_requests: LastRequests | None = None
        self._close_context = patch.take_over_closing(context, self.close)

    @classmethod
    def open(cls, browser: Browser, policy: OriginPolicy | None, **options: Any) -> Self:
        """Open a context whose pages reach only what `policy` allows. None leaves it unguarded."""
        responder = options.pop("responder", None)  # not Playwright's option, but the guard's
        if policy is None:
            return cls(patch.unpatched_new_context(browser, **options))
        given = options.get("proxy") or LAUNCH_PROXIES.get(browser)
        upstream = ProxyRules.from_option(given) if given else ProxyRules.from_environment()
        guard = Guard(policy, upstream, responder, browser.browser_type.name)
        try:
            options["proxy"] = guard.proxy_option
            context = patch.unpatched_new_context(browser, **options)
            guard.observe(context)
        except BaseException:
            guard.close()
            raise
        return cls(context, guard)

    @property
    def is_closed(self) -> bool:
        return self.recorder.is_closed or has_lost_its_loop(self.context)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def let_requests_finish(self, last_requests: LastRequests) -> None:
        """Wait before a page or the context closes, as nothing tells of a later response."""
        self._last_requests = last_requests
        last_requests.watch(self.recorder)
        patch.before_pages_close(self.context, self._before_page_closes)

    def close(self, *, reason: str | None = None) -> None:
        """This is also the context's own `close`."""
        try:
            if not self.is_closed:
                self._prepare_to_close()
                self.recorder.faults.loads.is_closing = True
                self._close_context(reason=reason)
        finally:
            if self.guard:
                self.guard.close()

    def _prepare_to_close(self) -> None:
        if self.artifacts:
            self.artifacts.capture()
        if self._last_requests:
            self._last_requests.wait_in(self.recorder)
            self._cancel_held_requests(self._last_requests)
        if self.guard:
            self.recorder.wait_for_other_origins()
            # The headless shell skips `pagehide` for pages that are closed with their context.
            for page in self.context.pages:
                self.guard.close_page(page)

    def _cancel_held_requests(self, last_requests: LastRequests) -> None:
        """As a page closes before its context, Chromium may send what a route was holding."""
        for page in self.context.pages:
            if any(map(last_requests.is_held, self.recorder.unanswered(page))):
                with suppress(Error):
                    page.goto("about:blank", timeout=3000)

    def _before_page_closes(self, page: Page) -> None:
        if self._last_requests:
            self._last_requests.wait_in(self.recorder, page)
