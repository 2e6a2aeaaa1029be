"""The readiness gate, which polls the Product API until every fact holds."""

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
    ) -> None:
        self._base_url = base_url
        self._surface = surface
        self._client_args = client_args
        self._progress = progress
        self._check_alive = check_alive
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
                if shown != (shown := progress.summary()):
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
                time.sleep(min(max(interval, result.retry_after), left))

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
        return field(response.json(), path)
    except ValueError:
        return None
