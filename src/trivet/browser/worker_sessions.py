"""Connects to each shared or service worker of a Chromium, as it starts.

Playwright reports nothing of a shared worker, and not the errors of a service worker.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from playwright.sync_api import Browser, BrowserContext, CDPSession, Error

Listener = Callable[[str, str, dict[str, Any]], None]
"""It takes the kind of a worker, and the method and parameters of one of its CDP events."""
_KINDS = ("shared_worker", "service_worker")
_RESPONSES = "performance.getEntriesByType('resource').map(one => [one.name, one.responseStatus])"


@dataclass
class _Worker:
    kind: str
    context: BrowserContext | None = None
    is_running: bool = True
    unanswered: int = 0
    events: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    """Those that came before its context was known."""


class WorkerSessions:
    """One for each browser. It costs a context nothing until that starts such a worker."""

    def __init__(self, browser: Browser) -> None:
        self.listeners: dict[BrowserContext, Listener] = {}
        self._contexts: dict[str, BrowserContext] = {}
        """By the id that CDP has for it."""
        self._workers: dict[str, _Worker] = {}
        """By the id of its session."""
        self.started = 0
        """How many such workers the browser has had."""
        self._attaching: set[str] = set()
        self._ids = count(1)
        self._session = browser.new_browser_cdp_session()
        self._session.on("Target.attachedToTarget", self._on_attached)
        self._session.on("Target.receivedMessageFromTarget", self._on_message)
        self._session.on("Target.detachedFromTarget", self._on_detached)
        params = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True}
        kinds = [{"type": kind} for kind in _KINDS]
        self._session.send("Target.setAutoAttach", {**params, "filter": kinds})

    def ask_workers_of(self, context: BrowserContext) -> None:
        """A worker's answer comes after all that it has to report."""
        for session_id, worker in list(self._workers.items()):
            if worker.context == context and worker.is_running:
                self._send(session_id, "Log.enable")

    def has_questions(self) -> bool:
        return any(one.is_running and one.unanswered for one in self._workers.values())

    def stop_asking(self) -> None:
        """A worker that never started must not hold up every later test."""
        for worker in self._workers.values():
            worker.is_running = worker.is_running and not worker.unanswered

    def forget(self, context: BrowserContext) -> None:
        self.listeners.pop(context, None)
        self._contexts = {key: one for key, one in self._contexts.items() if one != context}

    def _on_attached(self, event: dict[str, Any]) -> None:
        """Playwright gives no way to use the event's own session, so this opens a second one."""
        target = event["targetInfo"]
        if target["targetId"] in self._attaching:  # Chromium announces the second one too
            return
        self.started += 1
        self._attaching.add(target["targetId"])
        with suppress(Error):  # the worker has ended already
            self._attach(target)
        self._attaching.discard(target["targetId"])
        with suppress(Error):  # a service worker waits for this
            self._session.send("Target.detachFromTarget", {"sessionId": event["sessionId"]})

    def _attach(self, target: dict[str, Any]) -> None:
        """Nothing holds a shared worker back, so the domain that replays nothing comes first."""
        params = {"targetId": target["targetId"], "flatten": False}
        session_id = self._session.send("Target.attachToTarget", params)["sessionId"]
        worker = self._workers[session_id] = _Worker(target["type"])
        self._send(session_id, "Network.enable")
        worker.context = self._context_with(target.get("browserContextId", ""))
        if not worker.context:
            self._session.send("Target.detachFromTarget", {"sessionId": session_id})
            return
        self._send(session_id, "Runtime.enable")
        self._send(session_id, "Log.enable")
        self._send(session_id, "Audits.enable")
        if worker.kind == "shared_worker":
            self._send(session_id, "Runtime.evaluate", expression=_RESPONSES, returnByValue=True)

    def _context_with(self, context_id: str) -> BrowserContext | None:
        for context in self.listeners.keys() - self._contexts.values():
            if context_id not in self._contexts and context.pages:
                with suppress(Error):
                    session = context.new_cdp_session(context.pages[-1])
                    target = session.send("Target.getTargetInfo")["targetInfo"]
                    self._contexts[target["browserContextId"]] = context
        return self._contexts.get(context_id)

    def _send(self, session_id: str, method: str, **arguments: object) -> None:
        command = {"id": next(self._ids), "method": method, "params": arguments}
        if session_id in self._workers:
            self._workers[session_id].unanswered += 1
            params = {"sessionId": session_id, "message": json.dumps(command)}
            with suppress(Error):
                self._session.send("Target.sendMessageToTarget", params)

    def _on_message(self, event: dict[str, Any]) -> None:
        message, session_id = json.loads(event["message"]), event["sessionId"]
        worker = self._workers.get(session_id)
        if not worker:
            return
        if "id" in message:
            worker.unanswered -= 1
            worker.is_running = worker.is_running or "result" in message
            for url, status in message.get("result", {}).get("result", {}).get("value", ()):
                response = {"requestId": "", "response": {"url": url, "status": status or 0}}
                worker.events.append(("Network.responseReceived", response))
        elif message["method"] == "Inspector.targetCrashed":  # it has stopped, and may start again
            worker.is_running = False
        elif message["method"] == "Inspector.targetReloadedAfterCrash":
            self._send(session_id, "Runtime.runIfWaitingForDebugger")
        else:
            worker.events.append((message["method"], message.get("params", {})))
        while worker.context and worker.events:
            method, params = worker.events.pop(0)
            if worker.context in self.listeners:
                self.listeners[worker.context](worker.kind, method, params)

    def _on_detached(self, event: dict[str, Any]) -> None:
        self._workers.pop(event["sessionId"], None)


def audit_dedicated_workers(
    tab: CDPSession, unanswered: set[str], on_issue: Callable[[dict[str, Any]], None]
) -> None:
    """Pass on the issues of a tab's workers. Those in `unanswered` have yet to list their first."""

    def on_attached(event: dict[str, Any]) -> None:
        message = json.dumps({"id": 1, "method": "Audits.enable"})
        params = {"sessionId": event["sessionId"], "message": message}
        if is_catching_up:
            unanswered.add(event["sessionId"])
        with suppress(Error):  # the worker has ended already
            tab.send("Target.sendMessageToTarget", params)

    def on_message(event: dict[str, Any]) -> None:
        message = json.loads(event["message"])
        if "id" in message:
            unanswered.discard(event["sessionId"])
        elif message["method"] == "Audits.issueAdded":
            on_issue(message["params"]["issue"])

    tab.on("Target.attachedToTarget", on_attached)
    tab.on("Target.receivedMessageFromTarget", on_message)
    tab.on("Target.detachedFromTarget", lambda event: unanswered.discard(event["sessionId"]))
    params = {"autoAttach": True, "waitForDebuggerOnStart": False, "flatten": False}
    is_catching_up = True
    tab.send("Target.setAutoAttach", {**params, "filter": [{"type": "worker"}]})
    is_catching_up = False


_SESSIONS: dict[Browser, WorkerSessions] = {}


def worker_sessions_of(browser: Browser) -> WorkerSessions:
    if browser not in _SESSIONS:
        _SESSIONS[browser] = WorkerSessions(browser)
        browser.on("disconnected", _forget)
    return _SESSIONS[browser]


def _forget(browser: Browser) -> None:
    _SESSIONS.pop(browser, None)
