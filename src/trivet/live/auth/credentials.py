"""The cookies, storage and headers of a signed-in user, for a browser and for an API client."""

from collections.abc import Iterator
from typing import Any

import httpx
from pydantic import BaseModel


class Credentials(BaseModel, frozen=True):
    """Empty credentials stand for a visitor who is signed out."""

    cookies: list[dict[str, Any]] = []
    origins: list[dict[str, Any]] = []
    """Local storage and IndexedDB, as in Playwright's storage state."""
    headers: dict[str, str] = {}
    """For API clients only: a browser would send them to every allowed origin."""

    def storage_state(self) -> Any:
        return {"cookies": self.cookies, "origins": self.origins}

    def jar(self) -> httpx.Cookies:
        jar = httpx.Cookies()
        for cookie in self.cookies:
            # The standard library's jar files a host that has no dot under HOST.local.
            domain = cookie["domain"] if "." in cookie["domain"] else cookie["domain"] + ".local"
            jar.set(cookie["name"], cookie["value"], domain, cookie["path"])
        return jar


def browser_cookies(client: httpx.Client) -> Iterator[dict[str, Any]]:
    """Yield an API client's cookies in Playwright's format."""
    host = client.base_url.host
    for cookie in client.cookies.jar:
        yield {
            "name": cookie.name,
            "value": cookie.value or "",
            "domain": host if cookie.domain == f"{host}.local" else cookie.domain,
            "path": cookie.path,
            "expires": cookie.expires or -1,
            "secure": cookie.secure,
            "httpOnly": cookie.has_nonstandard_attr("HttpOnly"),
            "sameSite": "Lax",
        }
