import itertools
import time
from dataclasses import replace

import pytest

from trivet.config.live import PoolSettings
from trivet.errors import SetupError
from trivet.live.leases.pool import Pool, Slot
from trivet.live.leases.slot_allocator import ReleaseResult, SlotAllocator
from trivet.run.record import Record

EXPIRED = "trivet-lease/1 pool=repo expires=2001-01-01T00:00:00Z token=0"


class Server(Pool):
    """Creates atomically, never reuses an id, and deletes by name alone."""

    def __init__(self):
        self.slots, self.ids, self.steps = {}, itertools.count(1), []

    def create(self, name, stamp):
        return None if name in self.slots else self.plant(name, stamp)

    def plant(self, name, stamp):
        self.slots[name] = Slot(name, next(self.ids), stamp, None)
        return self.slots[name]

    def find(self, name):
        return self.slots.get(name)

    def delete(self, slot):
        del self.slots[slot.name]

    def cleanup_steps(self, slot):
        return self.steps


@pytest.fixture
def server():
    return Server()


@pytest.fixture
def allocator(server, tmp_path):
    def make(**table):
        table = PoolSettings(**{"slots": "a:B", "size": 2, "wait": 0, **table})
        return SlotAllocator("repo", table, server, Record(tmp_path / "record"), {})

    return make


def test_each_lease_has_its_own_slot_until_it_is_given_back(allocator, server):
    first, second = allocator().take("a"), allocator().take("b")
    assert (first.slot.name, second.slot.name) == ("repo-1", "repo-2")
    with pytest.raises(SetupError, match=r"(?s)No slot of pool 'repo'.*repo-2: 'trivet-lease/1"):
        allocator().take("c")
    assert allocator().release(first.entry) == ReleaseResult.REMOVED
    assert list(server.slots) == ["repo-2"]
    assert [entry["holder"] for entry in allocator().record.outstanding()] == ["b"]


def test_the_servers_create_decides_and_not_an_earlier_look(allocator, server):
    stranger = server.plant("repo-1", "mine")
    server.find = lambda name: None
    assert allocator().take("a").slot.name == "repo-2"
    assert server.slots["repo-1"] is stranger
    assert len(allocator().record.outstanding()) == 1


def test_a_full_pool_waits(allocator, monkeypatch):
    held = allocator(size=1).take("a")
    monkeypatch.setattr("time.sleep", lambda _: allocator().release(held.entry))
    lease = allocator(size=1, wait=30).take("b")
    assert (lease.slot.name, lease.slot.identity) == ("repo-1", 2)


@pytest.mark.parametrize(
    "stamp",
    [
        "",
        None,
        "a stranger's",
        f"copied from {EXPIRED}",
        EXPIRED.replace("pool=repo", "pool=other"),
        EXPIRED.replace("2001-01", "2999-01"),
        EXPIRED.replace("2001-01", "2001-13"),
        EXPIRED.replace("lease/1", "lease/2"),
    ],
)
def test_what_is_not_this_pools_and_expired_is_left_alone(allocator, server, stamp):
    stranger = server.plant("repo-1", stamp)
    assert allocator().take("a").slot.name == "repo-2"
    assert server.slots["repo-1"] is stranger


@pytest.mark.parametrize("left", [["repo-1"], ["repo-1", "repo-1-reclaim"]])
def test_what_a_vanished_machine_left_is_reclaimed(allocator, server, left):
    for name in left:
        server.plant(name, EXPIRED)
    lease = allocator(size=1).take("a")
    assert server.slots == {"repo-1": lease.slot}


def test_two_runs_cannot_both_reclaim_an_expired_slot(allocator, server):
    server.plant("repo-1", EXPIRED)
    leases = []

    def delete_slowly(slot):
        del server.delete
        leases.append(allocator().take("the faster run"))
        server.delete(slot)

    server.delete = delete_slowly
    leases.append(allocator().take("the slower run"))
    assert server.slots == {lease.slot.name: lease.slot for lease in leases}
    assert len(server.slots) == 2


def test_a_holder_past_its_expiry_defers_to_a_run_that_is_reclaiming(allocator, server):
    lease = allocator(expires_after=1).take("a")
    server.plant("repo-1-reclaim", EXPIRED.replace("2001", "2999"))
    with pytest.raises(SetupError, match="another run is reclaiming it"):
        allocator().release(lease.entry)
    del server.slots["repo-1-reclaim"]
    assert allocator().release(lease.entry) == ReleaseResult.REMOVED
    assert server.slots == {}


def test_a_slot_made_again_under_a_leased_name_survives_even_with_the_same_stamp(allocator, server):
    lease = allocator().take("a")
    impostor = server.plant("repo-1", lease.slot.stamp)
    assert allocator().release(lease.entry) == ReleaseResult.CHANGED_HANDS
    assert server.slots["repo-1"] is impostor


def test_a_reused_id_on_a_new_deployment_is_not_enough(allocator, server):
    lease = allocator().take("a")
    server.slots["repo-1"] = replace(lease.slot, stamp="another's")
    assert allocator().release(lease.entry) == ReleaseResult.CHANGED_HANDS


def test_identity_is_confirmed_before_each_step(allocator, server):
    lease = allocator().take("a")
    server.steps = [lambda: server.plant("repo-1", "new"), lambda: pytest.fail("second step ran")]
    assert allocator().release(lease.entry) == ReleaseResult.CHANGED_HANDS
    assert server.slots["repo-1"].stamp == "new"


def test_doubt_deletes_nothing_and_keeps_the_lease_on_record(allocator, server):
    lease = allocator().take("a")
    server.find = lambda name: 1 / 0
    with pytest.raises(ZeroDivisionError):
        allocator().release(lease.entry)
    assert list(server.slots) == ["repo-1"]
    assert allocator().record.outstanding() == [lease.entry]


def test_a_create_that_takes_effect_after_its_time_out_is_found_by_its_stamp(allocator, server):
    def create(name, stamp):
        raise TimeoutError

    server.create = create
    with pytest.raises(TimeoutError):
        allocator().take("a")
    [claim] = allocator().record.outstanding()
    server.plant(claim["name"], claim["stamp"])
    assert allocator().release(claim) == ReleaseResult.REMOVED
    assert server.slots == {}


def test_a_delete_that_does_nothing_is_noticed(allocator, server):
    server.delete = lambda slot: None
    with pytest.raises(SetupError, match="repo-1 still exists"):
        allocator().release(allocator().take("a").entry)


def test_a_server_that_cuts_the_stamp_is_refused_and_left_clean(allocator, server):
    server.create = lambda name, stamp: server.plant(name, stamp[:20])
    with pytest.raises(SetupError, match="must store each slot's stamp unchanged"):
        allocator().take("a")
    assert server.slots == {}


def test_the_stamp_names_the_pool_and_the_expiry(allocator, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 0)
    stamp = allocator(expires_after=90).take("a").slot.stamp
    assert stamp.startswith("trivet-lease/1 pool=repo expires=1970-01-01T00:01:30Z token=")
