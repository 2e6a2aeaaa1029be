"""Lets the server finish a test's last requests, before any fixture resets the server's data."""

import re
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

from playwright.sync_api import Error, Page, Request

from trivet.browser.async_bridge import sleep
from trivet.browser.recorder import Endpoint, Recorder
from trivet.config.application import AppSuite

_POLL_SECONDS = 0.02
_QUIET_POLLS = 3
"""A response often leads to the next request, so the pages must stay quiet for a moment."""


class LastRequests:
    """Waits for the requests of one suite's contexts, in this worker."""

    def __init__(
        self, suite: AppSuite, is_held: Callable[[Request], bool], notify: Callable[[str], None]
    ) -> None:
        self.is_held = is_held
        """Whether one of the test's own routes is holding a request, so that it was never sent."""
        self._suite, self._notify = suite, notify
        self._recorders: list[Recorder] = []
        self._never_ending: set[Endpoint] = set()
        self._running_in_django: dict[int, Endpoint] = {}
        signals = sys.modules.get("django.core.signals")
        if signals and (suite.fixture or suite.own_servers):
            signals.request_started.connect(self._on_django_started)
            signals.request_finished.connect(self._on_django_finished)

    def watch(self, recorder: Recorder) -> None:
        self._recorders.append(recorder)

    def wait_in(self, recorder: Recorder, page: Page | None = None) -> None:
        self._wait_for(lambda: self._in_browser(recorder, page))

    def after_test(self) -> None:
        self._wait_for(self._unfinished)
        self._recorders = [recorder for recorder in self._recorders if not recorder.is_closed]
        for recorder in self._recorders:
            recorder.abandoned.clear()

    def _unfinished(self) -> set[Endpoint]:
        found = set()
        for recorder in self._recorders:
            found |= self._in_browser(recorder, None)
            found |= recorder.abandoned.intersection(list(self._running_in_django.values()))
        return found

    def _in_browser(self, recorder: Recorder, page: Page | None) -> set[Endpoint]:
        if recorder.is_closed:
            return set()
        # Playwright delivers events only during a call. The trace viewer hides this one.
        with suppress(Error):
            recorder.context.cookies("http://localhost")
        return {Endpoint.of(one) for one in recorder.unanswered(page) if not self.is_held(one)}

    def _wait_for(self, unfinished: Callable[[], Iterable[Endpoint]]) -> None:
        deadline = time.monotonic() + self._suite.pending_requests_timeout
        quiet_polls = _QUIET_POLLS
        while True:
            endpoints = list(filter(self._is_worth_waiting_for, unfinished()))
            quiet_polls = 0 if endpoints else quiet_polls + 1
            # Not in a pause between a polling page's requests, which would leave none to give up.
            if quiet_polls > _QUIET_POLLS or (endpoints and time.monotonic() > deadline):
                break
            sleep(_POLL_SECONDS)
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
        self._notify(text)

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
