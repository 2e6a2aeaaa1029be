"""A browser context that outlives its test, and that the next test gets as a new one.

Playwright's client is told that the context has closed, and is later told once more how it was
made. So each test has objects of its own, without listeners or time-outs, and a finished test's
are closed. Its tab is a new one too, in the process that the keeper has kept warm.
"""

import asyncio
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from trivet.browser.guard.proxy import Proxy
from trivet.browser.reuse import time_and_locale
from trivet.browser.reuse.cached_files import CachedFiles, Site
from trivet.browser.reuse.client_view import ClientView
from trivet.browser.reuse.footprint import Footprint
from trivet.browser.reuse.keeper import Keeper
from trivet.browser.reuse.small_view import SmallView
from trivet.browser.reuse.wire import Handler, Message, Refused, Wire
from trivet.support.origins import Origin

_SECONDS = 10
_MOST_TESTS = 100
"""The process grows a little with each tab."""
_FAILURES = (Refused, TimeoutError, LookupError)  # the last if the protocol has changed
_HOLDING_UP_A_PAGE = ("Dialog", "Route")
_NOT_CLEAN = "an earlier test's context could not be cleaned"
_NOT_READY = "Trivet could not prepare a reused context for this call. Set reuse_tabs = false."


@dataclass
class _Step:
    """A call that set the context up, and what the driver replied."""

    params: dict[str, Any]
    events: list[Message] = field(default_factory=list)
    result: dict[str, Any] = field(default_factory=dict)


class WarmContext:
    def __init__(self, wire: Wire, browser: str, origin: Origin, site: Site | None) -> None:
        self._wire, self._browser, self._origin = wire, browser, origin
        self.proxy: Proxy | None = None
        """The network guard's. A context cannot be given another."""
        self.tests = 0
        self.is_idle = False
        """Whether it is clean, and waiting for a test."""
        self.is_closing = False
        self._files = CachedFiles(site)
        self.footprint = Footprint(origin, self._files)
        self._small_view = SmallView(wire)
        self._client = ClientView(wire, self, browser)
        self._keeper: Keeper | None = None
        self._steps: list[_Step] = []
        """`newContext`, and then each `addInitScript`."""
        self._steps_taken = 0
        self._recording: _Step | None = None
        self._needs_empty_cache = False
        self._preparing: asyncio.Task[None] | None = None
        """It ends as the last call that had to wait is sent."""

    @contextmanager
    def lent(self, *, empty_cache: bool) -> Iterator[None]:
        """Be the result of the browser's next `new_context`."""
        self._files.begin_test()
        self.footprint = Footprint(self._origin, self._files)
        self._small_view = SmallView(self._wire)
        self.is_idle = self.is_closing = False
        self._steps_taken, self._needs_empty_cache = 0, empty_cache
        self._wire.owners[self._browser] = self
        try:
            yield
        finally:
            self._wire.owners.pop(self._browser, None)
        self.tests += 1

    def discard(self) -> None:
        self._client.close_in_the_driver()
        if self.proxy:
            self.proxy.close()

    def on_call(self, call: Message) -> None:
        kind, method = self._client.kinds.get(call["guid"], ""), call["method"]
        if method == "newContext" or (kind, method) == ("BrowserContext", "addInitScript"):
            self._set_up(call)
        elif self.is_closing and (kind, method) == ("BrowserContext", "close"):
            self._wire.start(self._close(call))
        elif self.is_closing and (kind, method) == ("APIRequestContext", "dispose"):
            self._wire.start(self._wire.play([{"id": call["id"]}]))
        else:
            is_safe = self.footprint.on_call(kind, method, call.get("params") or {})
            self._send_after(self._preparations(kind, call, is_safe=is_safe), call)

    def on_event(self, event: Message) -> None:
        if self._note(event):
            if self._recording:
                self._recording.events.append(event)
            self._wire.connection.to_client(event)
        if self._keeper:
            self._keeper.on_event(event)

    @property
    def has_lost_its_process(self) -> bool:
        return not self._keeper or self._keeper.has_gone

    def _note(self, event: Message) -> bool:
        """Return whether the event is for the running test."""
        if not self._client.admit(event):
            return False
        if event["method"] == "context":  # the browser's later objects are not this context's
            del self._wire.owners[self._browser]
        self.footprint.on_event(event)
        self._small_view.on_event(event)
        return True

    def _set_up(self, call: Message) -> None:
        """Repeat the driver's reply if the test before made the same call at this point."""
        earlier = self._steps[self._steps_taken :]
        if earlier and earlier[0].params == call["params"]:
            events = filter(self._note, earlier[0].events)
            self._wire.start(
                self._wire.play([*events, {"id": call["id"], "result": earlier[0].result}])
            )
        else:
            if earlier and call["method"] == "newContext":  # as when the selectors have changed
                self._start_afresh()
            self._record(call)
        self._steps_taken += 1

    def _record(self, call: Message) -> None:
        def on_reply(reply: Message) -> None:
            step.result, self._recording = reply.get("result", {}), None
            if "error" in reply:
                self.footprint.spoil(_NOT_CLEAN)
            self._wire.connection.to_client(reply)

        removals = self._remove_earlier_scripts()
        step = self._recording = _Step(call["params"])
        self._steps.append(step)
        self._send_after(removals, call, on_reply)

    def _remove_earlier_scripts(self) -> list[Awaitable[Any]]:
        earlier, self._steps = self._steps[self._steps_taken :], self._steps[: self._steps_taken]
        return [self._wire.ask(step.result["disposable"]["guid"], "dispose") for step in earlier]

    def _start_afresh(self) -> None:
        self._client.close_in_the_driver()
        self._files.forget()
        self._keeper, self._steps, self.tests = None, [], 0

    def _preparations(self, kind: str, call: Message, *, is_safe: bool) -> list[Awaitable[Any]]:
        """Return what must be done before a call, for it to work as in a new context."""
        method = call["method"]
        work = self._remove_earlier_scripts() if method == "newPage" else []
        if self._small_view.must_grow_for(method, is_safe=is_safe):
            work.append(self._small_view.grow())
        if not self._keeper:
            # The process would end with its last tab.
            if kind == "CDPSession" and call["params"].get("method") == "Target.closeTarget":
                work.append(self._open_keeper())
        elif not is_safe:  # such a call may show the cache, or the keeper
            work.append(self._close_keeper(self._keeper))
            self._keeper = None
        elif kind not in ("BrowserContext", "CDPSession", "Tracing") and self._has_wrong_cache():
            self._files.forget_inherited()
            work.append(self._keeper.clear_cache())
        return work

    def _has_wrong_cache(self) -> bool:
        return self._files.is_inherited and (self._needs_empty_cache or self._files.is_stale())

    def _send_after(
        self, preparations: list[Awaitable[Any]], call: Message, on_reply: Handler | None = None
    ) -> None:
        async def prepare_and_send() -> None:
            try:
                await asyncio.wait_for(asyncio.gather(*preparations), _SECONDS)
            except _FAILURES:
                self.footprint.spoil(_NOT_CLEAN)
                error = {"error": {"name": "Error", "message": _NOT_READY, "stack": ""}}
                (on_reply or self._wire.connection.to_client)({"id": call["id"], "error": error})
            else:
                self._wire.forward(call, on_reply)

        # The client does not wait for every call, as for `context.on`, so none may be overtaken.
        is_an_answer = self._client.kinds.get(call["guid"]) in _HOLDING_UP_A_PAGE
        if self._preparing and not self._preparing.done() and not is_an_answer:
            preparations.append(self._preparing)
        if preparations:
            self._preparing = self._wire.start(prepare_and_send())
        else:
            self._wire.forward(call, on_reply)

    async def _open_keeper(self) -> None:
        if self.footprint.why_it_stays:
            return
        keeper = Keeper(self._wire, self._client.context, self._origin)
        self._client.hides_new_tabs = True
        try:
            await asyncio.wait_for(keeper.open(), _SECONDS / 2)
            self._keeper = keeper
        except _FAILURES:
            self.footprint.spoil(_NOT_CLEAN)
        self._client.hides_new_tabs = False

    async def _close_keeper(self, keeper: Keeper) -> None:
        if self._files.is_inherited:
            await keeper.clear_cache()
        await keeper.close()
        options = self._steps[0].params
        commands = time_and_locale.commands_for(options.get("timezoneId"), options.get("locale"))
        for guid, kind in self._client.kinds.items():
            if kind == "CDPSession":  # the guard has one for each tab
                for method, params in commands.items():
                    self._wire.post(guid, "send", lambda _: None, method=method, params=params)

    async def _close(self, call: Message) -> None:
        self.footprint.end()
        if self.tests >= _MOST_TESTS:
            self.footprint.spoil(f"a context serves at most {_MOST_TESTS} tests")
        if not self._keeper:
            await self._open_keeper()
        if self._keeper and not self.footprint.why_it_stays:
            with suppress(*_FAILURES):
                is_clean = await asyncio.wait_for(self._clean(self._keeper), _SECONDS)
                self.is_idle = is_clean and not self.footprint.why_it_stays
        if self.is_idle:
            await self._client.close_in_the_client()
            self._wire.connection.to_client({"id": call["id"]})
        else:
            self.footprint.spoil(_NOT_CLEAN)
            self._wire.forward(call)

    async def _clean(self, keeper: Keeper) -> bool:
        if self.footprint.has_routes:
            await self._wire.ask(
                self._client.context, "setNetworkInterceptionPatterns", patterns=[]
            )
        if not self._files.can_be_kept():
            self._files.forget()
            await keeper.clear_cache()
        return await keeper.clear_storage()
