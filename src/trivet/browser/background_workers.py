"""Watches Chromium's shared and service workers over CDP, since Playwright omits their errors.

Nothing is sent until a page starts such a worker. It then replays what it has logged so far.
"""

import json
import re
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

from playwright.sync_api import CDPSession, Error, Page

from trivet.browser.chromium_log import read_entry, read_handshake
from trivet.browser.guard.guard import Guard
from trivet.browser.load_faults import LoadFaults
from trivet.browser.recording import (
    ErrorResponse,
    FailedLoad,
    LoggedError,
    PageError,
    PolicyViolation,
)
from trivet.browser.script_faults import ScriptFaults, url_of

_KINDS = ("shared_worker", "service_worker")
# The network domain does not replay, so the worker is asked about the responses that it has had.
_EARLIER_RESPONSES = "performance.getEntriesByType('resource').map(e => [e.name, e.responseStatus])"
_SOCKET = re.compile(r"WebSocket connection to '(?P<url>.+?)' failed: ?(?P<why>.*)")


class BackgroundWorkers:
    def __init__(self, scripts: ScriptFaults, loads: LoadFaults, guard: Guard | None) -> None:
        self._scripts, self._loads, self._guard = scripts, loads, guard
        self._session: CDPSession | None = None
        self.is_watching = False
        self._context_id = ""
        self._page = ""
        """The page that started the latest worker."""
        self._running: set[str] = set()
        """The ids of the workers' sessions."""
        self._requests: dict[str, dict[str, Any]] = {}
        self._ids = count(1)
        self.unanswered: dict[int, str] = {}
        """The session of each command that a worker has not yet carried out."""

    def watch(self, page: Page) -> None:
        """Watch every such worker of the page's context from now on."""
        self._page = url_of(page)
        if self.is_watching:
            return
        self.is_watching = True
        try:
            session = page.context.new_cdp_session(page)
            target = session.send("Target.getTargetInfo")["targetInfo"]
            self._context_id = target["browserContextId"]
            browser = page.context.browser
            if browser:  # a worker outlives the page that started it
                session = browser.new_browser_cdp_session()
            self._session = session
            session.on("Target.targetCreated", self._on_created)
            session.on("Target.receivedMessageFromTarget", self._on_message)
            session.on("Target.detachedFromTarget", lambda event: self._forget(event["sessionId"]))
            kinds = [{"type": kind} for kind in _KINDS]
            session.send("Target.setDiscoverTargets", {"discover": True, "filter": kinds})
        except Error:  # the page has closed, so the next worker tries again
            self.is_watching = False

    def catch_up(self) -> None:
        """Ask each worker something, since its answer comes after all that it has reported."""
        for session_id in list(self._running):
            self._send(session_id, "Log.enable")

    def give_up(self) -> None:
        """A worker that never started must not hold up every later test."""
        for session_id in set(self.unanswered.values()):
            self._forget(session_id)

    def close(self) -> None:
        if self._session:
            self._session.detach()

    def _on_created(self, event: dict[str, Any]) -> None:
        target = event["targetInfo"]
        if not self._session or target.get("browserContextId") != self._context_id:
            return
        attaching = next(self._ids)
        self.unanswered[attaching] = ""
        with suppress(Error):
            # Playwright cannot pass on the messages of a flat session that it did not open.
            params = {"targetId": target["targetId"], "flatten": False}
            session_id = self._session.send("Target.attachToTarget", params)["sessionId"]
            self._running.add(session_id)
            if target["type"] == "shared_worker":  # Playwright reports a service worker's requests
                self._send(session_id, "Network.enable")
                self._send(
                    session_id,
                    "Runtime.evaluate",
                    expression=_EARLIER_RESPONSES,
                    returnByValue=True,
                )
            self._send(session_id, "Runtime.enable")
            self._send(session_id, "Log.enable")
        self.unanswered.pop(attaching, None)

    def _send(self, session_id: str, method: str, **arguments: object) -> None:
        assert self._session
        number = next(self._ids)
        self.unanswered[number] = session_id
        command = {"id": number, "method": method, "params": arguments}
        params = {"sessionId": session_id, "message": json.dumps(command)}
        try:
            self._session.send("Target.sendMessageToTarget", params)
        except Error:
            self._forget(session_id)

    def _forget(self, session_id: str) -> None:
        self._running.discard(session_id)
        for number in [number for number, of in self.unanswered.items() if of == session_id]:
            del self.unanswered[number]

    def _on_message(self, event: dict[str, Any]) -> None:
        message, session_id = json.loads(event["message"]), event["sessionId"]
        self.unanswered.pop(message.get("id"), None)
        for url, status in message.get("result", {}).get("result", {}).get("value", ()):
            self._on_response({"url": url, "method": "GET"}, status or 0)
        params = message.get("params", {})
        match message.get("method"):
            case "Runtime.exceptionThrown":
                self._on_exception(params["exceptionDetails"])
            case "Runtime.consoleAPICalled" if params["type"] in ("error", "assert"):
                self._on_console_error(params)
            case "Log.entryAdded":
                self._on_entry(params["entry"])
            case "Network.requestWillBeSent":
                self._requests[params["requestId"]] = params["request"]
            case "Network.responseReceived":
                asked = {"url": params["response"]["url"], "method": "GET"}
                request = self._requests.pop(params["requestId"], asked)
                self._on_response(request, params["response"]["status"])
            case "Network.loadingFailed" if params["requestId"] in self._requests:
                request, reason = self._requests.pop(params["requestId"]), params["errorText"]
                self._add(FailedLoad(request["url"], "fetch", reason, method=request["method"]))
            case "Inspector.targetCrashed":  # it has stopped, and may be started again
                self._forget(session_id)
            case "Inspector.targetReloadedAfterCrash":
                self._running.add(session_id)
                self._send(session_id, "Runtime.runIfWaitingForDebugger")

    def _on_response(self, request: dict[str, Any], status: int) -> None:
        if status >= 400:
            self._add(ErrorResponse(status, request["url"], "fetch", request["method"]))

    def _add(self, found: ErrorResponse | FailedLoad) -> None:
        setback = self._loads.add_bare(replace(found, page=self._page))
        if setback:
            self._scripts.note_setback(None, setback)

    def _on_exception(self, details: dict[str, Any]) -> None:
        thrown = details.get("exception", {"value": details["text"]})
        stack = _shown(thrown)
        error = PageError(stack.partition("\n    at ")[0], stack, self._page, _content(thrown))
        self._scripts.add_error(None, error, _place(details))

    def _on_console_error(self, call: dict[str, Any]) -> None:
        frames = call.get("stackTrace", {}).get("callFrames") or [{}]
        error = LoggedError(" ".join(map(_shown, call["args"])))
        for stack in (_shown(one) for one in call["args"] if one.get("subtype") == "error"):
            error = LoggedError(stack.partition("\n    at ")[0], stack, kind="exception")
        self._scripts.add_logged(None, replace(error, page=self._page), _place(frames[0]))

    def _on_entry(self, entry: dict[str, Any]) -> None:
        text, url = entry["text"], entry.get("url", "")
        if self._guard:
            self._guard.read_log(text)
        socket = _SOCKET.match(text)
        if socket:
            self._add(read_handshake(socket["url"], socket["why"], self._page))
        found = read_entry(entry["level"], text, url, entry.get("lineNumber", 0) + 1)
        if isinstance(found, PolicyViolation):
            self._scripts.add_violation(None, replace(found, page=self._page))
        elif isinstance(found, LoggedError):
            self._scripts.add_logged(None, replace(found, page=self._page))


def _shown(value: dict[str, Any]) -> str:
    return str(value.get("description") or value.get("value", value.get("type")))


def _content(value: dict[str, Any]) -> str:
    if value.get("subtype") == "error" or "preview" not in value:
        return ""
    properties = {one["name"]: one.get("value") for one in value["preview"]["properties"]}
    return json.dumps(properties, ensure_ascii=False, separators=(",", ":"))


def _place(where: dict[str, Any]) -> str:
    line, column = where.get("lineNumber", 0) + 1, where.get("columnNumber", 0) + 1
    return f"{where.get('url', '')}:{line}:{column}"
