"""Waits for the workers of a scan's tab to do what they have been given."""

import json
import time
from contextlib import ExitStack, suppress
from functools import partial
from importlib.resources import files
from typing import Any

from playwright.sync_api import CDPSession, Error, Page

_TRACKER = files(__package__).joinpath("pending_work.js").read_text(encoding="utf-8")
_AUTO_ATTACH = {
    "autoAttach": True,
    "waitForDebuggerOnStart": True,
    "flatten": False,
    "filter": [{"type": "worker"}],
}
_PATIENCE_SECONDS = 5
_MAX_ROUNDS = 20
_START_POLL_MS = 20
_MAX_START_POLLS = 200
_Worker = tuple[str, ...]
"""A worker's session, after those of the workers that it is nested in. The page has none."""


class Workers:
    """Playwright's `Worker.evaluate` comes too late to watch timers, and has no time-out."""

    def __init__(self, page: Page, session: CDPSession, context_id: str) -> None:
        self._page, self._session, self._context_id = page, session, context_id
        self._urls: dict[_Worker, str] = {}
        """The script of each running worker."""
        self._last_id = 0
        self.begin()
        session.on("Target.attachedToTarget", partial(self._on_started, ()))
        session.on("Target.detachedFromTarget", partial(self._on_ended, ()))
        session.on("Target.receivedMessageFromTarget", partial(self._on_message, ()))
        session.send("Target.setAutoAttach", _AUTO_ATTACH)

    def begin(self) -> None:
        self.scripts: set[str] = set()
        """The URLs from which the page has started workers."""
        self.busy: set[str] = set()
        """The workers, and their responses, that the scan stopped waiting for."""
        self.overdue: set[str] = set()
        """The scripts of the workers that the last wait was too short for."""
        self._asked: dict[_Worker, int] = {}
        """The message that each busy worker has yet to answer."""
        self._started = self._start_polls = 0
        self._activity = self._rounds = self._overdue_rounds = 0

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
        has_talked = report["activity"] != self._activity
        self._activity = report["activity"]
        if has_talked:
            self._rounds += 1
        # A worker that talks to its page without end is like an interval, and is left alone.
        is_active = has_talked and self._rounds <= _MAX_ROUNDS
        if has_talked and self.overdue:
            self._overdue_rounds += 1
            if self._overdue_rounds > 1:  # it never pauses, but it has not hung either
                self.busy |= self.overdue
        is_active = is_active or bool(self.overdue or self._asked)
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
        for worker, script in list(self._urls.items()):
            if script not in self.busy:
                self._ask(worker)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self._asked.keys() & self._urls.keys() and time.monotonic() < deadline:
            self._page.wait_for_timeout(2)  # Playwright delivers events only during a call
        asked, self._asked = self._asked, {}
        self.overdue = {self._urls[worker] for worker in asked if worker in self._urls}

    def _ask(self, worker: _Worker) -> None:
        self._asked[worker] = self._last_id + 1
        question = {"expression": "__trivet.finishWork()", "awaitPromise": True}
        self._send(worker, "Runtime.evaluate", {**question, "returnByValue": True})

    def _send(self, worker: _Worker, method: str, params: dict[str, Any]) -> None:
        """Wrap the message once for each session that it passes through."""
        for session in reversed(worker):
            self._last_id += 1
            message = json.dumps({"id": self._last_id, "method": method, "params": params})
            method = "Target.sendMessageToTarget"
            params = {"sessionId": session, "message": message}
        with suppress(Error):  # the worker has ended
            self._session.send(method, params)

    def _on_started(self, parent: _Worker, event: dict[str, Any]) -> None:
        worker = (*parent, event["sessionId"])
        self._urls[worker] = event["targetInfo"]["url"]
        self._send(worker, "Runtime.evaluate", {"expression": _TRACKER})
        self._send(worker, "Target.setAutoAttach", _AUTO_ATTACH)
        self._send(worker, "Runtime.runIfWaitingForDebugger", {})
        if parent:  # the page's report says nothing of this one
            self._ask(worker)
        elif event["targetInfo"]["type"] == "worker":
            self._started += 1

    def _on_ended(self, parent: _Worker, event: dict[str, Any]) -> None:
        self._forget((*parent, event["sessionId"]))

    def _forget(self, ended: _Worker) -> None:
        self._urls = {one: url for one, url in self._urls.items() if one[: len(ended)] != ended}

    def _on_message(self, parent: _Worker, event: dict[str, Any]) -> None:
        worker, message = (*parent, event["sessionId"]), json.loads(event["message"])
        match message.get("method"):
            case "Target.attachedToTarget":
                self._on_started(worker, message["params"])
            case "Target.detachedFromTarget":
                self._on_ended(worker, message["params"])
            case "Target.receivedMessageFromTarget":
                self._on_message(worker, message["params"])
            case "Inspector.targetCrashed":  # a shared worker has closed
                self._forget(worker)
            case None if message.get("id", 0) == self._asked.get(worker):
                self._on_answer(worker, message.get("result", {}).get("result", {}).get("value"))

    def _on_answer(self, worker: _Worker, overdue_bodies: list[str] | None) -> None:
        if overdue_bodies is None:  # it has not started yet
            self._ask(worker)
        else:
            self.busy.update(overdue_bodies)
            del self._asked[worker]
