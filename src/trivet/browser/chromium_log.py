"""Reads the messages that Chromium itself writes to the console. Only here is its wording known."""

import re
from dataclasses import replace
from typing import Any

from trivet.browser.recording import ErrorResponse, FailedLoad, LoggedError, PolicyViolation

_UNUSABLE = {
    r"Failed to load module script: .*?type of \"(?P<type>[^\"]*)\"": "its type is '{type}'",
    r"Refused to (?:execute script|apply style) from '(?P<url>.+?)' because its MIME type "
    r"\('(?P<type>[^']*)'\)": "its type is '{type}'",
    r"Failed to find a valid digest in .*? for resource '(?P<url>.+?)' with": (
        "it does not match its integrity hash"
    ),
    r"Subresource Integrity: The resource '(?P<url>.+?)' has": "its integrity check needs CORS",
    r"Failed to decode downloaded font: (?P<url>\S+)": "it cannot be decoded as a font",
    r"Access to .*? at '(?P<url>.+?)' .*blocked by CORS policy: (?P<why>.*)": "CORS: {why}",
}
_VIOLATION = re.compile(
    r"(?P<what>.*?)(?: because (?:it|an ancestor))? violates the following Content Security "
    r"Policy directive:? ['\"](?P<directive>[a-z-]+)"
)
_EVALS = {"kEvalViolation": "eval", "kWasmEvalViolation": "wasm-eval"}
_REPORT_ONLY = re.compile(r"^\[Report Only\]|policy is report-only")
# An event of the request, the socket or the worker says the same, and with more detail.
_ECHO = re.compile(
    r"Failed to load resource|WebSocket connection to|Fetch API cannot load|Refused to display"
    r"|Failed to establish a connection to|Manifest fetch from|The script has an unsupported MIME"
    r"|.* when fetching the script\.$"
)
# A sandbox does this on purpose, and also to the scripts that Playwright adds to every frame.
_SANDBOXED = re.compile(r"Blocked script execution in .* sandboxed")
# The browser passed over a header or a call, or lacks a program, and the page went on as it was.
_ADVICE = re.compile(
    r".*\b(is|was|been|be) ignored\b|Unrecognized |Ignor(ed|ing) |X-Frame-Options may only"
    r"|Unable to preventDefault|Blocked attempt to show a 'beforeunload'|Blocked autofocusing"
    r"|Failed to launch '|Not allowed to launch|Potential permissions policy"
    r"|Blocked call to navigator.vibrate|Blocked aria-hidden|The AudioContext encountered"
)


def read_entry(
    level: str, text: str, url: str, line: int
) -> FailedLoad | PolicyViolation | LoggedError | None:
    """Return what a message reports, unless it is no error or an event reports it too."""
    for pattern, reason in _UNUSABLE.items():
        unusable = re.match(pattern, text)
        if unusable:
            parts = {"url": url, **unusable.groupdict()}
            return FailedLoad(parts["url"], "unknown", reason.format_map(parts), has_arrived=True)
    if level != "error" or _ECHO.match(text) or _SANDBOXED.match(text) or _REPORT_ONLY.search(text):
        return None
    place = f"{url}:{line}" if url else ""
    untrusted = re.match(r"This document requires '(\w+)' assignment.* has been blocked", text)
    if untrusted:
        return PolicyViolation("require-trusted-types-for", untrusted[1], place)
    violation = _VIOLATION.match(text)
    if violation:
        found = PolicyViolation(violation["directive"], _refused_in(violation["what"]), place)
        lacking = re.search(r"'([a-z-]+)' was not explicitly set", text)
        return replace(found, in_place_of=lacking[1]) if lacking else found
    return LoggedError(text.strip(), kind="message" if _ADVICE.match(text) else "browser")


def read_issue(issue: dict[str, Any]) -> PolicyViolation | None:
    """Of a worker's refused `eval`, Chromium logs nothing. It only lists it as an issue."""
    details = issue["details"].get("contentSecurityPolicyIssueDetails", {})
    refused = _EVALS.get(details.get("contentSecurityPolicyViolationType"))
    where = details.get("sourceCodeLocation", {})
    if not refused or details["isReportOnly"] or not where.get("url"):  # a test's script has none
        return None
    place = f"{where['url']}:{where['lineNumber'] + 1}"
    return PolicyViolation(details["violatedDirective"], refused, place)


def read_handshake(url: str, reason: str, page: str) -> ErrorResponse | FailedLoad:
    """Return what became of a WebSocket that failed for this reason."""
    status = re.search(r": ([45]\d\d)$", reason)
    if status:
        return ErrorResponse(int(status[1]), url, "websocket", page=page)
    if reason.startswith("HTTP Authentication failed"):
        return ErrorResponse(401, url, "websocket", page=page)
    return FailedLoad(url, "websocket", reason or "no connection", page=page)


def _refused_in(words: str) -> str:
    found = re.search(r"(?<=').+(?=')|inline .*|JavaScript URL", words)
    return found[0] if found else words
