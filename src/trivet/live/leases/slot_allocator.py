"""Leases and releases the slots of one pool.

Only the server decides who holds a name. Each lease is written to the run record before the
request that creates it, so that `trivet clean` can find whatever a crash leaves.
"""

import re
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from functools import partial
from typing import Any

from trivet.config.live import PoolSettings
from trivet.errors import SetupError
from trivet.live.leases.pool import Pool, Slot, defines
from trivet.run.record import Entry, Record

LEASE = "lease"
_STAMP = re.compile(r"trivet-lease/1 pool=(?P<pool>\S+) expires=(?P<expires>\S+) token=\w+")
_TIME_FORMAT = "%Y-%m-%dT%H:%M:%S%z"
_PAUSE = 0.2
_CLOCK_MARGIN = 30
"""Seconds by which machines may disagree about whether a lease has expired."""


def new_stamp(pool: str, expires: float) -> str:
    """Return a stamp that no other lease has."""
    moment = datetime.fromtimestamp(expires, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return f"trivet-lease/1 pool={pool} expires={moment} token={secrets.token_hex(8)}"


def has_expired(stamp: str | None, pool: str, now: float) -> bool:
    """Whether `stamp` belongs to this pool and has expired. Any other text never expires."""
    parts = _STAMP.fullmatch(stamp or "")
    if parts is None or parts["pool"] != pool:
        return False
    try:
        return datetime.strptime(parts["expires"], _TIME_FORMAT).timestamp() < now
    except ValueError:
        return False


class ReleaseResult(StrEnum):
    REMOVED = "was removed"
    GONE = "was already gone"
    KEPT = "ends with its server"
    CHANGED_HANDS = "is no longer the slot that was leased, and was left alone"


@dataclass(frozen=True)
class Lease:
    slot: Slot[Any]
    entry: Entry


@dataclass(frozen=True)
class SlotAllocator:
    name: str
    settings: PoolSettings
    pool: Pool[Any]
    record: Record
    where: Mapping[str, str]
    """Added to each entry in the run record, so that another process can find this pool."""

    def slot_names(self) -> list[str]:
        return [f"{self.name}-{number}" for number in range(1, self.settings.size + 1)]

    @property
    def keeps_slots(self) -> bool:
        """Whether each slot stays until the run's own server ends, so that none is reused."""
        return not defines(type(self.pool), "delete")

    def take(self, holder: str) -> Lease:
        """Lease the first free slot, waiting for one if need be."""
        if self.keeps_slots:
            return self._take_new(holder)
        deadline = time.monotonic() + self.settings.wait
        while True:
            taken = {}
            for name in self.slot_names():
                occupant = self.pool.find(name)
                if occupant and self._has_expired(occupant) and self._evict(name, occupant, holder):
                    occupant = None
                if occupant is None:
                    lease = self._try_to_lease(name, holder)
                    if lease:
                        return lease
                taken[name] = occupant
            if time.monotonic() > deadline:
                raise SetupError(self._timeout_message(taken))
            time.sleep(_PAUSE)

    def release(self, entry: Entry) -> ReleaseResult:
        """Delete a lease's slot, unless another has replaced it. Raise if that is uncertain."""
        if self.keeps_slots:
            return ReleaseResult.KEPT
        is_contested = has_expired(entry["stamp"], self.name, time.time() + _CLOCK_MARGIN)
        if is_contested and not entry["is_lock"]:
            outcome = self._remove_expired(entry)
        else:
            outcome = self._remove(entry["name"], entry["stamp"], entry["identity"])
        self.record.mark_done(entry["id"])
        return outcome

    def _take_new(self, holder: str) -> Lease:
        name = f"{self.name}-{secrets.token_hex(5)}"
        stamp = new_stamp(self.name, time.time() + self.settings.expires_after)
        slot = self.pool.create(name, stamp)
        if not isinstance(slot, Slot):
            found = "None" if slot is None else f"a {type(slot).__name__}"
            raise SetupError(f"Pool '{self.name}': create() returned {found}, not a trivet.Slot.")
        return Lease(slot, {**self.where, "pool": self.name, "name": name, "holder": holder})

    def _remove_expired(self, entry: Entry) -> ReleaseResult:
        deadline = time.monotonic() + self.settings.wait
        while True:
            with self._lock(entry["name"], entry["holder"]) as is_ours:
                if is_ours:
                    return self._remove(entry["name"], entry["stamp"], entry["identity"])
            if time.monotonic() > deadline:
                raise SetupError(f"{entry['name']} has expired, and another run is reclaiming it.")
            time.sleep(_PAUSE)

    def _try_to_lease(self, name: str, holder: str, *, is_lock: bool = False) -> Lease | None:
        stamp = new_stamp(self.name, time.time() + self.settings.expires_after)
        claim = {**self.where, "pool": self.name, "name": name, "stamp": stamp}
        fields: Entry = {**claim, "holder": holder, "is_lock": is_lock, "identity": None}
        intent = self.record.add(LEASE, **fields)
        try:
            slot = self.pool.create(name, stamp)
        except Exception:
            # It may have made the slot first. Or the server may yet, so the record keeps it.
            with suppress(Exception):
                if self._remove(name, stamp, None) == ReleaseResult.REMOVED:
                    self.record.mark_done(intent)
            raise
        if slot is None:
            self.record.mark_done(intent)
            return None
        fields |= {"identity": str(slot.identity), "stamp": slot.stamp}
        lease = Lease(slot, {**fields, "kind": LEASE, "id": self.record.add(LEASE, **fields)})
        self.record.mark_done(intent)
        if slot.stamp != stamp:
            self.release(lease.entry)
            raise SetupError(
                f"Pool '{self.name}' must store each slot's stamp unchanged: create() was given "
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
        """Yield whether this run may remove an expired slot. The lock is one more slot.

        Servers delete by name. Without this, two runs could both confirm an expired slot, and
        the slower would delete the one that the faster had just created in its place.
        """
        lock_name = f"{name}-reclaim"
        stale = self.pool.find(lock_name)
        if stale and self._has_expired(stale):
            self._remove(lock_name, stale.stamp, str(stale.identity))
        lock = self._try_to_lease(lock_name, holder, is_lock=True)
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
            now = confirm()
            if not isinstance(now, Slot):
                return now
            step()
        if isinstance(confirm(), Slot):
            raise SetupError(f"{name} still exists after pool '{self.name}' deleted it.")
        return ReleaseResult.REMOVED

    def _confirm(self, name: str, stamp: str, identity: str | None) -> Slot[Any] | ReleaseResult:
        slot = self.pool.find(name)
        if slot is None:
            return ReleaseResult.GONE
        # An interrupted lease has no identity yet, but its stamp is unique.
        is_same = slot.stamp == stamp and identity in (None, str(slot.identity))
        return slot if is_same else ReleaseResult.CHANGED_HANDS

    def _has_expired(self, slot: Slot[Any]) -> bool:
        return has_expired(slot.stamp, self.name, time.time())

    def _timeout_message(self, taken: Mapping[str, Slot[Any] | None]) -> str:
        lines = [f"  {name}: {slot.stamp if slot else 'refused'!r}" for name, slot in taken.items()]
        headline = f"No slot of pool '{self.name}' came free within {self.settings.wait:g} s."
        return "\n".join([f"{headline} Raise its `size` or `wait`. The stamps:", *lines])
