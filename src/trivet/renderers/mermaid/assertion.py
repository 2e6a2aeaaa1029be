"""`assert_diagrams`, which checks the Mermaid diagrams on any open page."""

import time
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import CDPSession, Page

from trivet.browser.awaiting import also_async
from trivet.errors import CheckFailed
from trivet.findings import Finding
from trivet.renderers.mermaid.rules import Diagram, differences, problems_in
from trivet.renderers.registry import DIAGRAMS

_POLL_MS = 50


@also_async
def assert_diagrams(page: Page, expected: Sequence[Sequence[str]], *, timeout: float = 5) -> None:
    """Assert that the page shows exactly these Mermaid diagrams, in order and drawn correctly.

    Each diagram is a list of labels that it must show: `[["Basket", "Order"]]`.
    The assertion retries for up to `timeout` seconds.
    """
    __tracebackhide__ = True
    if any(isinstance(labels, str) for labels in expected):
        raise TypeError(f"Give one list of labels for each diagram, such as [{list(expected)!r}].")
    deadline = time.monotonic() + timeout
    while True:
        is_last_attempt = time.monotonic() >= deadline
        diagrams = _read(page, explain=is_last_attempt)
        problems = problems_in(diagrams) + differences(diagrams, expected)
        if not problems:
            return
        if is_last_attempt:
            pages = (urlsplit(page.url).path,)
            raise CheckFailed(
                Finding(code=problem.code, pages=pages, message=problem.message, hint=problem.hint)
                for problem in problems
            )
        page.wait_for_timeout(_POLL_MS)


def _read(page: Page, *, explain: bool) -> list[Diagram]:
    page.evaluate(DIAGRAMS.script())
    if page.context.browser and page.context.browser.browser_type.name == "chromium":
        session = page.context.new_cdp_session(page)
        _expose_closed_roots(session)
        session.detach()
    found = page.evaluate("explain => __trivet.read(explain)", explain)
    return [Diagram.model_validate(diagram) for diagram in found]


def _expose_closed_roots(session: CDPSession) -> None:
    """Let the page script read Material's closed shadow roots, which only CDP can open."""
    document = session.send("DOM.getDocument", {"depth": -1, "pierce": True})["root"]
    register = "function () { __trivet.roots.set(this.host, this) }"
    for root in _closed_roots(document):
        handle = session.send("DOM.resolveNode", {"backendNodeId": root["backendNodeId"]})
        params = {"objectId": handle["object"]["objectId"], "functionDeclaration": register}
        session.send("Runtime.callFunctionOn", params)


def _closed_roots(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if node.get("shadowRootType") == "closed":
        yield node
    for child in (*node.get("shadowRoots", ()), *node.get("children", ())):
        yield from _closed_roots(child)
