"""What happened in a browser context, as plain data. `rules.py` says which of it is a fault.

Each `page` is the URL that the tab showed at the time, if that is known. Each `led_to` has the
errors that followed from the fault, which `rules.py` makes part of it.
"""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from trivet.browser.guard.policy import ExternalRequest
from trivet.findings import Finding

CausedBy = Literal["", "test", "guard"]
"""The test's own route or `set_offline`, the network guard, or else the server."""
ASKED_BY_SCRIPTS = ("fetch", "xhr", "eventsource", "websocket")


@dataclass(frozen=True, order=True)
class ErrorResponse:
    """A response with a 4xx or 5xx status."""

    status: int
    url: str
    resource_type: str
    """Playwright's, or `frame` for the document of an iframe."""
    method: str = "GET"
    page: str = ""
    caused_by: CausedBy = ""
    led_to: tuple[Finding, ...] = field(default=(), compare=False)

    @property
    def path(self) -> str:
        return urlsplit(self.url).path


@dataclass(frozen=True, order=True)
class FailedLoad:
    """A request that got no complete response, or one that the browser could not use."""

    url: str
    resource_type: str
    """As for a response, or `download`, `worker`, or `unknown` if only the log named the URL."""
    reason: str
    has_arrived: bool = False
    method: str = "GET"
    page: str = ""
    caused_by: CausedBy = ""
    led_to: tuple[Finding, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class PolicyViolation:
    """Something that the page's Content Security Policy refused."""

    directive: str
    refused: str
    """A URL, or words such as `inline script` or `eval`."""
    place: str = ""
    """The URL and line that tried it."""
    page: str = ""
    in_place_of: str = ""
    """The more exact directive that the policy lacks, such as `script-src` for `default-src`."""
    led_to: tuple[Finding, ...] = field(default=(), compare=False)


Setback = ErrorResponse | FailedLoad | PolicyViolation
"""What a script may react to with an error."""


@dataclass(frozen=True)
class PageError:
    """An uncaught error, or an unhandled rejection."""

    text: str
    stack: str = ""
    page: str = ""
    content: str = ""
    """What a thrown object holds, if it is not an Error. Its `text` is then only its class."""
    after: Setback | None = field(default=None, compare=False)
    """The document's latest setback to which no other error has been put down."""
    is_late: bool = field(default=False, compare=False)
    """Whether the page had moved on since that setback."""

    @property
    def location(self) -> tuple[str, int]:
        """The URL and line of the script that threw, if the stack has them."""
        frame = re.search(r"(https?://[^\s()]+?):(\d+):\d+", self.stack)
        if not frame:
            return "", 0
        return frame[1], int(frame[2])

    @property
    def whole_text(self) -> str:
        return f"{self.text} {self.content}" if self.content else self.text


@dataclass(frozen=True)
class LoggedError(PageError):
    """An error in the console."""

    kind: Literal["exception", "message", "browser"] = "message"
    """What `console.error` was given, or `browser` if the browser itself logged it."""
    is_silenced: bool = False
    """Whether it was uncaught instead, and a listener of the page kept it out of the console."""


@dataclass(frozen=True)
class Crash:
    page: str


class Requested(NamedTuple):
    url: str
    resource_type: str


@dataclass
class Recording:
    errors: list[PageError] = field(default_factory=list)
    logged: list[LoggedError] = field(default_factory=list)
    error_responses: list[ErrorResponse] = field(default_factory=list)
    failed_loads: list[FailedLoad] = field(default_factory=list)
    violations: list[PolicyViolation] = field(default_factory=list)
    crashes: list[Crash] = field(default_factory=list)
    blocked: list[ExternalRequest] = field(default_factory=list)
    """The requests and connections that the network guard stopped."""
    requested: list[Requested] = field(default_factory=list)
    """Every request for which the browser sent an event, whatever became of it."""
