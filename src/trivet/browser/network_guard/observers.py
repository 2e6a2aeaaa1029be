"""Detects the connections that fire no `request` event and may never reach the proxy."""

import re
from collections.abc import Callable
from importlib.resources import files

from playwright.sync_api import BrowserContext, CDPSession, Error, Page

_SCRIPT = files(__package__).joinpath("observer.js").read_text(encoding="utf-8")
_REPORT = re.compile(r'trivet-attempt \["(?P<url>[^"]*)","(?P<kind>[a-z-]+)"\]')
# What Chromium logs when a proxy makes a WebTransport connection fail.
_WEBTRANSPORT = re.compile(r"Failed to establish a connection to (https://\S+): net::")


class Observers:
    def __init__(self, report: Callable[[str, str], None]) -> None:
        """`report` is called with each URL and its channel, even if the origin is allowed."""
        self._report = report
        self.misses_prefetches = False
        self.sessions: dict[Page, CDPSession] = {}

    def attach(self, context: BrowserContext) -> None:
        context.add_init_script(_SCRIPT)
        context.on("console", lambda message: self._read_log(message.text))
        context.on("page", self._on_page)

    def _on_page(self, page: Page) -> None:
        page.on("websocket", lambda socket: self._report(socket.url, "websocket"))
        page.on("close", self._on_close)
        try:
            session = self.sessions[page] = page.context.new_cdp_session(page)
            session.on(
                "Preload.prefetchStatusUpdated",
                lambda event: self._report(event["prefetchUrl"], "prefetch"),
            )
            session.send("Preload.enable")
        except Error as error:  # usually because the page has closed already
            self.misses_prefetches |= "wasn't found" in error.message

    def _on_close(self, page: Page) -> None:
        self.sessions.pop(page, None)

    def _read_log(self, text: str) -> None:
        if match := _REPORT.match(text):
            self._report(match["url"], match["kind"])
        elif match := _WEBTRANSPORT.match(text):
            self._report(match[1], "webtransport")
