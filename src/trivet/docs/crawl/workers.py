"""Waits for the workers of a scan's tab to do what they have been given."""

import json
import time
from contextlib import ExitStack, suppress
from importlib.resources import files
from typing import Any

from playwright.sync_api import CDPSession, Error, Page

_TRACKER = files(__package__).joinpath("pending_work.js").read_text(encoding="utf-8")
_PATIENCE_SECONDS = 10
_MAX_ROUNDS = 20
_START_POLL_MS = 20
_MAX_START_POLLS = 200


class Workers:
    """Playwright's `Worker.evaluate` comes too late to watch timers, and has no time-out."""

    def __init__(self, page: Page, session: CDPSession, context_id: str) -> None:
        self._page, self._session, self._context_id = page, session, context_id
        self.scripts: set[str] = set()
        """The URLs from which the page has started workers."""
        self.busy: set[str] = set()
        """Those that the scan stopped waiting for."""
        self._started = self._activity = self._rounds = self._start_polls = 0
        self._urls: dict[str, str] = {}
        """The script of each running worker, by its session."""
        self._asked: dict[str, int] = {}
        """The message that each busy worker has yet to answer."""
        self._last_id = 0
        session.on("Target.attachedToTarget", self._on_started)
        session.on("Target.detachedFromTarget", self._on_ended)
        session.on("Target.receivedMessageFromTarget", self._on_message)
        options = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": False}
        session.send("Target.setAutoAttach", {**options, "filter": [{"type": "worker"}]})

    def begin(self) -> None:
        self.scripts, self.busy = set(), set()
        self._started = self._activity = self._rounds = self._start_polls = 0

    def let_work(self, report: dict[str, Any], *, had_requests: bool) -> bool:
        """Wait for the workers in the page's report. Return whether they may have done anything."""
        running = [worker for worker in report["started"] if not worker["has_ended"]]
        shared = {worker["script"] for worker in running if worker["is_shared"]}
        targets = self._shared_targets() if shared else {}
        dedicated = sum(not worker["is_shared"] for worker in running)
        if self._started < dedicated or shared - targets.keys():
            self._start_polls += 1
            if self._start_polls > _MAX_START_POLLS:
                self.busy |= {worker["script"] for worker in running}
                return False
            self._page.wait_for_timeout(_START_POLL_MS)
            return True
        # A worker that talks to its page without end is like an interval, and is left alone.
        is_active = report["activity"] != self._activity and self._rounds < _MAX_ROUNDS
        if is_active:
            self._activity, self._rounds = report["activity"], self._rounds + 1
        if is_active or had_requests:
            with ExitStack() as sessions:
                for script in shared:
                    self._attach(targets[script], sessions)
                self._wait_until_idle()
        return is_active

    def _shared_targets(self) -> dict[str, str]:
        reply = self._session.send("Target.getTargets", {"filter": [{"type": "shared_worker"}]})
        own = (
            one for one in reply["targetInfos"] if one.get("browserContextId") == self._context_id
        )
        return {target["url"]: target["targetId"] for target in own}

    def _attach(self, target: str, sessions: ExitStack) -> None:
        """A shared worker outlives its page, so the scan is attached to it only while it waits."""
        sessions.enter_context(suppress(Error))  # it may end at any time
        with suppress(Error):
            params = {"targetId": target, "flatten": False}
            attached = self._session.send("Target.attachToTarget", params)
            sessions.callback(self._session.send, "Target.detachFromTarget", attached)

    def _wait_until_idle(self) -> None:
        for worker in list(self._urls):
            self._ask(worker)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self._asked.keys() & self._urls.keys() and time.monotonic() < deadline:
            self._page.wait_for_timeout(2)  # Playwright delivers events only during a call
        asked, self._asked = self._asked, {}
        self.busy |= {self._urls.pop(worker) for worker in asked if worker in self._urls}

    def _ask(self, worker: str) -> None:
        self._asked[worker] = self._last_id + 1
        self._send(
            worker, "Runtime.evaluate", expression="__trivet.finishWork()", awaitPromise=True
        )

    def _send(self, worker: str, method: str, **params: object) -> None:
        self._last_id += 1
        message = json.dumps({"id": self._last_id, "method": method, "params": params})
        with suppress(Error):  # the worker has ended
            self._session.send(
                "Target.sendMessageToTarget", {"sessionId": worker, "message": message}
            )

    def _on_started(self, event: dict[str, Any]) -> None:
        worker = event["sessionId"]
        self._urls[worker] = event["targetInfo"]["url"]
        self._started += event["targetInfo"]["type"] == "worker"
        self._send(worker, "Runtime.evaluate", expression=_TRACKER)
        self._send(worker, "Runtime.runIfWaitingForDebugger")

    def _on_ended(self, event: dict[str, Any]) -> None:
        self._urls.pop(event["sessionId"], None)

    def _on_message(self, event: dict[str, Any]) -> None:
        worker, message = event["sessionId"], json.loads(event["message"])
        if message.get("method") == "Inspector.targetCrashed":  # a shared worker has closed
            self._urls.pop(worker, None)
        if worker not in self._asked or message.get("id") != self._asked[worker]:
            return
        if message.get("result", {}).get("result", {}).get("value"):
            del self._asked[worker]
        else:
            self._ask(worker)
