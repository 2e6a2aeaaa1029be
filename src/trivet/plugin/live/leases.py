"""Provides the `lease` fixture, and reclaims the leases that tests did not release."""

import re
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from trivet.errors import TrivetError
from trivet.live.leases.pool import Slot
from trivet.live.leases.slot_allocator import LEASE, Lease, ReleaseResult
from trivet.live.leases.suite_pools import SuitePools, describe, unreleased
from trivet.live.plan import live_suite
from trivet.plugin.compat import is_worker, worker_input
from trivet.plugin.core.outcomes import has_failed
from trivet.plugin.core.redact_output import known_secrets
from trivet.plugin.core.summary import add_notice, fail_run
from trivet.plugin.live.readiness_gate import app_of
from trivet.plugin.live.register_fixtures import live_suite_at, register_unless_defined
from trivet.plugin.live.surfaces import plan_of
from trivet.plugin.state import owns_a_run, project_of, run_of
from trivet.redaction.credentials import hide_headers
from trivet.run.record import Entry
from trivet.support.files import write_file
from trivet.support.text import printable

_POOLS = pytest.StashKey[dict[str, SuitePools]]()
_HELD = pytest.StashKey[list[Lease]]()
_OUTPUT_FOLDER = pytest.StashKey[Path]()


def pytest_collectstart(collector: pytest.Collector) -> None:
    if live_suite_at(collector):
        register_unless_defined(collector, "lease", _lease)


def _lease(request: pytest.FixtureRequest, output_path: str) -> Callable[[str], Slot[Any]]:
    """`lease(pool)` gives this test a slot of its own, which is removed when the test ends."""
    item, config = request.node, request.config
    plan = plan_of(item)
    assert plan
    item.stash[_OUTPUT_FOLDER] = Path(output_path)

    def lease(pool: str) -> Slot[Any]:
        __tracebackhide__ = True
        try:
            taken = _pools(config, plan.suite.name).take(pool, item.nodeid)
        except TrivetError as error:
            raise error.with_traceback(None) from None
        item.stash.setdefault(_HELD, []).append(taken)
        workers = worker_input(config)["workercount"] if is_worker(config) else 1
        if workers > (size := plan.suite.pools[pool].size):
            warning = f"Warning: {workers} workers share pool '{pool}' of size {size}"
            add_notice(config, f"{warning}, so tests wait their turn. Leases taken")
        return taken.slot

    return lease


def _pools(config: pytest.Config, suite: str) -> SuitePools:
    known = config.stash.setdefault(_POOLS, {})
    if suite not in known:
        app = app_of(config, live_suite(project_of(config), suite))
        worker = worker_input(config)["workerid"] if is_worker(config) else ""
        known[suite] = SuitePools(app, app.run.record, worker)
        config.add_cleanup(known[suite].close)
    return known[suite]


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None, None, None]:
    # Release after every fixture's teardown, so that no page is still using the slot.
    needs_diagnosis = True
    try:
        yield
        needs_diagnosis = bool(item.stash.get(_HELD, [])) and has_failed(item)
    finally:
        held = item.stash.get(_HELD, [])
        while held:
            _release(item, held.pop(), needs_diagnosis)


def _release(item: pytest.Item, lease: Lease, needs_diagnosis: bool) -> None:
    entry = lease.entry
    pools = _pools(item.config, entry["suite"])
    if needs_diagnosis:
        lines = [pools.diagnose(lease), *_save_logs(item, pools, lease)]
        if diagnosis := "\n".join(filter(None, lines)):
            item.add_report_section("teardown", f"slot {entry['name']}", printable(diagnosis))
    try:
        if (outcome := pools.release(entry)) == ReleaseResult.CHANGED_HANDS:
            add_notice(item.config, f"{describe(entry)} {outcome}")
    except TrivetError as error:
        # It stays in the run record, so it is tried again at the end of the run.
        fail_run(item.config, f"{describe(entry)} could not be released: {error}")


def _save_logs(item: pytest.Item, pools: SuitePools, lease: Lease) -> Iterator[str]:
    """Write a slot's logs beside the test's trace, and yield a line about each."""
    folder = item.stash[_OUTPUT_FOLDER] / lease.entry["name"]
    try:
        for number, (name, text) in enumerate(pools.failure_logs(lease), 1):
            hide = known_secrets(item.config).hide
            stem = re.sub(r"(?a)\W+", "-", hide(name))[:100]
            write_file(file := folder / f"{number}-{stem}.log", hide(hide_headers(text)))
            yield f"Saved {file}"
    except TrivetError as error:
        yield f"Its logs were not all saved: {error}"


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any, error: object) -> None:
    # Reclaim a crashed worker's leases now, because other workers may be waiting for the slots.
    if error:
        worker = worker_input(node)["workerid"]
        leases = run_of(node.config).record.outstanding(LEASE)
        _reclaim(node.config, [entry for entry in leases if entry["worker"] == worker])


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    config = session.config
    if owns_a_run(config):
        _reclaim(config, unreleased(run_of(config).record))


def _reclaim(config: pytest.Config, entries: list[Entry]) -> None:
    for suite in dict.fromkeys(entry["suite"] for entry in entries):
        for each in _pools(config, suite).reclaim(e for e in entries if e["suite"] == suite):
            if not each.is_settled:
                fail_run(config, f"{each.text}\nRun `trivet clean` to try again.")
            elif each.entry["kind"] == LEASE:
                fail_run(config, f"A lease was never released. {each.text}")
