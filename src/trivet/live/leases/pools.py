"""A suite's pools: leasing from them, and removing what a record says is still out."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from trivet.errors import TrivetError
from trivet.live import secrecy
from trivet.live.leases.lessor import LEASE, Lease, Lessor, Outcome
from trivet.live.leases.pool import Pool
from trivet.live.plan import POOL_ARGUMENTS
from trivet.run.journal import Entry
from trivet.run.record import Record
from trivet.run.secrets import declare

if TYPE_CHECKING:
    from trivet.live.product import Product

SHARED = "shared"


@dataclass(frozen=True)
class Reclaimed:
    entry: Entry
    text: str
    is_settled: bool


class Pools:
    def __init__(self, product: Product, record: Record, worker: str = "") -> None:
        self._product, self._record = product, record
        self._lessors: dict[str, Lessor] = {}
        self._clients = ExitStack()
        suite = product.plan.suite
        self._about = {
            "suite": suite.name,
            "surface": product.plan.surface.name,
            "driver": suite.driver or "",
            # What the run started ends with it, so a later clean-up must start it again.
            "url": "" if product.deployment.processes else product.deployment.url,
            "worker": worker,
        }

    def close(self) -> None:
        self._clients.close()

    def take(self, name: str, holder: str) -> Lease:
        lessor = self._lessor(name)
        with self._product.plan.pool(name).blamed():
            lease = lessor.take(holder)
        declare(self._product.run, *secrecy.in_model(lease.slot.value))
        try:
            return replace(lease, slot=replace(lease.slot, shared=self._shared(lessor, lease)))
        except TrivetError:
            self.give_back(lease.entry)
            raise

    def diagnose(self, lease: Lease) -> str:
        name = lease.entry["pool"]
        try:
            with self._product.plan.pool(name).blamed():
                return str(self._lessor(name).pool.diagnose(lease.slot))
        except TrivetError as error:
            return str(error)

    def give_back(self, entry: Entry) -> Outcome:
        with self._product.plan.pool(entry["pool"]).blamed():
            return self._lessor(entry["pool"]).give_back(entry)

    def reclaim(self, entries: Iterable[Entry]) -> Iterator[Reclaimed]:
        """Remove each entry's slot or shared resource. One that is in doubt stays on record."""
        # A lock goes before the expired slot that it guards; what slots share goes last.
        for entry in sorted(entries, key=lambda e: (e["kind"] == SHARED, not e.get("is_lock"))):
            try:
                outcome = self.give_back(entry) if entry["kind"] == LEASE else self._unshare(entry)
                yield Reclaimed(entry, f"{describe(entry)} {outcome}.", True)
            except TrivetError as error:
                yield Reclaimed(entry, f"{describe(entry)} could not be removed: {error}", False)

    def _shared(self, lessor: Lessor, lease: Lease) -> Any:
        if type(lessor.pool).deploy_shared is Pool.deploy_shared:
            return None
        place = lessor.slot_names().index(lease.entry["name"])
        number = place // (lessor.table.group_size or lessor.table.size) + 1
        run, code = self._product.run, self._product.plan.pool(lessor.name)
        group = f"{lessor.name}-group-{number}-{run.id}"

        def deploy() -> Any:
            self._record.add(SHARED, **self._about, pool=lessor.name, name=group)
            with code.blamed():
                return json.loads(json.dumps(lessor.pool.deploy_shared(group)))

        return run.once(f"{code.setting}: {group}", deploy)

    def _unshare(self, entry: Entry) -> Outcome:
        with self._product.plan.pool(entry["pool"]).blamed():
            self._lessor(entry["pool"]).pool.remove_shared(entry["name"])
        self._record.settle(entry["id"])
        return Outcome.REMOVED

    def _lessor(self, name: str) -> Lessor:
        if name not in self._lessors:
            product, code = self._product, self._product.plan.pool(name)
            table = product.plan.suite.pools[name]
            role = table.role or product.plan.suite.default_role
            offered, wanted = product.arguments(), code.wants(POOL_ARGUMENTS).values()
            if "api" in wanted:
                offered["api"] = self._clients.enter_context(product.api(product.credentials(role)))
            if "keys" in wanted:
                offered["keys"] = product.discover().keys()
            self._lessors[name] = Lessor(name, table, code.call(offered), self._record, self._about)
        return self._lessors[name]


def still_out(record: Record) -> list[Entry]:
    return [entry for entry in record.outstanding() if entry["kind"] in (LEASE, SHARED)]


def describe(entry: Entry) -> str:
    if entry["kind"] == SHARED:
        return f"The shared resource {entry['name']}"
    return f"The slot {entry['name']}, leased by {entry['holder']},"
