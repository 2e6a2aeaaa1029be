"""One round of the gate: every fact checked once, against one set of answers."""

import json
import time
import traceback
from collections.abc import Callable, Coroutine, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import httpx
from pydantic import ValidationError

from trivet.errors import SetupError
from trivet.live.api import Api
from trivet.live.readiness.facts import Fact

SnapshotId = Callable[[httpx.Response], object]

_NOT_YET = (
    AssertionError,
    LookupError,
    StopIteration,
    ValidationError,
    json.JSONDecodeError,
    httpx.HTTPError,
)
_EXCERPT = 300
_LEAST_PATIENCE = 1.0


@dataclass(frozen=True)
class Unmet:
    """Why a fact does not hold, and the last answer that its check saw."""

    reason: str
    answer: str | None


@dataclass
class Round:
    """What one pass over the facts observed."""

    met: dict[Fact[Any], Any] = field(default_factory=dict)
    unmet: dict[Fact[Any], Unmet] = field(default_factory=dict)
    snapshots: set[str] = field(default_factory=set)
    retry_after: float = 0
    cut_at: str | None = None
    """The question that was still unanswered when the gate's time ran out."""


class GateApi(Api):
    """The client that checks are given. It asks each question once a round, and keeps notes."""

    def play(
        self, facts: Sequence[Fact[Any]], snapshot_id: SnapshotId | None, deadline: float
    ) -> Round:
        """Check every fact, whether or not those before it hold."""
        self._round = Round()
        self._answers: dict[object, httpx.Response | httpx.TransportError] = {}
        self._snapshot_id = snapshot_id
        # A round that begins at the deadline may still finish, so that its report is true.
        self._deadline = max(deadline, time.monotonic() + _LEAST_PATIENCE)
        for fact in facts:
            self._check(fact)
        return self._round

    def _check(self, fact: Fact[Any]) -> None:
        self._last: httpx.Response | None = None
        try:
            if value := _evaluated(fact, fact.check(self)):
                self._round.met[fact] = value
                return
            reason = f"its check returned {value!r}"
        except _NOT_YET as error:
            reason = _reason(error)
        self._round.unmet[fact] = Unmet(reason, self._last and _describe(self._last))

    def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        """Answer from this round's notes where the same question was already asked."""
        question = (request.method, request.url, tuple(request.headers.raw), request.read())
        if question not in self._answers:
            try:
                self._answers[question] = self._ask(request, **options)
            except httpx.TransportError as error:
                self._answers[question] = error
                if time.monotonic() >= self._deadline and not self._round.cut_at:
                    self._round.cut_at = _question(request)
        answer = self._answers[question]
        if isinstance(answer, httpx.TransportError):
            raise answer
        self._last = answer
        if answer.status_code in (401, 403):
            raise SetupError(
                f"The Product API refused the gate, and waiting will not help: {_describe(answer)}"
                "\nGive it credentials: gate.wait(..., role=ROLE), or gate.wait(..., headers=...)."
            )
        if answer.status_code == 429 or answer.is_server_error:
            answer.raise_for_status()
        return answer

    def _ask(self, request: httpx.Request, **options: Any) -> httpx.Response:
        request.extensions["timeout"] = httpx.Timeout(min(self._time_left(request), 30)).as_dict()
        answer = super().send(request, **options | {"stream": False})
        if self._snapshot_id and not answer.is_server_error:
            snapshot = self._snapshot_id(answer)
            if snapshot is not None:
                self._round.snapshots.add(str(snapshot))
        if (seconds := answer.headers.get("Retry-After", "")).isdecimal():
            self._round.retry_after = max(self._round.retry_after, float(seconds))
        return answer

    def _while_reading(self, request: httpx.Request, size: int) -> None:
        super()._while_reading(request, size)
        self._time_left(request)

    def _time_left(self, request: httpx.Request) -> float:
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise httpx.ReadTimeout("the gate's time ran out", request=request)
        return left


def _evaluated(fact: Fact[Any], value: object) -> object:
    """Some results are true whatever the API said."""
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
            return f"the API answered {error.response.status_code}"
        case httpx.RequestError():
            return f"no answer to {_question(error.request)}: {str(error) or type(error).__name__}"
        case SetupError():
            return str(error)
        case json.JSONDecodeError():
            return "the answer is not JSON"
        case ValidationError():
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the answer"
            return f"not a valid {error.title}: {place}: {first['msg']}"
    return _one_line(f"{type(error).__name__}: {error}" if str(error) else _failing_line(error))


def _failing_line(error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at line {frame.lineno}: {frame.line}"


def _question(request: httpx.Request) -> str:
    return f"{request.method} {request.url.raw_path.decode()}"


def _describe(answer: httpx.Response) -> str:
    text = f"to {answer.headers['Location']}" if answer.has_redirect_location else answer.text
    return f"{_question(answer.request)} -> {answer.status_code} {_one_line(text)}".rstrip()


def _one_line(text: str) -> str:
    shown = "".join(char if char.isprintable() else " " for char in text[:_EXCERPT])
    return " ".join(shown.split()) + ("…" if len(text) > _EXCERPT else "")
