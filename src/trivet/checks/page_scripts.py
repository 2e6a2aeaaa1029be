"""Runs the checks' JavaScript in a page and its frames."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import ElementHandle, Error, Frame, Locator, Page

from trivet.errors import CheckFailed, ConfigError
from trivet.findings import Code, Finding

Target = Page | Locator


@cache
def script(*names: str, call: str = "main") -> str:
    """Join files from js/ into one function that calls `call`, and adds no globals to the page."""
    folder = Path(__file__).with_name("js")
    sources = "\n".join((folder / f"{name}.js").read_text(encoding="utf-8") for name in names)
    return f"(argument) => {{\n{sources}\nreturn {call}(argument);\n}}"


def page_of(target: Target) -> Page:
    return target.page if isinstance(target, Locator) else target


def place_of(target: Target) -> tuple[str, ...]:
    """Return the path of the target's URL, in the form of a finding's `pages`."""
    path = urlsplit(page_of(target).url).path
    return (path,) if path.startswith("/") else ()


def root_of(target: Target) -> tuple[Frame, ElementHandle | None]:
    """Return the target's frame and its element, which is None for a whole page."""
    if not isinstance(target, Locator):
        return target.main_frame, None
    element = target.element_handle()
    return element.owner_frame() or target.page.main_frame, element


def shown_frames(
    frame: Frame, root: ElementHandle | None = None, where: str = ""
) -> Iterator[tuple[Frame, str]]:
    """Yield `frame` and the visible frames in it, each with a phrase that locates it."""
    yield frame, where
    # A lazy frame has no URL or document yet, so Playwright would wait for it for ever.
    for child in (child for child in frame.child_frames if child.url):
        try:
            name = frame.evaluate(script("dom", call="shownFrame"), [child.frame_element(), root])
        except Error:
            if child.is_detached():
                continue
            raise
        if name and not child.url.startswith("chrome-error:"):
            yield from shown_frames(child, None, f" in the frame {name}{where}")


def require_page(target: object, check: str) -> None:
    __tracebackhide__ = True
    if not isinstance(target, Page):
        raise ConfigError(f"{check} checks a whole page. Pass the Page, not {target!r}.")


def require_content(target: Target) -> None:
    """Fail if the page or element shows nothing, because it would then pass every check."""
    __tracebackhide__ = True
    if isinstance(target, Locator):
        what, function = "element", "isElementBlank"
    else:
        what, function = "page", "isPageBlank"
    if target.evaluate(script("dom", call=function)):
        message = f"The {what} shows nothing, so there is nothing to check."
        raise CheckFailed([Finding(code=Code.PAGE_BLANK, pages=place_of(target), message=message)])
