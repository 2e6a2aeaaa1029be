"""The readiness gate, which polls the Product API until every fact holds, and gives the keys."""

import base64
import pickle
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import httpx
from pydantic import BaseModel

from trivet.errors import SetupError
from trivet.live import api
from trivet.live.facts import Fact, Found, GateApi, Round, SnapshotId
from trivet.live.surface import Surface
from trivet.redaction.masking import map_strings

FILE_VERSION = 1


@dataclass
class GateProgress:
    facts: int
    snapshots_wanted: int | None
    """None where responses carry no snapshot id."""

    latest: Round = field(default_factory=Round)
    held_on: set[str] = field(default_factory=set)
    last_responses: dict[Fact[Any], str] = field(default_factory=dict)
    rounds: int = 0
    mixed: int = 0
    timed_out_at: str | None = None

    def add(self, result: Round) -> bool:
        """Record a round, and return whether the gate has now passed."""
        self.rounds += 1
        self.last_responses |= result.last_responses
        if result.timed_out_at and self.rounds > 1:
            # Ignore this round, which reports as unmet every fact that it had no time to check.
            self.timed_out_at = result.timed_out_at
            return False
        if len(result.snapshots) > 1:
            self.mixed += 1
            if self.mixed == self.rounds:
                self.latest = result  # nothing better to show yet
            return False
        self.latest = result
        if result.unmet:
            self.held_on.clear()
            return False
        self.held_on |= result.snapshots
        return self.snapshots_wanted is None or len(self.held_on) >= self.snapshots_wanted

    def summary(self) -> str:
        """Return one line, such as `3 of 5 facts`."""
        line = f"{len(self.latest.met)} of {self.facts} facts"
        if self.snapshots_wanted and not self.latest.unmet:
            line += f", on {len(self.held_on)} of {self.snapshots_wanted} snapshots"
        return line

    def explanation(self) -> str:
        """List each unmet fact with its reason and last response, then any snapshot problems."""
        lines = []
        for fact, reason in self.latest.unmet.items():
            lines.append(f"  unmet: {fact.name}: {reason}")
            if fact in self.last_responses:
                lines.append(f"    last response: {self.last_responses[fact]}")
        if self.held_on:
            lines.append(f"  The facts held only on: {', '.join(sorted(self.held_on))}.")
        if self.mixed:
            share = f"{self.mixed} of {self.rounds}"
            lines.append(f"  {share} rounds mixed snapshots and were discarded.")
        if self.timed_out_at:
            lines.append(f"  The time ran out during a further round, at {self.timed_out_at}.")
        return "\n".join(lines)


class GateTimeout(SetupError):
    """The readiness gate timed out before every fact held."""


class Gate:
    """The readiness gate. A `discover` function receives it as its `gate` parameter."""

    def __init__(
        self,
        base_url: str,
        surface: Surface,
        client_args: Callable[[str | None], Mapping[str, Any]] = lambda role: {},
        progress: Callable[[str], None] = lambda line: None,
        check_alive: Callable[[], None] = lambda: None,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> None:
        """`meanwhile` may use the pauses between rounds. Its time is not part of a time-out."""
        self._base_url = base_url
        self._surface = surface
        self._client_args = client_args
        self._progress = progress
        self._check_alive = check_alive
        self._meanwhile = meanwhile
        self.met: list[str] = []
        """The names of the facts that have been seen to hold."""
        self.left_out: list[tuple[str, str]] = []
        """Each fact that was skipped on this surface, with the capability that it needs."""

    def wait(
        self,
        facts: Iterable[Fact[Any]],
        *,
        timeout: float = 60,
        interval: float = 0.2,
        snapshot_field: str | None = None,
        snapshot_header: str | None = None,
        snapshots: int = 1,
        role: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Found:
        """Check the facts in rounds until all hold, and return what their checks found.

        Where responses carry a snapshot id, name its JSON field or its header. A round that mixes
        snapshots is then discarded, and the facts must hold on `snapshots` distinct ones.
        `role` signs the gate's requests in as one of the suite's `login` roles.
        """
        snapshot_id = _snapshot_reader(snapshot_field, snapshot_header, snapshots)
        wanted = self._on_this_surface(list(facts))
        if not wanted:
            return Found({})
        progress = GateProgress(len(wanted), snapshots if snapshot_id else None)
        with GateApi(base_url=self._base_url, **self._client_args(role)) as api:
            api.headers.update(headers)
            deadline = time.monotonic() + timeout
            shown = ""
            while True:
                result = api.run_round(wanted, snapshot_id, deadline)
                if snapshot_id and not result.unmet and not result.snapshots:
                    name = snapshot_field or snapshot_header
                    raise SetupError(f"No response carried the snapshot id {name!r}.")
                has_passed = progress.add(result)
                if progress.summary() != shown:
                    shown = progress.summary()
                    self._progress(shown)
                if has_passed:
                    self.met += [fact.name for fact in wanted]
                    return Found(result.met)
                self._check_alive()
                left = deadline - time.monotonic()
                if left <= 0:
                    raise GateTimeout(
                        f"The readiness gate timed out after {timeout:g} s at {self._base_url}: "
                        f"{shown}.\n{progress.explanation()}"
                    )
                paused_at = time.monotonic()
                self._meanwhile()
                spent = time.monotonic() - paused_at
                deadline += spent
                time.sleep(max(0, min(max(interval, result.retry_after), left) - spent))

    def _on_this_surface(self, facts: list[Fact[Any]]) -> list[Fact[Any]]:
        if not facts:
            raise SetupError("The gate was given no facts, so it would prove nothing.")
        wanted = []
        for fact in dict.fromkeys(facts):
            if fact.needs is None or self._surface.provides(fact.needs):
                wanted.append(fact)
            else:
                self.left_out.append((fact.name, fact.needs))
        return wanted


def _snapshot_reader(path: str | None, header: str | None, snapshots: int) -> SnapshotId | None:
    if snapshots < 1:
        raise SetupError(f"The gate needs snapshots=1 or more, not {snapshots}.")
    if path and header:
        raise SetupError("Give the gate snapshot_field or snapshot_header, not both.")
    if header:
        return lambda response: response.headers.get(header)
    if path:
        return lambda response: _json_field(response, path)
    if snapshots > 1:
        raise SetupError(f"snapshots={snapshots} needs snapshot_field or snapshot_header.")
    return None


def _json_field(response: httpx.Response, path: str) -> object:
    try:
        return api.field(response.json(), path)
    except ValueError:
        return None


class Discovery(BaseModel, frozen=True):
    """The outcome of `discover`, in a form that can pass between a run's workers."""

    pickled: str
    """Not JSON, which would mask secrets, drop excluded fields and run validators a second time."""
    facts: list[str]
    left_out: list[tuple[str, str]]

    @classmethod
    def of(cls, keys: object, gate: Gate, setting: str) -> Self:
        if not isinstance(keys, BaseModel):
            raise SetupError(f"{setting} must return a pydantic model, not {type(keys).__name__}.")
        try:
            pickled = base64.b64encode(pickle.dumps(keys)).decode()
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise SetupError(
                f"{setting} returned keys that cannot reach other workers: {error}. "
                "Define the model at the top level of a module, and keep only data in it."
            ) from None
        return cls(pickled=pickled, facts=gate.met, left_out=gate.left_out)

    def keys(self) -> BaseModel:
        keys: BaseModel = pickle.loads(base64.b64decode(self.pickled))
        return keys

    def document(self, suite: str, surface: str, hide: Callable[[str], str]) -> dict[str, Any]:
        """Return the JSON that `trivet ready --keys` writes, with secrets masked."""
        try:
            keys = self.keys().model_dump(mode="json")
        except ValueError as error:
            raise SetupError(f"The keys cannot be written as JSON: {error}") from None
        document = {
            "version": FILE_VERSION,
            "suite": suite,
            "surface": surface,
            "facts": self.facts,
            "left_out": [{"fact": fact, "needs": needs} for fact, needs in self.left_out],
            "keys": keys,
        }
        return dict(map_strings(document, hide))
