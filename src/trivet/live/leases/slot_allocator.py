"""Taking and returning the slots of one pool.

Only the server decides who holds a name. Every claim is in the run's record before the server
hears of it, so that whatever a crash leaves can be found again.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import Any

from trivet.config.live import PoolSettings
from trivet.errors import SetupError
from trivet.live.leases.pool import Pool, Slot
from trivet.live.leases.stamp import has_expired, new_stamp
from trivet.run.journal import Entry
from trivet.run.record import Record

LEASE = "lease"
_PAUSE = 0.2
_CLOCK_MARGIN = 30
"""Seconds by which machines may disagree about whether a lease has expired."""


class ReleaseResult(StrEnum):
    REMOVED = "was removed"
    GONE = "was already gone"
    CHANGED_HANDS = "is no longer the slot that was leased, and was left alone"


@dataclass(frozen=True)
class Lease:
    slot: Slot[Any]
    entry: Entry


@dataclass(frozen=True)
class SlotAllocator:
    name: str
    table: PoolSettings
    pool: Pool[Any]
    record: Record
    about: Mapping[str, str]
    """What else each entry in the record needs, for another process to find this pool."""

    def slot_names(self) -> list[str]:
        return [f"{self.name}-{number}" for number in range(1, self.table.size + 1)]

    def take(self, holder: str) -> Lease:
        """Lease the first free slot, waiting for one if need be."""
        deadline = time.monotonic() + self.table.wait
        while True:
            taken = {}
            for name in self.slot_names():
                occupant = self.pool.find(name)
                if occupant and self._has_expired(occupant) and self._evict(name, occupant, holder):
                    occupant = None
                if occupant is None and (lease := self._claim(name, holder)):
                    return lease
                taken[name] = occupant
            if time.monotonic() > deadline:
                raise SetupError(self._exhausted(taken))
            time.sleep(_PAUSE)

    def release(self, entry: Entry) -> ReleaseResult:
        """Remove a claim's slot if it is still that very slot. On any doubt, this raises."""
        name, stamp = entry["name"], entry["stamp"]
        # A claim that was cut short has no identity yet, but no other slot was given its stamp.
        identity = entry["identity"]
        is_contested = has_expired(stamp, self.name, time.time() + _CLOCK_MARGIN)
        if is_contested and not entry["is_lock"]:
            outcome = self._remove_expired(entry)
        else:
            outcome = self._remove(name, stamp, identity)
        self.record.settle(entry["id"])
        return outcome

    def _remove_expired(self, entry: Entry) -> ReleaseResult:
        deadline = time.monotonic() + self.table.wait
        while True:
            with self._lock(entry["name"], entry["holder"]) as is_ours:
                if is_ours:
                    return self._remove(entry["name"], entry["stamp"], entry["identity"])
            if time.monotonic() > deadline:
                raise SetupError(f"{entry['name']} has expired, and another run is reclaiming it.")
            time.sleep(_PAUSE)

    def _claim(self, name: str, holder: str, *, is_lock: bool = False) -> Lease | None:
        stamp = new_stamp(self.name, time.time() + self.table.expires_after)
        claim = {**self.about, "pool": self.name, "name": name, "stamp": stamp}
        facts: Entry = {**claim, "holder": holder, "is_lock": is_lock, "identity": None}
        intent = self.record.add(LEASE, **facts)
        slot = self.pool.create(name, stamp)
        if slot is None:
            self.record.settle(intent)
            return None
        facts |= {"identity": str(slot.identity), "stamp": slot.stamp}
        lease = Lease(slot, {**facts, "kind": LEASE, "id": self.record.add(LEASE, **facts)})
        self.record.settle(intent)
        if slot.stamp != stamp:
            self.release(lease.entry)
            raise SetupError(
                f"Pool '{self.name}' must keep each slot's stamp whole: create() was given "
                f"{stamp!r} and returned {slot.stamp!r}."
            )
        return lease

    def _evict(self, name: str, expired: Slot[Any], holder: str) -> bool:
        with self._lock(name, holder) as is_ours:
            if is_ours:
                self._remove(name, expired.stamp, str(expired.identity))
            return is_ours

    @contextmanager
    def _lock(self, name: str, holder: str) -> Iterator[bool]:
        """The sole right to remove an expired slot, held by creating one more slot.

        Servers delete by name. Without this, two runs could both confirm an expired slot, and
        the slower would delete the one that the faster had just created in its place.
        """
        lock_name = f"{name}-reclaim"
        if (stale := self.pool.find(lock_name)) and self._has_expired(stale):
            self._remove(lock_name, stale.stamp, str(stale.identity))
        lock = self._claim(lock_name, holder, is_lock=True)
        try:
            yield lock is not None
        finally:
            if lock:
                self.release(lock.entry)

    def _remove(self, name: str, stamp: str, identity: str | None) -> ReleaseResult:
        slot = self._confirm(name, stamp, identity)
        if not isinstance(slot, Slot):
            return slot
        confirm = partial(self._confirm, name, stamp, str(slot.identity))
        steps: list[Callable[[], object]] = [*self.pool.cleanup_steps(slot)]
        steps.append(partial(self.pool.delete, slot))
        for step in steps:
            if not isinstance(now := confirm(), Slot):
                return now
            step()
        if isinstance(confirm(), Slot):
            raise SetupError(f"{name} still exists after pool '{self.name}' deleted it.")
        return ReleaseResult.REMOVED

    def _confirm(self, name: str, stamp: str, identity: str | None) -> Slot[Any] | ReleaseResult:
        slot = self.pool.find(name)
        if slot is None:
            return ReleaseResult.GONE
        is_same = slot.stamp == stamp and identity in (None, str(slot.identity))
        return slot if is_same else ReleaseResult.CHANGED_HANDS

    def _has_expired(self, slot: Slot[Any]) -> bool:
        return has_expired(slot.stamp, self.name, time.time())

    def _exhausted(self, taken: Mapping[str, Slot[Any] | None]) -> str:
        lines = [f"  {name}: {slot.stamp if slot else 'refused'!r}" for name, slot in taken.items()]
        headline = f"No slot of pool '{self.name}' came free within {self.table.wait:g} s."
        return "\n".join([f"{headline} Raise its `size` or `wait`. The stamps:", *lines])
