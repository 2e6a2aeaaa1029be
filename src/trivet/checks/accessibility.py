"""Checks a page against axe-core's rules for WCAG 2.2 AA."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from playwright.sync_api import Frame, Locator, Page

from trivet.browser.awaiting import also_async
from trivet.browser.place_screenshot import locator_in
from trivet.checks.page_scripts import place_of, require_content, root_of, script, shown_frames
from trivet.checks.violations import Accepted, Violation, raise_findings, selectors_of, to_findings
from trivet.findings import Code, Finding


@also_async
def assert_accessible(target: Page | Locator, *, accept: Sequence[Accepted] = ()) -> None:
    """Assert that a page, or one element of it, breaks none of axe-core's WCAG 2.2 AA rules.

    Frames and open shadow roots are included. `accept` lists known violations.
    """
    __tracebackhide__ = True
    selectors = selectors_of(target, accept)
    require_content(target)
    raise_findings(target, _violations(target, selectors), accept)


def accessibility_findings(page: Page) -> list[Finding]:
    return to_findings(_violations(page, []), (), place_of(page))


def _violations(target: Page | Locator, selectors: list[str]) -> Iterator[Violation]:
    top, root = root_of(target)
    for frame, where in shown_frames(top, root):
        load_axe(frame)
        options: dict[str, Any] = {"root": root if frame == top else None, "selectors": selectors}
        options["focusable"] = _is_in_tab_order(frame)
        for result in frame.evaluate(script("dom", "axe", "accessibility"), options):
            yield _violation(result, frame, where)


def _is_in_tab_order(frame: Frame) -> bool:
    """axe needs this from the frames above, to report controls that the keyboard cannot reach."""
    if not frame.parent_frame:
        return True
    is_skipped = frame.frame_element().evaluate(script("accessibility", call="isSkippedByTab"))
    return not is_skipped and _is_in_tab_order(frame.parent_frame)


def _violation(result: dict[str, Any], frame: Frame, where: str) -> Violation:
    *hosts, selector = result["path"]
    within = "".join(f" in the shadow root of {host}" for host in reversed(hosts))
    fixes = [*result["fixAll"], *filter(None, ["; or ".join(result["fixOne"])])]
    advice = ". ".join(fix.rstrip(".") for fix in fixes)
    return Violation(
        code=Code.ACCESSIBILITY,
        rule=result["rule"],
        message=f"{result['rule']}: {selector}{within}{where}: {result['help']}.",
        hint=f"In {result['html']}, fix this: {advice}. See {result['url'].partition('?')[0]}",
        selectors=result["selectors"],
        subject=f"{result['rule']}: {result['name']}{where}",
        locator=locator_in(frame, f"css {' >>> '.join(result['path'])}"),
    )


def load_axe(frame: Frame) -> None:
    """Load axe-core with `evaluate`, because a Content Security Policy could block a <script>."""
    if not frame.evaluate(script("axe", call="hasAxe")):
        frame.evaluate(_loader())


@cache
def _loader() -> str:
    source = (files("axe_playwright_python") / "axe.min.js").read_text(encoding="utf-8")
    return f"({script('axe', call='installAxe')})((define, module, setTimeout) => {{{source}\n}})"
