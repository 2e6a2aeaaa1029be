"""Leases through whole runs. The same guarantees on a real product are in examples/gitea/."""

import re
import signal

import pytest
from support.live import POOL
from support.project import WITHOUT_REP_CALL
from support.waiting import wait_until

PRELUDE = "import os, signal, threading, time, pytest\n"


@pytest.fixture
def project(user_project, product):
    def write(pool, tests):
        user_project.write({"journeys/test_it.py": tests})
        file = user_project.root / "journeys/test_it.py"
        file.write_text(PRELUDE + file.read_text())
        table = product.table(f"pools.desk = {{ {pool} }}")
        return user_project.write({"pyproject.toml": table, "pools.py": POOL})

    return write


@pytest.mark.slow
def test_more_workers_than_slots_warns_and_waits_and_a_crash_frees_its_slot(project, product):
    tests = """
        def test_crash(lease):
            lease("desk")
            os.kill(os.getpid(), signal.SIGKILL)

        @pytest.mark.parametrize("turn", range(5))
        def test_turn(lease, api, turn):
            slot = lease("desk")
            assert api.read("/slots/desk-1")["identity"] == slot.identity
    """
    outcome = project('slots = "pools:Slots", size = 1, wait = 20', tests).pytest("-n2")

    outcome.assert_passed(*(f"test_turn[{turn}]" for turn in range(5)))
    assert "Warning: 2 workers share pool 'desk' of size 1, so tests wait" in outcome.output
    holder = "journeys/test_it.py::test_crash"
    assert f"never released. The slot desk-1, leased by {holder}, was removed." in outcome.output
    assert (outcome.code, product.slots) == (1, {})


def test_diagnostics_come_before_release_and_groups_share_one_deployment(project, product):
    tests = """
        def test_failing(lease):
            assert not lease("desk")

        def test_groups(lease):
            groups = [lease("desk").shared["group"] for _ in range(3)]
            assert groups[0] == groups[1] != groups[2]

        def test_misspelt(lease):
            lease("desks")
    """
    outcome = project(
        'slots = "pools:Grouped", size = 6, group_size = 2', tests
    ).pytest_in_process()

    outcome.assert_passed("test_groups")
    assert outcome.output.count("Before release") == 1
    assert re.search(r"slot desk-1 teardown -+\nBefore release it had id 1\.", outcome.output)
    assert "has no pool 'desks'. Did you mean 'desk'?" in outcome.failure("test_misspelt")
    assert [event.rpartition("-")[0] for event in product.events] == [
        "deploy desk-group-1",
        "deploy desk-group-2",
        "remove desk-group-1",
        "remove desk-group-2",
    ]
    assert product.slots == {}


def test_diagnostics_do_not_need_the_reports_that_pytest_playwright_puts_on_a_test(project):
    here = project('slots = "pools:Slots"', "def test_failing(lease): assert not lease('desk')")

    outcome = here.write({"conftest.py": WITHOUT_REP_CALL}).pytest_in_process()

    assert "Before release it had id 1." in outcome.output


def test_a_slot_that_cannot_be_removed_fails_the_run_and_stays_on_record(project, product):
    here = project('slots = "pools:Slots"', "def test_it(lease): lease('desk')")
    product.refuses_deletes = True
    outcome = here.pytest()
    outcome.assert_passed("test_it")
    assert outcome.code == 1
    assert "desk-1, leased by journeys/test_it.py::test_it, could not be removed" in outcome.output

    failed = here.trivet("clean")
    assert failed.returncode == 1
    [run_id] = re.findall(r"trivet clean --forget (\w+)", failed.stdout)
    assert "No ended run" in here.trivet("clean", "--forget", "another").stderr
    assert "Leases forgotten: 1." in here.trivet("clean", "--forget", run_id).stdout
    assert (list(product.slots), list(here.temp.iterdir())) == (["desk-1"], [])


HOLDING = """
    def test_it(lease, api):
        lease("desk"), lease("desk")
        api.post("/events", content="holding")
        threading.Event().wait(60)
"""


def test_clean_spares_a_living_run_and_removes_a_killed_ones_by_identity(project, product):
    here = project('slots = "pools:Grouped"', HOLDING)
    with here.start() as run:
        try:
            wait_until(lambda: "holding" in product.events, "the leases")
            assert here.trivet("clean").stdout == "Nothing to clean.\n"
        finally:
            run.kill()
    product.slots["desk-2"]["identity"] = 99
    product.slots["desk-3"] = {**product.slots["desk-1"], "name": "desk-3"}

    done = here.trivet("clean")

    assert done.returncode == 0, done.stdout + done.stderr
    assert "desk-1, leased by journeys/test_it.py::test_it, was removed." in done.stdout
    assert list(product.slots) == ["desk-2", "desk-3"]
    assert [event.split()[0] for event in product.events] == ["deploy", "holding", "remove"]
    assert list(here.temp.glob("trivet-*")) == []


def test_an_interrupted_run_reclaims_its_leases(project, product):
    with project('slots = "pools:Slots"', HOLDING).start() as run:
        try:
            wait_until(lambda: "holding" in product.events, "the leases")
            run.send_signal(signal.SIGINT)
            output, _ = run.communicate(timeout=30)
        finally:
            run.kill()
    assert "A lease was never released. The slot desk-2" in output
    assert product.slots == {}


MORE_POOLS = """
class Refused(Slots):
    def create(self, name, stamp):
        self.api.put("/elsewhere").raise_for_status()

class HalfMade(Slots):
    def create(self, name, stamp):
        super().create(name, stamp)
        raise KeyError("id")

class Kept(Pool):
    def create(self, name, stamp):
        return Slot(name, name, "", value=name.upper())
"""


def test_a_create_that_fails_is_no_lost_lease_and_leaves_no_slot(user_project, product):
    pools = 'pools.no.slots = "pools:Refused"', 'pools.half.slots = "pools:HalfMade"'
    tests = """
        def test_refused(lease): lease("no")
        def test_half_made(lease): lease("half")
        def test_removed_at_once(api): assert api.get("/slots/half-1").status_code == 404
    """
    files = {"pools.py": POOL + MORE_POOLS, "journeys/test_it.py": tests}
    user_project.write({"pyproject.toml": product.table(*pools), **files})
    outcome = user_project.pytest_in_process()

    assert "404 Not Found" in outcome.failure("test_refused")
    assert "KeyError: 'id'" in outcome.failure("test_half_made")
    outcome.assert_passed("test_removed_at_once")
    assert "never released" not in outcome.output
    assert list(user_project.temp.glob("*.record")) == []


def test_only_a_server_that_the_run_started_may_keep_its_slots(user_project, product):
    table = product.table('pools.desk = { slots = "pools:Kept", size = 1, wait = 1 }')
    tests = """
        def test_many(lease):
            assert len({lease("desk").value for _ in range(3)}) == 3
    """
    own = table.replace(f'url = "{product.url}"', 'serve = "journeys"')
    user_project.write({"pools.py": POOL + MORE_POOLS, "journeys/test_it.py": tests})

    started = user_project.write({"pyproject.toml": own}).pytest_in_process()
    attached = user_project.pytest_in_process("--base-url", product.url)

    assert started.code == 0, started.output
    assert attached.code == pytest.ExitCode.USAGE_ERROR
    assert "must define find and delete, because this run does not start" in attached.output
