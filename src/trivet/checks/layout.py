"""Checks a page for sideways scrolling, clipped text and covered controls."""

from collections.abc import Iterator, Sequence
from typing import Any

from playwright.sync_api import Page

from trivet.browser.awaiting import also_async
from trivet.checks.page_scripts import place_of, require_content, require_page, script, shown_frames
from trivet.checks.violations import Accepted, Violation, raise_findings, selectors_of, to_findings
from trivet.findings import Code, Finding

_MESSAGES = {
    Code.SIDEWAYS_SCROLL: "{element} reaches {pixels} px past the edge of the {width} px "
    "window{where}, so the page scrolls sideways.",
    Code.TEXT_CLIPPED: '{element}{where} cuts {pixels} px off the text "{text}".',
    Code.CONTROL_COVERED: "{element} covers the control {control}{where}.",
}


@also_async
def assert_layout(page: Page, *, accept: Sequence[Accepted] = ()) -> None:
    """Assert that the page does not scroll sideways, clips no text and covers no control.

    Scroll areas, ellipses and open dialogs are allowed. `accept` lists known violations.
    """
    __tracebackhide__ = True
    require_page(page, "assert_layout")
    selectors = selectors_of(page, accept)
    require_content(page)
    raise_findings(page, _violations(page, selectors), accept)


def overflow_findings(page: Page) -> list[Finding]:
    results = page.evaluate(script("dom", "sideways_scroll", call="sidewaysScrollOnly"))
    return to_findings(map(_violation, results), (), place_of(page))


def _violations(page: Page, selectors: list[str]) -> Iterator[Violation]:
    source = script("dom", "sideways_scroll", "clipped_text", "covered_controls", "layout")
    for frame, where in shown_frames(page.main_frame):
        for raw in frame.evaluate(source, selectors):
            yield _violation(raw, where)


def _violation(raw: dict[str, Any], where: str = "") -> Violation:
    code = next(code for code in _MESSAGES if code == raw["code"])
    message = _MESSAGES[code].format(**raw, where=where)
    subject = raw.get("control") or raw.get("box") or raw["element"]
    return Violation(code, message, selectors=raw["selectors"], subject=subject + where)
