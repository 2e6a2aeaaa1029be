"""The diagram assertion, for any page that the caller has open."""

import time
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import CDPSession, Page

from trivet.errors import CheckFailed
from trivet.findings import Finding
from trivet.renderers.mermaid.diagram import Diagram, reader_script
from trivet.renderers.mermaid.rules import differences, problems_in

_POLL_MS = 50


def assert_diagrams(page: Page, expected: Sequence[Sequence[str]], *, timeout: float = 5) -> None:
    """Assert that the page shows exactly these Mermaid diagrams, in order, each soundly drawn.

    Each diagram is a list of labels that it must paint: `[["Basket", "Order"]]`.
    It waits up to `timeout` seconds for that to hold.
    """
    __tracebackhide__ = True
    if any(isinstance(labels, str) for labels in expected):
        raise TypeError(f"Give one list of labels for each diagram, such as [{list(expected)!r}].")
    deadline = time.monotonic() + timeout
    while True:
        is_last_look = time.monotonic() >= deadline
        diagrams = _read(page, explain=is_last_look)
        problems = problems_in(diagrams) + differences(diagrams, expected)
        if not problems:
            return
        if is_last_look:
            pages = (urlsplit(page.url).path,)
            raise CheckFailed(
                Finding(code=problem.code, pages=pages, message=problem.message, hint=problem.hint)
                for problem in problems
            )
        page.wait_for_timeout(_POLL_MS)


def _read(page: Page, *, explain: bool) -> list[Diagram]:
    page.evaluate(reader_script())
    if page.context.browser and page.context.browser.browser_type.name == "chromium":
        session = page.context.new_cdp_session(page)
        _hand_over_closed_roots(session)
        session.detach()
    found = page.evaluate("explain => __trivet.read(explain)", explain)
    return [Diagram.model_validate(diagram) for diagram in found]


def _hand_over_closed_roots(session: CDPSession) -> None:
    """Material draws into closed shadow roots, which only the browser's own tools can open."""
    document = session.send("DOM.getDocument", {"depth": -1, "pierce": True})["root"]
    for root in _closed_roots(document):
        handle = session.send("DOM.resolveNode", {"backendNodeId": root["backendNodeId"]})
        session.send(
            "Runtime.callFunctionOn",
            {
                "objectId": handle["object"]["objectId"],
                "functionDeclaration": "function () { __trivet.roots.set(this.host, this) }",
            },
        )


def _closed_roots(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if node.get("shadowRootType") == "closed":
        yield node
    for child in (*node.get("shadowRoots", ()), *node.get("children", ())):
        yield from _closed_roots(child)
