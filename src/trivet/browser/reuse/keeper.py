"""A blank tab that no test can see. It keeps a context's process alive, and cleans the context."""

import asyncio
from typing import Any

from trivet.browser.reuse.wire import Message, Wire
from trivet.support.origins import Origin


class Keeper:
    def __init__(self, wire: Wire, context: str, origin: Origin) -> None:
        self._wire, self._context, self._origin = wire, context, str(origin)
        self.has_gone = False
        self._page = self._session = ""
        self._target: dict[str, str] = {}
        self._has_no_local_storage = asyncio.Event()
        """By what the process has seen. It has a copy of its own, which outlives the tabs."""
        self._has_no_local_storage.set()

    async def open(self) -> None:
        page = (await self._wire.ask(self._context, "newPage"))["page"]
        session = (await self._wire.ask(self._context, "newCDPSession", page=page))["session"]
        self._page, self._session = page["guid"], session["guid"]
        self._target = (await self._send("Target.getTargetInfo"))["targetInfo"]
        await self._send("DOMStorage.enable")
        # The test's init scripts have run here too, and may have set timers.
        await self._send("Emulation.setScriptExecutionDisabled", value=True)

    async def close(self) -> None:
        await self._wire.ask(self._page, "close")

    def on_event(self, event: Message) -> None:
        if event["guid"] == self._page and event["method"] in ("crash", "close"):
            self.has_gone = True
        if event["guid"] != self._session or event["method"] != "event":
            return
        if event["params"]["method"] == "DOMStorage.domStorageItemsCleared":
            self._has_no_local_storage.set()
        elif event["params"]["method"].startswith("DOMStorage."):
            self._has_no_local_storage.clear()

    async def clear_cache(self) -> None:
        await self._send("Network.clearBrowserCache")

    async def clear_storage(self) -> bool:
        """Return whether the context is then seen to hold nothing but this tab."""
        # The reply shows that the process has not hung, and has sent all that the last page stored.
        await self._send("Runtime.evaluate", expression="0")
        await asyncio.gather(
            self._send("Storage.clearDataForOrigin", origin=self._origin, storageTypes="all"),
            self._send("Network.clearBrowserCookies"),
        )
        cookies, storage, targets = await asyncio.gather(
            self._send("Storage.getCookies"),
            self._send("Storage.getUsageAndQuota", origin=self._origin),
            self._send("Target.getTargets"),
        )
        await self._has_no_local_storage.wait()
        context_id = self._target["browserContextId"]
        in_context = [
            one["targetId"]
            for one in targets["targetInfos"]
            if one.get("browserContextId") == context_id
        ]
        is_alone = in_context == [self._target["targetId"]]
        return is_alone and not cookies["cookies"] and not storage["usage"]

    async def _send(self, method: str, **params: object) -> Any:
        reply = await self._wire.ask(self._session, "send", method=method, params=params)
        return reply["result"]
