"""The cookies, storage and headers of a signed-in user, for a browser and for an API client."""

from collections.abc import Mapping
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from playwright.sync_api import BrowserContext, Error, Frame, Page, Route
from pydantic import BaseModel

from trivet.browser.patch import prepare_new_pages

if TYPE_CHECKING:
    from trivet.live.cookies import BrowserJar

_SCRIPT = files(__package__).joinpath("session_storage.js").read_text(encoding="utf-8")


class Credentials(BaseModel, frozen=True):
    """Empty credentials stand for a visitor who is signed out."""

    cookies: list[dict[str, Any]] = []
    origins: list[dict[str, Any]] = []
    """Local storage and IndexedDB, as in Playwright's storage state."""
    session_storage: dict[str, dict[str, str]] = {}
    """The items of each origin. Playwright's storage state has no place for them."""
    headers: dict[str, str] = {}
    """For API clients only: a browser would send them to every allowed origin."""

    def storage_state(self) -> Any:
        return {"cookies": self.cookies, "origins": self.origins}

    def jar(self) -> "BrowserJar":
        from trivet.live.cookies import BrowserJar  # slow to import, and only for the API

        jar = BrowserJar()
        for cookie in self.cookies:
            jar.add(cookie)
        return jar


def read_session_storage(context: BrowserContext) -> dict[str, dict[str, str]]:
    """Return the items of each origin that is open. Where two pages differ, the first wins."""
    found: dict[str, dict[str, str]] = {}
    for page in reversed(context.pages):
        # A lazy frame that has not loaded has no URL, and a script would wait for it for ever.
        for frame in (frame for frame in page.frames if frame.url.startswith("http")):
            origin, items = _read(frame)
            if items:
                found.setdefault(origin, {}).update(items)
    return found


def _read(frame: Frame) -> tuple[str, list[tuple[str, str]]]:
    try:
        # Unlike `evaluate`, this starts again if the sign-in's last redirect replaces the document.
        return tuple(frame.wait_for_function(_SCRIPT, arg=[]).json_value())
    except Error:
        if frame.parent_frame or frame.page.is_closed():
            return "", []  # it has gone, or the browser denies storage to a third party's frame
        return tuple(frame.evaluate(_SCRIPT, []))


def restore_session_storage(
    context: BrowserContext, storage: Mapping[str, Mapping[str, str]]
) -> None:
    """Fill the storage of each page from `context.new_page()`, before the test has the page.

    An init script would fill it again at every load, which would undo signing out.
    """

    def respond_with_a_blank_page(route: Route) -> None:
        route.fulfill(content_type="text/html", body='<link rel="icon" href="data:,">')

    def fill(page: Page) -> None:
        page.route("**/*", respond_with_a_blank_page)
        for origin, items in storage.items():
            page.goto(origin)
            page.evaluate(_SCRIPT, [list(item) for item in items.items()])
        page.goto("about:blank")
        page.unroute("**/*", respond_with_a_blank_page)

    if storage:
        prepare_new_pages(context, fill)
