"""Lets the server finish a test's last requests, before any fixture resets the server's data."""

import re
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

import pytest
from playwright.sync_api import BrowserContext, Error, Page

from trivet.browser.pending_requests import Endpoint, PendingRequests, watch_requests
from trivet.config.application import AppSuite
from trivet.plugin.compat import is_held_by_a_route
from trivet.plugin.core.summary import add_notice
from trivet.plugin.state import suite_of

_POLL_SECONDS = 0.02
_QUIET_POLLS = 3
"""A response often leads to the next request, so the pages must stay quiet for a moment."""


class _Waiter:
    """Waits for the requests of one suite's contexts, in this worker."""

    def __init__(self, config: pytest.Config, suite: AppSuite) -> None:
        self._config, self._suite = config, suite
        self._open: list[PendingRequests] = []
        self._closed: list[PendingRequests] = []
        self._never_ending: set[Endpoint] = set()
        self._running_in_django: dict[int, Endpoint] = {}
        may_be_in_process = suite.fixture or suite.own_servers
        if may_be_in_process and (signals := sys.modules.get("django.core.signals")):
            signals.request_started.connect(self._on_django_started)
            signals.request_finished.connect(self._on_django_finished)

    def watch(self, context: BrowserContext) -> None:
        pending = watch_requests(context)
        self._open.append(pending)

        def wait_and_close(close: Callable[..., None], page: Page | None, **options: Any) -> None:
            # Afterwards, nothing would tell when the server has finished.
            if pending in self._open:
                self._wait_for(lambda: self._in_browser(pending, page))
                for each in context.pages if page is None else ():
                    _cancel_held_requests(pending, each)
            close(**options)

        def on_page(page: Page) -> None:
            page.close = partial(wait_and_close, page.close, page)  # type: ignore[method-assign]

        def on_close(_: BrowserContext) -> None:
            self._open.remove(pending)
            self._closed.append(pending)

        context.close = partial(wait_and_close, context.close, None)  # type: ignore[method-assign]
        context.on("page", on_page)
        context.on("close", on_close)

    def after_test(self) -> None:
        self._wait_for(self._unfinished)
        self._closed.clear()
        for pending in self._open:
            pending.abandoned.clear()

    def _unfinished(self) -> set[Endpoint]:
        found = {endpoint for each in self._open[:] for endpoint in self._in_browser(each, None)}
        abandoned = {endpoint for each in self._open + self._closed for endpoint in each.abandoned}
        return found | abandoned.intersection(list(self._running_in_django.values()))

    def _in_browser(self, pending: PendingRequests, page: Page | None) -> set[Endpoint]:
        # Playwright delivers events only during a call. The trace viewer hides this one.
        with suppress(Error):
            pending.context.cookies("http://localhost")
        sent = (request for request in pending.unanswered(page) if not is_held_by_a_route(request))
        return set(map(Endpoint.of, sent))

    def _wait_for(self, unfinished: Callable[[], Iterable[Endpoint]]) -> None:
        deadline = time.monotonic() + self._suite.pending_requests_timeout
        quiet_polls = _QUIET_POLLS
        while True:
            endpoints = list(filter(self._is_worth_waiting_for, unfinished()))
            quiet_polls = 0 if endpoints else quiet_polls + 1
            # Not in a pause between a polling page's requests, which would leave none to give up.
            if quiet_polls > _QUIET_POLLS or (endpoints and time.monotonic() > deadline):
                break
            time.sleep(_POLL_SECONDS)
        for endpoint in endpoints:
            self._give_up_on(_without_ids(endpoint))

    def _is_worth_waiting_for(self, endpoint: Endpoint) -> bool:
        is_declared = any(fnmatchcase(endpoint.path, glob) for glob in self._suite.long_polls)
        return not is_declared and _without_ids(endpoint) not in self._never_ending

    def _give_up_on(self, endpoint: Endpoint) -> None:
        self._never_ending.add(endpoint)
        text = (
            f"{endpoint.method} {endpoint.path} was still pending "
            f"{self._suite.pending_requests_timeout:g} s after a test, so later tests did not wait "
            f'for it. In {self._suite.heading}, add long_polls = ["{endpoint.path}"], or raise '
            "pending_requests_timeout"
        )
        add_notice(self._config, text)

    def _on_django_started(self, environ: dict[str, Any] | None = None, **_: object) -> None:
        if environ:
            path = environ.get("SCRIPT_NAME", "") + environ.get("PATH_INFO", "")
            # WSGI gives the path's bytes as Latin-1.
            path = path.encode("latin-1", "replace").decode(errors="replace")
            self._running_in_django[threading.get_ident()] = Endpoint(
                environ.get("REQUEST_METHOD", ""), path
            )

    def _on_django_finished(self, **_: object) -> None:
        self._running_in_django.pop(threading.get_ident(), None)


def _without_ids(endpoint: Endpoint) -> Endpoint:
    """Return the same for `/rooms/17/poll` as for `/rooms/18/poll`, but keep a `/v2`."""
    return Endpoint(endpoint.method, re.sub(r"/(?!v\d+/)[^/]*\d[^/]*", "/*", endpoint.path))


def _cancel_held_requests(pending: PendingRequests, page: Page) -> None:
    """The guard closes pages before their context, and Chromium may then send what a route held."""
    if any(map(is_held_by_a_route, pending.unanswered(page))):
        with suppress(Error):
            page.goto("about:blank", timeout=3000)


_WAITERS = pytest.StashKey[dict[str, _Waiter]]()


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_WAITERS] = {}


def pytest_trivet_context_created(item: pytest.Item, context: BrowserContext) -> None:
    suite, waiters = suite_of(item), item.config.stash[_WAITERS]
    if not isinstance(suite, AppSuite) or not suite.pending_requests_timeout:
        return
    if suite.serve and not (suite.services or suite.allow):
        return  # static files have no data to change
    if suite.name not in waiters:
        waiters[suite.name] = _Waiter(item.config, suite)
    waiters[suite.name].watch(context)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None, None, None]:
    suite = suite_of(item)
    try:
        if suite and (waiter := item.config.stash[_WAITERS].get(suite.name)):
            waiter.after_test()
    finally:
        yield
