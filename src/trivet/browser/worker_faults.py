"""Reads the CDP events of a context's shared and service workers, for the faults in them."""

import json
import re
from dataclasses import replace
from typing import Any

from trivet.browser.chromium_log import read_entry, read_handshake, read_issue
from trivet.browser.guard.guard import Guard
from trivet.browser.load_faults import LoadFaults
from trivet.browser.recording import (
    ErrorResponse,
    FailedLoad,
    LoggedError,
    PageError,
    PolicyViolation,
)
from trivet.browser.script_faults import ScriptFaults

_SOCKET = re.compile(r"WebSocket connection to '(?P<url>.+?)' failed: ?(?P<why>.*)")


class WorkerFaults:
    def __init__(self, scripts: ScriptFaults, loads: LoadFaults, guard: Guard | None) -> None:
        self._scripts, self._loads, self._guard = scripts, loads, guard
        self._page = ""
        self._refused: set[str] = set()
        self._requests: dict[str, dict[str, Any]] = {}

    def read(self, kind: str, method: str, params: dict[str, Any], page: str) -> None:
        self._page = page
        match method:
            case "Runtime.exceptionThrown":
                self._on_exception(params["exceptionDetails"])
            case "Runtime.consoleAPICalled" if params["type"] in ("error", "assert"):
                self._on_console_error(params)
            case "Log.entryAdded":
                self._on_entry(params["entry"])
            case "Audits.issueAdded":
                violation = read_issue(params["issue"])
                if violation:
                    self._scripts.add_violation(None, replace(violation, page=page))
            case "Network.webTransportCreated" if self._guard:
                self._guard.note_attempt(params["url"], "webtransport")
            # Playwright itself reports a service worker's requests.
            case "Network.requestWillBeSent" if kind == "shared_worker":
                self._requests[params["requestId"]] = params["request"]
            case "Network.responseReceived" if kind == "shared_worker":
                self._on_response(self._requests.pop(params["requestId"], {}), params["response"])
            case "Network.loadingFailed" if params["requestId"] in self._requests:
                request, reason = self._requests.pop(params["requestId"]), params["errorText"]
                self._add(FailedLoad(request["url"], "fetch", reason, method=request["method"]))

    def _on_response(self, request: dict[str, Any], response: dict[str, Any]) -> None:
        """A request from before the worker was watched is unknown, and may be told of twice."""
        url, status = response["url"], response["status"]
        if status >= 400 and (request or url not in self._refused):
            self._refused.add(url)
            self._add(ErrorResponse(status, url, "fetch", request.get("method", "GET")))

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
