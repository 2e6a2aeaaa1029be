"""The wait until the Product API shows every stated fact."""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import httpx

from trivet.errors import SetupError
from trivet.live.api import field
from trivet.live.readiness.facts import Fact, Found
from trivet.live.readiness.polling_round import GateApi, SnapshotId
from trivet.live.readiness.progress import GateProgress
from trivet.live.surface import Surface


class GateTimeout(SetupError):
    """The time ran out with facts unmet."""


class Gate:
    """What a `discover` function waits at. Trivet makes one; ask for it as `gate`."""

    def __init__(
        self,
        base_url: str,
        surface: Surface,
        client_args: Callable[[str | None], Mapping[str, Any]] = lambda role: {},
        progress: Callable[[str], None] = lambda line: None,
        check_alive: Callable[[], None] = lambda: None,
    ) -> None:
        self._base_url = base_url
        self._surface = surface
        self._client_args = client_args
        self._progress = progress
        self._check_alive = check_alive
        self.met: list[str] = []
        """The names of the facts that have been seen to hold."""
        self.left_out: list[tuple[str, str]] = []
        """Each fact that this surface cannot meet, with the capability that it needs."""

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

        Where answers carry a snapshot id, name its JSON field or its header. A round that mixes
        snapshots is then discarded, and the facts must hold on `snapshots` distinct ones.
        `role` lends the gate the credentials of one of the suite's `login` roles.
        """
        snapshot_id = _snapshot_reader(snapshot_field, snapshot_header, snapshots)
        wanted = self._on_this_surface(list(facts))
        if not wanted:
            return Found({})
        tally = GateProgress(len(wanted), snapshots if snapshot_id else None)
        with GateApi(base_url=self._base_url, **self._client_args(role)) as api:
            api.headers.update(headers)
            deadline = time.monotonic() + timeout
            shown = ""
            while True:
                played = api.play(wanted, snapshot_id, deadline)
                if snapshot_id and not played.unmet and not played.snapshots:
                    raise SetupError(
                        f"No answer carried the snapshot id {snapshot_field or snapshot_header!r}."
                    )
                is_open = tally.add(played)
                if shown != (shown := tally.progress()):
                    self._progress(shown)
                if is_open:
                    self.met += [fact.name for fact in wanted]
                    return Found(played.met)
                self._check_alive()
                left = deadline - time.monotonic()
                if left <= 0:
                    raise GateTimeout(
                        f"The gate did not open within {timeout:g} s at {self._base_url}: "
                        f"{shown}.\n{tally.explanation()}"
                    )
                time.sleep(min(max(interval, played.retry_after), left))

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
        return lambda answer: answer.headers.get(header)
    if path:
        return lambda answer: _json_field(answer, path)
    if snapshots > 1:
        raise SetupError(f"snapshots={snapshots} needs snapshot_field or snapshot_header.")
    return None


def _json_field(answer: httpx.Response, path: str) -> object:
    try:
        return field(answer.json(), path)
    except ValueError:
        return None
