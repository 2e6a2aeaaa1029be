"""Uncaught errors and 404 or 5xx responses in a page, for tests and docs scans alike."""

import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from playwright.sync_api import BrowserContext, Error, Response

from trivet.browser.listeners import fast_listener
from trivet.browser.network_guard.allowed_origins import OriginPolicy
from trivet.support.origins import Origin

# Themes request these in case they exist. mike writes versions.json only when it deploys.
_OPTIONAL_IN_DOCS = ("favicon.ico", "sitemap.xml", "versions.json")


@dataclass(frozen=True)
class PageError:
    text: str
    stack: str = ""

    @classmethod
    def of(cls, error: Error) -> "PageError":
        return cls(": ".join(filter(None, (error.name, error.message))), error.stack or "")

    @property
    def subject(self) -> str:
        return self.text.strip().partition("\n")[0] or "an error with no message"

    @property
    def location(self) -> tuple[str, int]:
        """The URL and line of the script that threw, if the stack has them."""
        frame = re.search(r"(https?://[^\s()]+?):(\d+):\d+", self.stack)
        return (frame[1], int(frame[2])) if frame else ("", 0)


@dataclass(frozen=True, order=True)
class ErrorResponse:
    status: int
    url: str
    resource_type: str

    @property
    def path(self) -> str:
        return urlsplit(self.url).path

    def is_optional(self, *, in_docs: bool = False) -> bool:
        """Whether the browser or a docs theme requested the file only in case it exists."""
        if in_docs:
            return self.resource_type != "image" and self.path.split("/")[-1] in _OPTIONAL_IN_DOCS
        return self.resource_type == "other" and self.path == "/favicon.ico"


def is_error_status(status: int) -> bool:
    return status == 404 or 500 <= status <= 599


class PageErrorListener:
    """Collects a context's errors. Responses count only if they come from an origin in `own`."""

    def __init__(self, context: BrowserContext, own: OriginPolicy) -> None:
        self._own = own
        self._seen: list[PageError | ErrorResponse] = []
        context.on("weberror", lambda event: self._seen.append(PageError.of(event.error)))
        context.on("response", fast_listener(self._on_response))

    def take(self) -> list[PageError | ErrorResponse]:
        seen, self._seen = self._seen, []
        return seen

    def _on_response(self, response: Response) -> None:
        if not is_error_status(response.status):
            return
        origin = Origin.of(response.url)
        error = ErrorResponse(response.status, response.url, response.request.resource_type)
        if not origin or not self._own.allows(origin) or error.is_optional():
            return
        # Count it first, because the page may close during the round trip below.
        self._seen.append(error)
        with suppress(Error, ValueError):
            if not response.from_service_worker and not response.server_addr():
                self._seen.remove(error)  # the test's own route gave this response
