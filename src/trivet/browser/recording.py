"""What happened in a browser context, as plain data. `rules.py` says which of it is a fault."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlsplit

from trivet.browser.guard.policy import ExternalRequest


@dataclass(frozen=True)
class PageError:
    """An uncaught error, or an unhandled rejection."""

    text: str
    stack: str = ""

    @property
    def location(self) -> tuple[str, int]:
        """The URL and line of the script that threw, if the stack has them."""
        frame = re.search(r"(https?://[^\s()]+?):(\d+):\d+", self.stack)
        if not frame:
            return "", 0
        return frame[1], int(frame[2])


@dataclass(frozen=True, order=True)
class ErrorResponse:
    """A response with a 4xx or 5xx status, which a server gave and not a test's own route."""

    status: int
    url: str
    resource_type: str

    @property
    def path(self) -> str:
        return urlsplit(self.url).path


class Requested(NamedTuple):
    url: str
    resource_type: str


@dataclass
class Recording:
    errors: list[PageError] = field(default_factory=list)
    error_responses: list[ErrorResponse] = field(default_factory=list)
    blocked: list[ExternalRequest] = field(default_factory=list)
    """The requests and connections that the network guard stopped."""
    requested: list[Requested] = field(default_factory=list)
    """Every request for which the browser sent an event, whatever became of it."""
