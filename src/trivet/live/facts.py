"""The facts that the gate waits for, and one round that checks them against the same responses."""

import json
import time
import traceback
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, cast

import httpx
from pydantic import ValidationError

from trivet.errors import SetupError
from trivet.live.api import Api
from trivet.support.text import shortened

T = TypeVar("T")

SnapshotId = Callable[[httpx.Response], object]

_RETRIED_ERRORS = (
    AssertionError,
    LookupError,
    StopIteration,
    ValidationError,
    json.JSONDecodeError,
    httpx.HTTPError,
)
_EXCERPT_LENGTH = 300
_MIN_ROUND_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class Fact(Generic[T]):
    """Something that the Product API must show before any test starts.

    `check` returns what it found. The fact is not met yet while that is false, empty or None,
    or while `check` fails an assertion, a look-up or a validation. On a surface without the
    capability in `needs`, the fact is skipped.
    """

    name: str
    check: Callable[[Api], T | None]
    needs: str | None = None


class Found:
    """What each fact's check returned when the readiness gate passed. Read it as `found[fact]`."""

    def __init__(self, values: Mapping[Fact[Any], Any]) -> None:
        self._values = values

    def __getitem__(self, fact: Fact[T]) -> T:
        if fact not in self._values:
            raise SetupError(
                f"The gate did not wait for the fact {fact.name!r}. For a fact that needs a "
                "capability, use found.get(fact), which is None where the fact is skipped."
            )
        return cast(T, self._values[fact])

    def get(self, fact: Fact[T]) -> T | None:
        """Return the fact's value, or None if the fact was skipped on this surface."""
        return self._values.get(fact)


@dataclass
class Round:
    """The value of each met fact, and the reason and last response for each unmet one."""

    met: dict[Fact[Any], Any] = field(default_factory=dict)
    unmet: dict[Fact[Any], str] = field(default_factory=dict)
    last_responses: dict[Fact[Any], str] = field(default_factory=dict)
    snapshots: set[str] = field(default_factory=set)
    retry_after: float = 0
    timed_out_at: str | None = None
    """The request that was still waiting for a response when the gate timed out."""


class GateApi(Api):
    """The client that a fact's check receives. It sends each distinct request once per round."""

    def run_round(
        self, facts: Sequence[Fact[Any]], snapshot_id: SnapshotId | None, deadline: float
    ) -> Round:
        """Check every fact, whether or not those before it hold."""
        self._round = Round()
        self._responses: dict[object, httpx.Response | httpx.TransportError] = {}
        self._snapshot_id = snapshot_id
        # A round that begins at the deadline may still finish, so that its report is accurate.
        self._deadline = max(deadline, time.monotonic() + _MIN_ROUND_SECONDS)
        for fact in facts:
            self._check(fact)
        return self._round

    def _check(self, fact: Fact[Any]) -> None:
        self._last: httpx.Response | None = None
        try:
            value = _evaluated(fact, fact.check(self))
            if value:
                self._round.met[fact] = value
                return
            reason = f"its check returned {value!r}"
        except _RETRIED_ERRORS as error:
            reason = _reason(error)
        self._round.unmet[fact] = reason
        if self._last is not None:
            self._round.last_responses[fact] = _describe(self._last)

    def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        """Send a request, or reuse the response if this round has already sent the same one."""
        key = (request.method, request.url, tuple(request.headers.raw), request.read())
        if key not in self._responses:
            try:
                self._responses[key] = self._fetch(request, **options)
            except httpx.TransportError as error:
                self._responses[key] = error
                if time.monotonic() >= self._deadline and not self._round.timed_out_at:
                    self._round.timed_out_at = _label(request)
        response = self._responses[key]
        if isinstance(response, httpx.TransportError):
            raise response
        self._last = response
        if response.status_code in (401, 403):
            raise SetupError(
                f"The Product API refused access, and waiting will not help: {_describe(response)}"
                "\nGive credentials with gate.wait(..., role=ROLE) or gate.wait(..., headers=...)."
            )
        if response.status_code == 429 or response.is_server_error:
            response.raise_for_status()
        return response

    def _fetch(self, request: httpx.Request, **options: Any) -> httpx.Response:
        request.extensions["timeout"] = httpx.Timeout(min(self._time_left(request), 30)).as_dict()
        response = super().send(request, **options | {"stream": False})
        if self._snapshot_id and not response.is_server_error:
            snapshot = self._snapshot_id(response)
            if snapshot is not None:
                self._round.snapshots.add(str(snapshot))
        seconds = response.headers.get("Retry-After", "")
        if seconds.isdecimal():
            self._round.retry_after = max(self._round.retry_after, float(seconds))
        return response

    def _check_while_reading(self, request: httpx.Request, size: int) -> None:
        super()._check_while_reading(request, size)
        self._time_left(request)

    def _time_left(self, request: httpx.Request) -> float:
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise httpx.ReadTimeout("the gate's time ran out", request=request)
        return left


def _evaluated(fact: Fact[Any], value: object) -> object:
    """Return a check's result, rejecting those that would be true whatever the API returned."""
    if isinstance(value, httpx.Response):
        return value.raise_for_status()
    if isinstance(value, Coroutine):
        value.close()
    if isinstance(value, Coroutine | Iterator):
        raise SetupError(
            f"The check of the fact {fact.name!r} returned a {type(value).__name__}, which is "
            "always true. Write a plain function that returns what it found, such as a list."
        )
    return value


def _reason(error: Exception) -> str:
    match error:
        case httpx.HTTPStatusError():
            return f"the API responded with {error.response.status_code}"
        case httpx.RequestError():
            return f"no response to {_label(error.request)}: {str(error) or type(error).__name__}"
        case SetupError():
            return str(error)
        case json.JSONDecodeError():
            return "the response is not JSON"
        case ValidationError():
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the response"
            return f"not a valid {error.title}: {place}: {first['msg']}"
    if str(error):
        return _one_line(f"{type(error).__name__}: {error}")
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return _one_line(f"{type(error).__name__} at line {frame.lineno}: {frame.line}")


def _label(request: httpx.Request) -> str:
    return f"{request.method} {request.url.raw_path.decode()}"


def _describe(response: httpx.Response) -> str:
    text = response.text
    if response.has_redirect_location:
        text = f"to {response.headers['Location']}"
    return f"{_label(response.request)} -> {response.status_code} {_one_line(text)}".rstrip()


def _one_line(text: str) -> str:
    shown = "".join(
        char if char.isprintable() else " " for char in shortened(text, _EXCERPT_LENGTH)
    )
    return " ".join(shown.split())
