"""Leases slots from a suite's pools, and removes those that a run record lists as unreleased."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from trivet.errors import ConfigError, TrivetError
from trivet.live.leases.pool import defines
from trivet.live.leases.slot_allocator import LEASE, Lease, ReleaseResult, SlotAllocator
from trivet.live.plan import POOL_ARGUMENTS
from trivet.redaction.credentials import add_secrets, in_model
from trivet.run.record import Entry, Record

if TYPE_CHECKING:
    from trivet.live.deployed_app import DeployedApp

SHARED = "shared"


def pack(
    names: Sequence[str], value_of: Callable[[list[str]], str], max_bytes: int, max_slots: int
) -> list[list[str]]:
    """Return the fewest groups, in order, for which `value_of(group)` is within `max_bytes`."""

    def size(group: list[str]) -> int:
        return len(value_of(group).encode())

    groups: list[list[str]] = []
    for name in names:
        if groups and len(groups[-1]) < max_slots and size([*groups[-1], name]) <= max_bytes:
            groups[-1].append(name)
        elif size([name]) <= max_bytes:
            groups.append([name])
        else:
            raise ConfigError(
                f"The slot {name} alone makes a shared value of {size([name]):,} bytes, and the "
                f"pool's `group_bytes` allows {max_bytes:,}."
            )
    return groups


@dataclass(frozen=True)
class Reclaimed:
    entry: Entry
    text: str
    is_settled: bool
    was_leased: bool = False
    """Whether it is a slot that was created, and not only asked for."""


class SuitePools:
    def __init__(self, app: DeployedApp, record: Record, worker: str = "") -> None:
        self._app, self._record = app, record
        self._allocators: dict[str, SlotAllocator] = {}
        self._clients = ExitStack()
        suite = app.plan.suite
        self._where = {
            "suite": suite.name,
            "surface": app.plan.surface.name,
            "driver": suite.driver or "",
            # A deployment that the run started ends with it, so `trivet clean` starts it again.
            "url": "" if app.deployment.processes else app.deployment.url,
            "forge": app.plan.forge or "",
            "worker": worker,
        }

    def close(self) -> None:
        self._clients.close()

    def take(self, name: str, holder: str) -> Lease:
        allocator = self._allocator(name)
        with self._app.plan.pool(name).explaining_errors():
            lease = allocator.take(holder)
        add_secrets(self._app.run, *in_model(lease.slot.value))
        try:
            return replace(lease, slot=replace(lease.slot, shared=self._shared(allocator, lease)))
        except TrivetError:
            self.release(lease.entry)
            raise

    def is_limited(self, name: str) -> bool:
        return not self._allocator(name).keeps_slots

    def diagnose(self, lease: Lease) -> str:
        name = lease.entry["pool"]
        try:
            with self._app.plan.pool(name).explaining_errors():
                return str(self._allocator(name).pool.diagnose(lease.slot))
        except TrivetError as error:
            return str(error)

    def failure_logs(self, lease: Lease) -> Iterator[tuple[str, str]]:
        name = lease.entry["pool"]
        with self._app.plan.pool(name).explaining_errors():
            yield from self._allocator(name).pool.failure_logs(lease.slot)

    def release(self, entry: Entry) -> ReleaseResult:
        with self._app.plan.pool(entry["pool"]).explaining_errors():
            return self._allocator(entry["pool"]).release(entry)

    def reclaim(self, entries: Iterable[Entry]) -> Iterator[Reclaimed]:
        """Remove each entry's slot or shared resource. Any that fails stays in the record."""
        # Remove a lock before the expired slot that it guards, and shared resources last.
        for entry in sorted(entries, key=lambda e: (e["kind"] == SHARED, not e.get("is_lock"))):
            try:
                if entry["kind"] == LEASE:
                    outcome = self.release(entry)
                else:
                    outcome = self._unshare(entry)
                existed = entry.get("identity") or outcome == ReleaseResult.REMOVED
                was_leased = entry["kind"] == LEASE and bool(existed)
                yield Reclaimed(entry, f"{describe(entry)} {outcome}.", True, was_leased)
            except TrivetError as error:
                yield Reclaimed(entry, f"{describe(entry)} could not be removed: {error}", False)

    def _shared(self, allocator: SlotAllocator, lease: Lease) -> Any:
        if not defines(type(allocator.pool), "deploy_shared"):
            return None
        run, code = self._app.run, self._app.plan.pool(allocator.name)
        pool, settings = allocator.pool, allocator.settings
        limits = settings.group_bytes, settings.group_size or settings.size
        with code.explaining_errors():
            groups = enumerate(pack(allocator.slot_names(), pool.shared_value, *limits), 1)
        number, slots = next(each for each in groups if lease.entry["name"] in each[1])
        arguments = {}
        if "slots" in list(inspect.signature(pool.deploy_shared).parameters)[1:]:
            arguments["slots"] = slots
        group = f"{allocator.name}-group-{number}-{run.id}"

        def deploy() -> Any:
            self._record.add(SHARED, **self._where, pool=allocator.name, name=group)
            with code.explaining_errors():
                return json.loads(json.dumps(pool.deploy_shared(group, **arguments)))

        return run.once(f"{code.setting}: {group}", deploy)

    def _unshare(self, entry: Entry) -> ReleaseResult:
        with self._app.plan.pool(entry["pool"]).explaining_errors():
            self._allocator(entry["pool"]).pool.remove_shared(entry["name"])
        self._record.mark_done(entry["id"])
        return ReleaseResult.REMOVED

    def _allocator(self, name: str) -> SlotAllocator:
        if name not in self._allocators:
            app, code = self._app, self._app.plan.pool(name)
            settings = app.plan.suite.pools[name]
            role = settings.role or app.plan.suite.default_role
            offered, wanted = app.arguments(), code.wants(POOL_ARGUMENTS).values()
            if "api" in wanted:
                offered["api"] = self._clients.enter_context(app.api(app.credentials(role)))
            if "forge" in wanted:
                offered["forge"] = self._clients.enter_context(app.forge())
            if "keys" in wanted:
                offered["keys"] = app.discover().keys()
            pool = code.call(offered)
            self._allocators[name] = SlotAllocator(name, settings, pool, self._record, self._where)
        return self._allocators[name]


def unreleased(record: Record) -> list[Entry]:
    return [entry for entry in record.outstanding() if entry["kind"] in (LEASE, SHARED)]


def describe(entry: Entry) -> str:
    if entry["kind"] == SHARED:
        return f"The shared resource {entry['name']}"
    return f"The slot {entry['name']}, leased by {entry['holder']},"
