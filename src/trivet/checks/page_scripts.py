"""Running the checks' JavaScript in a page and its frames."""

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
    """A function of one argument. The files share its scope, and add nothing to the page's."""
    folder = Path(__file__).with_name("js")
    sources = "\n".join((folder / f"{name}.js").read_text(encoding="utf-8") for name in names)
    return f"(argument) => {{\n{sources}\nreturn {call}(argument);\n}}"


def page_of(target: Target) -> Page:
    return target.page if isinstance(target, Locator) else target


def place_of(target: Target) -> tuple[str, ...]:
    """What goes in a finding's `pages`."""
    address = urlsplit(page_of(target).url)
    return (address.path,) if address.path.startswith("/") else ()


def root_of(target: Target) -> tuple[Frame, ElementHandle | None]:
    """The frame that holds a target, and its element unless it is a whole page."""
    if not isinstance(target, Locator):
        return target.main_frame, None
    element = target.element_handle()
    return element.owner_frame() or target.page.main_frame, element


def shown_frames(
    frame: Frame, root: ElementHandle | None = None, where: str = ""
) -> Iterator[tuple[Frame, str]]:
    """`frame` and the frames that a visitor sees in it, each with words that say where it is."""
    yield frame, where
    # A lazy frame has no address and no document yet, and would be waited for without end.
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
        raise ConfigError(f"{check} checks a whole page: give it the Page, not {target!r}.")


def require_content(target: Target) -> None:
    """A page or an element that shows nothing would pass every check."""
    __tracebackhide__ = True
    is_part = isinstance(target, Locator)
    if target.evaluate(script("dom", call="isUnseen" if is_part else "isBlank")):
        what = "element" if is_part else "page"
        message = f"The {what} shows nothing, so there is nothing to check."
        raise CheckFailed([Finding(code=Code.PAGE_BLANK, pages=place_of(target), message=message)])
