"""Follows one test's messages, to tell whether all that it left in its context can be undone."""

from typing import Any

from trivet.browser.reuse import safe_calls
from trivet.browser.reuse.cached_files import CachedFiles
from trivet.browser.reuse.wire import Message
from trivet.support.origins import Origin

_LOADED_BY_ELEMENTS = ("font", "image", "media", "script", "stylesheet")
_SPECULATIONS = ("Preload.prefetchStatusUpdated", "Preload.prerenderStatusUpdated")


class Footprint:
    def __init__(self, origin: Origin, files: CachedFiles) -> None:
        self.why_it_stays = ""
        """The first thing that cannot be undone."""
        self.has_routes = False
        """Whether the context itself has any."""
        self._root, self._files = f"{origin}/", files
        self._pages = 0
        self._requests: dict[str, dict[str, Any]] = {}
        """By guid, those that have had no response, and are for no file of the site."""

    def spoil(self, reason: str) -> None:
        self.why_it_stays = self.why_it_stays or reason

    def end(self) -> None:
        """A request may outlive its page, and its response would then reach the next test."""
        if self._requests:
            self.spoil("an earlier test ended with a request open")

    def on_call(self, kind: str, method: str, params: dict[str, Any]) -> bool:
        """Return whether the call is a safe one."""
        reason = safe_calls.why_call_is_unsafe(kind, method, params)
        self.spoil(reason)
        if method == "setNetworkInterceptionPatterns":
            self.has_routes |= kind == "BrowserContext"
            self._files.add_unknown()  # a route may send a request elsewhere
        return not reason

    def on_event(self, event: Message) -> None:
        method, params = event["method"], event.get("params") or {}
        if method == "__create__":
            self._on_created(params["guid"], params["type"], params["initializer"])
        elif method == "requestFailed":
            self._on_failure(params["request"]["guid"], params.get("failureText"))
        elif method == "socketError":  # Chromium then delays the process's later ones
            self.spoil("an earlier test's WebSocket failed")
        elif method == "crash":
            self.spoil("an earlier test's tab crashed")
        elif method == "event" and params["method"] in _SPECULATIONS:
            self.spoil("an earlier test's page used speculation rules")

    def _on_created(self, guid: str, kind: str, details: dict[str, Any]) -> None:
        self.spoil(safe_calls.why_object_is_unsafe(kind))
        if kind == "Request":
            self._on_request(guid, details)
        elif kind == "Response":
            self._on_response(details)
        elif kind == "Worker":
            self._files.add_unknown()  # Playwright may not hear of all its requests
        elif kind == "Page":
            self._pages += 1
            if self._pages > 1:
                self.spoil("an earlier test opened a second page")

    def _on_request(self, guid: str, request: dict[str, Any]) -> None:
        url = request["url"]
        if url.startswith(("blob:", "data:")):
            return
        is_plain = request["method"] == "GET" and url.startswith(self._root)
        if not (is_plain and self._files.add(url)):
            self._requests[guid] = request

    def _on_failure(self, guid: str, error: str | None) -> None:
        # What the page gave up as it was left may go on in the browser, as a beacon does.
        if error != "net::ERR_ABORTED":
            self._requests.pop(guid, None)
        if error == "net::ERR_FAILED":  # the browser may have cached a response that it refused
            self._files.add_unknown()

    def _on_response(self, response: dict[str, Any]) -> None:
        request = self._requests.pop(response["request"]["guid"], None)
        if not request:
            if response["status"] != 200:
                self._files.add_unknown()
            return
        headers = {(one["name"].lower(), one["value"]) for one in response["headers"]}
        if request["url"].startswith(self._root):
            for name in safe_calls.REMEMBERED_HEADERS.intersection(dict(headers)):
                self.spoil(f"a response to an earlier test had the header {name}")
        elif request["resourceType"] not in _LOADED_BY_ELEMENTS:
            # Such a page has storage of its own, and the browser remembers a CORS preflight.
            self.spoil("an earlier test got a page or data from another origin")
        if ("cache-control", "no-store") not in headers:
            self._files.add_unknown()
