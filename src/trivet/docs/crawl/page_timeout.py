"""Kills a browser whose page has stopped responding, since no call into such a page returns."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil
from playwright.sync_api import Browser


class Watchdog:
    def __init__(self, browser: Browser, seconds: float) -> None:
        self.reason = ""
        """Why the browser was killed. It is empty until then."""
        self.seconds = seconds
        self._deadline: float | None = None
        self._closed = threading.Event()
        about = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
        self._pid = next(entry["id"] for entry in about if entry["type"] == "browser")
        threading.Thread(target=self._watch, daemon=True).start()

    def restart(self) -> None:
        """Start the timeout again from now."""
        self._deadline = time.monotonic() + self.seconds

    def pause(self) -> None:
        self._deadline = None

    @contextmanager
    def paused(self) -> Iterator[None]:
        was_watching = self._deadline is not None
        self.pause()
        try:
            yield
        finally:
            if was_watching:
                self.restart()

    def kill_browser(self, reason: str) -> None:
        self.reason = self.reason or reason
        with suppress(psutil.Error):
            browser = psutil.Process(self._pid)
            # A sandboxed browser has its own PID namespace, so the id may be another process's.
            if os.getpid() in (parent.pid for parent in browser.parents()):
                for process in (browser, *browser.children(recursive=True)):
                    with suppress(psutil.Error):
                        process.kill()

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        while not self._closed.wait(0.2):
            deadline = self._deadline
            if deadline and time.monotonic() > deadline:
                self.kill_browser(f"did not respond for {self.seconds:g} s")
                return
