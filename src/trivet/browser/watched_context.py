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
from trivet.browser.reuse.warm_context import WarmContext
from trivet.browser.worker_sessions import worker_sessions_of
from trivet.support.connections import ProxyRules


class WatchedContext:
    def __init__(
        self, context: BrowserContext, guard: Guard | None = None, warm: WarmContext | None = None
    ) -> None:
        self.context, self.guard, self._warm = context, guard, warm
        self.recorder = Recorder(context, guard)
        if guard:  # after the recorder's listener, as it waits for a page that is already loading
            context.on("page", guard.watch_page)
        self.artifacts: Artifacts | None = None
        self._last_requests: LastRequests | None = None
        self._close_context = patch.take_over_closing(context, self.close)
        self._earlier_workers = self._workers_started()
        self._is_kept = False
        """Whether the browser still has the context, which then needs the guard's proxy."""
        self._cannot_close = False

    @classmethod
    def open(
        cls,
        browser: Browser,
        policy: OriginPolicy | None,
        warm: WarmContext | None = None,
        **options: Any,
    ) -> Self:
        """Open a context whose pages reach only what `policy` allows. None leaves it unguarded."""
        responder = options.pop("responder", None)  # not Playwright's option, but the guard's
        if policy is None:
            return cls(patch.unpatched_new_context(browser, **options))
        given = options.get("proxy") or LAUNCH_PROXIES.get(browser)
        upstream = ProxyRules.from_option(given) if given else ProxyRules.from_environment()
        engine = browser.browser_type.name
        guard = Guard(policy, upstream, responder, engine, warm.proxy if warm else None)
        if warm:
            warm.proxy = guard.proxy
        try:
            options["proxy"] = guard.proxy_option
            context = patch.unpatched_new_context(browser, **options)
            guard.observe(context)
        except BaseException:
            guard.close()
            raise
        return cls(context, guard, warm)

    @property
    def is_closed(self) -> bool:
        return self.recorder.is_closed or self._cannot_close or has_lost_its_loop(self.context)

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
                try:
                    self._prepare_to_close()
                    self._offer_for_reuse()
                finally:  # any call may raise the error of one of the test's listeners
                    self._close_in_playwright(reason)
        finally:
            if self.guard and not self._is_kept:
                self.guard.close()

    def _close_in_playwright(self, reason: str | None) -> None:
        self.recorder.faults.loads.is_closing = True
        try:
            self._close_context(reason=reason)
        except Exception:
            self._cannot_close = True  # Playwright ignores a second attempt
            raise
        self._is_kept = bool(self._warm and self._warm.is_idle)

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

    def _offer_for_reuse(self) -> None:
        """Add what Playwright's own messages do not show."""
        if not self._warm:
            return
        self._warm.is_closing = True
        if self.guard and self.guard.has_late_requests:
            self._warm.footprint.spoil("an earlier test's page sent a request as it was left")
        if self._workers_started() != self._earlier_workers:
            self._warm.footprint.spoil("an earlier test started a service worker or a shared one")

    def _workers_started(self) -> int:
        if self._warm and self.context.browser:
            return worker_sessions_of(self.context.browser).started
        return 0

    def _cancel_held_requests(self, last_requests: LastRequests) -> None:
        """As a page closes before its context, Chromium may send what a route was holding."""
        for page in self.context.pages:
            if any(map(last_requests.is_held, self.recorder.unanswered(page))):
                with suppress(Error):
                    page.goto("about:blank", timeout=3000)

    def _before_page_closes(self, page: Page) -> None:
        if self._last_requests:
            self._last_requests.wait_in(self.recorder, page)
