"""Spares Chromium the drawing of pixels that nobody looks at, which is a tenth of a short test.

The page keeps its emulated viewport, and is laid out and hit-tested in the whole of it, as in a
window that is too small to show it all.
"""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any

from trivet.browser.reuse.wire import Message, Refused, Wire

# Chromium's compositor takes these, and it knows only of the part that is drawn.
_NEED_PIXELS = ("dragAndDrop", "mouse", "screenshot", "setViewportSize", "tap", "touchscreen")
_DRAWING_SECONDS = 2


class SmallView:
    """That of one test's first page."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._size: dict[str, int] | None = None
        self._session = ""
        self._may_shrink = True

    def on_event(self, event: Message) -> None:
        if event["method"] == "__create__":
            params = event["params"]
            self._on_created(params["guid"], params["type"], params["initializer"])
        elif event["method"] == "close" and event["guid"] == self._session:
            self._session = ""

    def _on_created(self, guid: str, kind: str, details: dict[str, Any]) -> None:
        if kind == "BrowserContext":
            self._may_shrink = not details["options"].get("isMobile")
        elif kind == "Page":
            self._size = self._size or details.get("viewportSize")
        elif kind == "CDPSession" and self._may_shrink and self._size:  # the guard's
            self._session, self._may_shrink = guid, False
            command = {"method": "Emulation.setVisibleSize", "params": {"width": 1, "height": 1}}
            self._wire.post(guid, "send", lambda _: None, **command)

    def must_grow_for(self, method: str, *, is_safe: bool) -> bool:
        if is_safe and not method.startswith(_NEED_PIXELS):
            return False
        self._may_shrink = False
        return bool(self._session)

    async def grow(self) -> None:
        session, self._session = self._session, ""
        send = partial(self._wire.ask, session, "send")
        # A page that has closed, crashed or hung fails the test's own call, which says so better.
        with suppress(Refused, TimeoutError):
            await send(method="Emulation.setVisibleSize", params=self._size)
            async with asyncio.timeout(_DRAWING_SECONDS):
                # A tab that crashes during a screenshot takes the whole browser with it.
                await send(method="Runtime.evaluate", params={"expression": "0"})
                # The reply comes once the whole viewport has been drawn.
                await send(method="Page.captureScreenshot", params={"format": "jpeg", "quality": 1})
