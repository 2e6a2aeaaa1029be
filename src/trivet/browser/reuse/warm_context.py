"""A browser context that outlives its test, and that the next test gets as a new one.

Playwright's client is told that the context has closed, and is later told once more how it was
made. So each test has objects of its own, without listeners or time-outs, and a finished test's
are closed. Its tab is a new one too, in the process that the keeper has kept warm.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from trivet.browser.guard.proxy import Proxy
from trivet.browser.reuse.cached_files import CachedFiles
from trivet.browser.reuse.footprint import Footprint
from trivet.browser.reuse.keeper import Keeper
from trivet.browser.reuse.small_view import SmallView
from trivet.browser.reuse.wire import Message, Refused, Wire
from trivet.hosting.static_site import StaticSite
from trivet.support.origins import Origin

_CLEANING_SECONDS = 5
_MOST_TESTS = 200
"""The process grows a little with each tab."""
_LOAD_NOTHING = (
    "__waitInfo__",
    "addInitScript",
    "tracingStop",
    "tracingStopChunk",
    "updateSubscription",
)
_NOT_CLEAN = "what an earlier test stored could not be cleared"


@dataclass
class _Step:
    """A call that set the context up, and what the driver replied."""

    params: dict[str, Any]
    events: list[Message] = field(default_factory=list)
    result: dict[str, Any] = field(default_factory=dict)


class WarmContext:
    def __init__(self, wire: Wire, browser: str, origin: Origin, site: StaticSite | None) -> None:
        self._wire, self._browser, self._origin = wire, browser, origin
        self.proxy: Proxy | None = None
        """The network guard's. A context cannot be given another."""
        self.tests = 0
        self.is_idle = False
        """Whether it is clean, and waiting for a test."""
        self.is_closing = False
        self._files = CachedFiles(site)
        self.footprint = Footprint(origin, self._files)
        self._view = SmallView(wire)
        self._guid = ""
        self._keeper: Keeper | None = None
        self._kinds: dict[str, str] = {}
        """By guid, the type of each object that the running test's client has."""
        self._owned: set[str] = set()
        self._steps: list[_Step] = []
        """`newContext`, and then each `addInitScript`."""
        self._steps_taken = 0
        self._recording: _Step | None = None
        self._is_hidden = self._needs_cold_cache = False

    @contextmanager
    def lent(self, *, cold_cache: bool) -> Iterator[None]:
        """Be the result of the browser's next `new_context`."""
        self._files.begin_test()
        self.footprint = Footprint(self._origin, self._files)
        self._view = SmallView(self._wire)
        self.is_idle = self.is_closing = self._is_hidden = False
        self._steps_taken, self._needs_cold_cache = 0, cold_cache
        self._wire.owners[self._browser] = self
        try:
            yield
        finally:
            self._wire.owners.pop(self._browser, None)
        self.tests += 1

    def discard(self) -> None:
        """Close it for good, without waiting."""
        self.is_idle = False
        self._abandon()
        if self.proxy:
            self.proxy.close()

    def on_call(self, call: Message) -> None:
        kind, method = self._kinds.get(call["guid"], ""), call["method"]
        if method == "newContext":
            self._open(call)
        elif self.is_closing and (kind, method) == ("BrowserContext", "close"):
            self._wire.start(self._close(call))
        elif self.is_closing and (kind, method) == ("APIRequestContext", "dispose"):
            self._wire.start(self._wire.play([{"id": call["id"]}]))
        elif (kind, method) == ("BrowserContext", "addInitScript"):
            self._set_up(call)
        else:
            if kind:
                self.footprint.on_call(kind, method, call.get("params") or {})
            self._forward(call, self._preparations(method))

    def on_event(self, event: Message) -> None:
        method, params = event["method"], event.get("params") or {}
        if method == "__create__":
            self._owned.add(params["guid"])
            self._wire.owners[params["guid"]] = self
        if self._is_for_the_client(event["guid"], method, params):
            if self._recording:
                self._recording.events.append(event)
            self._note(event)
            self._wire.connection.to_client(event)
        elif method in ("crash", "close") and self._is_hidden:
            self.is_idle = False
        elif self._keeper:
            self._keeper.on_event(event)

    def _is_for_the_client(self, guid: str, method: str, params: dict[str, Any]) -> bool:
        """The client would fail on the mention of an object that it does not have."""
        if self._is_hidden or (guid not in self._kinds and guid != self._browser):
            return False
        named = (one["guid"] for one in params.values() if isinstance(one, dict) and "guid" in one)
        return method in ("__create__", "event") or all(one in self._kinds for one in named)

    def _note(self, event: Message) -> None:
        if event["method"] == "__create__":
            params = event["params"]
            self._kinds[params["guid"]] = params["type"]
            if params["type"] == "BrowserContext":
                self._guid = params["guid"]
            self._view.on_created(params["guid"], params["type"], params["initializer"])
            self.footprint.on_created(params["guid"], params["type"], params["initializer"])
        elif event["method"] == "close":
            self._view.on_closed(event["guid"])
        elif event["method"] == "context":  # the browser's other objects are not this context's
            del self._wire.owners[self._browser]
        else:
            self.footprint.on_event(event)

    def _open(self, call: Message) -> None:
        # A selector engine, or the attribute for test ids, may have changed.
        if self._steps and self._steps[0].params != call["params"]:
            self._abandon()
        self._set_up(call)

    def _set_up(self, call: Message) -> None:
        """Repeat the driver's reply if the test before made the same call at this point."""
        earlier = self._steps[self._steps_taken :]
        if earlier and earlier[0].params == call["params"]:
            for event in earlier[0].events:
                self._note(event)
            reply = {"id": call["id"], "result": earlier[0].result}
            self._wire.start(self._wire.play([*earlier[0].events, reply]))
        else:
            preparations = self._preparations(call["method"], has_other_scripts=True)
            step = self._recording = _Step(call["params"])
            self._steps.append(step)

            def on_reply(reply: Message) -> None:
                step.result, self._recording = reply.get("result", {}), None
                if "error" in reply:
                    self.footprint.spoil("a context could not be set up")
                self._wire.connection.to_client(reply)

            self._forward(call, preparations, on_reply)
        self._steps_taken += 1

    def _preparations(
        self, method: str, *, has_other_scripts: bool = False
    ) -> list[Awaitable[Any]]:
        """Return what must be done before a call, for it to work as in a new context."""
        work: list[Awaitable[Any]] = []
        if has_other_scripts or method == "newPage":
            while len(self._steps) > self._steps_taken:
                script = self._steps.pop().result["disposable"]["guid"]
                work.append(self._wire.ask(script, "dispose"))
        if self.is_closing or method in _LOAD_NOTHING:
            return work
        if self._view.must_grow_for(method, is_safe=not self.footprint.why_it_stays):
            work.append(self._view.grow())
        if not self._keeper:
            return work
        if self.footprint.why_it_stays:  # such a call may show the cache, or the keeper
            work.append(self._stop_being_warm(self._keeper))
            self._keeper = None
        elif self._files.is_inherited and (self._needs_cold_cache or self._files.is_stale()):
            self._files.forget_inherited()
            work.append(self._keeper.clear_cache())
        return work

    async def _stop_being_warm(self, keeper: Keeper) -> None:
        if self._files.is_inherited:
            await keeper.clear_cache()
        await keeper.close()

    def _forward(
        self,
        call: Message,
        preparations: list[Awaitable[Any]],
        on_reply: Callable[[Message], None] | None = None,
    ) -> None:
        def send() -> None:
            if on_reply:
                self._wire.forward(call, on_reply)
            else:
                self._wire.connection.to_driver(call)

        async def prepare_and_send() -> None:
            try:
                await asyncio.wait_for(asyncio.gather(*preparations), _CLEANING_SECONDS)
            except (Refused, TimeoutError):
                message = "Trivet could not prepare the reused context. Set reuse_tabs = false."
                error = {"error": {"name": "Error", "message": message, "stack": ""}}
                self.footprint.spoil(_NOT_CLEAN)
                (on_reply or self._wire.connection.to_client)({"id": call["id"], "error": error})
            else:
                send()

        if preparations:
            self._wire.start(prepare_and_send())
        else:
            send()

    async def _close(self, call: Message) -> None:
        footprint = self.footprint
        footprint.end()
        if self.tests >= _MOST_TESTS:
            footprint.spoil(f"a context serves at most {_MOST_TESTS} tests")
        if not footprint.why_it_stays:
            self._is_hidden = True
            with suppress(Refused, TimeoutError, LookupError):
                self.is_idle = await asyncio.wait_for(self._clean(), _CLEANING_SECONDS)
        if not self.is_idle:
            self._is_hidden = False
            footprint.spoil(_NOT_CLEAN)
            self._wire.connection.to_driver(call)
            return
        disconnect = self._wire.connection.disconnect(self._kinds)
        self._kinds = {}
        await self._wire.play(
            {"guid": self._guid, "method": one} for one in ("close", "__dispose__")
        )
        disconnect()
        self._wire.connection.to_client({"id": call["id"]})

    async def _clean(self) -> bool:
        if self.footprint.has_routes:
            await self._wire.ask(self._guid, "setNetworkInterceptionPatterns", patterns=[])
        if not self._keeper:
            self._keeper = Keeper(self._wire, self._guid, self._origin)
            await self._keeper.open()
        if not self._files.can_be_kept():
            self._files.forget()
            await self._keeper.clear_cache()
        return await self._keeper.clear_storage()

    def _abandon(self) -> None:
        if self._guid:
            _Abandoned(self._wire, self._guid, self._owned)
        self._guid, self._keeper, self._kinds, self._owned, self._steps = "", None, {}, set(), []
        self.tests = 0
        self._files.forget()


class _Abandoned:
    """Closes a context, and keeps its last events from a client that no longer knows it."""

    def __init__(self, wire: Wire, context: str, guids: set[str]) -> None:
        self._wire, self._guids = wire, guids
        wire.owners.update(dict.fromkeys(guids, self))
        wire.post(context, "close", self._on_closed)

    def on_call(self, call: Message) -> None:
        self._wire.connection.to_driver(call)

    def on_event(self, event: Message) -> None:
        if event["method"] == "__create__":
            self._guids.add(event["params"]["guid"])
            self._wire.owners[event["params"]["guid"]] = self

    def _on_closed(self, _: Message) -> None:
        for guid in self._guids:
            del self._wire.owners[guid]
