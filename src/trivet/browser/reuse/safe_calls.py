"""What a test and its pages may do in a context that the next test is to use.

The names are those of Playwright's protocol. Anything that is not listed discards the context.
"""

import re
from typing import Any

_ON_AN_ELEMENT = """
    ariaSnapshot ariaSnapshotJSON blur boundingBox check click contentFrame dblclick dispatchEvent
    dragAndDrop evalOnSelector evalOnSelectorAll evaluateExpression evaluateExpressionHandle fill
    focus getAttribute hover innerHTML innerText inputValue isChecked isDisabled isEditable
    isEnabled isHidden isVisible ownerFrame press querySelector querySelectorAll screenshot
    scrollIntoViewIfNeeded selectOption selectText setInputFiles tap textContent type uncheck
    waitForElementState waitForSelector
"""
_ON_A_HANDLE = """
    dispose evaluateExpression evaluateExpressionHandle getProperty getPropertyList jsonValue
"""
# A tab is closed after its test, and takes with it all that was done to it or to its parts.
_CALLS = {
    "BrowserContext": """
        addCookies addInitScript clearCookies cookies newCDPSession newPage
        setNetworkInterceptionPatterns
    """,
    "Page": """
        addInitScript close consoleMessages emulateMedia exposeBinding goBack goForward
        keyboardDown keyboardInsertText keyboardPress keyboardType keyboardUp mouseClick mouseDown
        mouseMove mouseUp mouseWheel pageErrors registerLocatorHandler reload requests
        resolveLocatorHandlerNoReply screenshot setNetworkInterceptionPatterns setViewportSize
        touchscreenTap unregisterLocatorHandler updateSubscription
    """,
    "Frame": f"""
        addScriptTag addStyleTag content expect frameElement goto queryCount resolveSelector
        setContent title waitForFunction waitForTimeout {_ON_AN_ELEMENT}
    """,
    "ElementHandle": f"{_ON_AN_ELEMENT} {_ON_A_HANDLE}",
    "JSHandle": _ON_A_HANDLE,
    "BindingCall": "reject resolve",
    "Dialog": "accept dismiss",
    "Request": "rawRequestHeaders response",
    "Response": "body httpVersion rawResponseHeaders securityDetails serverAddr sizes",
    "Route": "abort continue fulfill",
    "CDPSession": "detach",
    # pytest-playwright stops the tracing of every context, whether or not it was started.
    "Tracing": "tracingGroup tracingGroupEnd tracingStop tracingStopChunk",
}
_SAFE_CALLS = {(kind, name) for kind, names in _CALLS.items() for name in names.split()}
# Those of the Chrome DevTools Protocol that Trivet's guard and checks send to a tab.
_COMMANDS = """
    DOM.getDocument DOM.resolveNode Log.enable Preload.enable
    Runtime.callFunctionOn Runtime.evaluate Target.closeTarget Target.getTargetInfo
    Target.sendMessageToTarget Target.setAutoAttach
"""
_RECORDED_EVENTS = ("console", "request", "requestFailed", "requestFinished", "response")
_SAFE_OBJECTS = {*_CALLS, "APIRequestContext", "Debugger", "Disposable", "WebSocket", "Worker"}
_IN_WORDS = {
    "fetch": "a method of context.request",
    "tracingStart": "tracing.start",
    "updateSubscription": "context.on",
}

SAFE_OPTIONS = frozenset(
    """
    accept_downloads base_url bypass_csp color_scheme contrast default_browser_type
    device_scale_factor extra_http_headers forced_colors geolocation has_touch ignore_https_errors
    is_mobile java_script_enabled locale permissions proxy reduced_motion screen service_workers
    strict_selectors timezone_id user_agent viewport
    """.split()  # noqa: SIM905
)
"""The options of `new_context` that stay as they are, and record nothing."""

REMEMBERED_HEADERS = frozenset(
    """
    accept-ch alt-svc critical-ch nel report-to reporting-endpoints secure-session-registration
    set-login strict-transport-security use-as-dictionary www-authenticate
    """.split()  # noqa: SIM905
)
"""Chromium keeps something of a response with one of these, which no command clears."""


def why_call_is_unsafe(kind: str, method: str, params: dict[str, Any]) -> str:
    """Return nothing for a safe call."""
    if (kind, method) in _SAFE_CALLS or method in ("__waitInfo__", "__abort__"):
        return ""
    if method == "updateSubscription" and params["event"] in _RECORDED_EVENTS:
        return ""
    if (kind, method) == ("CDPSession", "send"):
        if params["method"] in _COMMANDS.split():
            return ""
        return f"an earlier test sent the CDP command {params['method']}"
    in_python = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", method).lower()
    return f"an earlier test called {_IN_WORDS.get(method, in_python)}"


def why_object_is_unsafe(kind: str) -> str:
    if kind in _SAFE_OBJECTS:
        return ""
    if kind == "Artifact":
        return "an earlier test downloaded a file"
    return f"an earlier test made a {kind}"
