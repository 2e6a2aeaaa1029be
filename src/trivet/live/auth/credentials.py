"""The cookies, storage and headers of a signed-in user, for a browser and for an API client."""

from typing import Any

from pydantic import BaseModel

from trivet.live.auth.cookies import BrowserJar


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

    def jar(self) -> BrowserJar:
        jar = BrowserJar()
        for cookie in self.cookies:
            jar.add(cookie)
        return jar
