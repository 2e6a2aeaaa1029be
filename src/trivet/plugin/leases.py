"""Provides the `lease` fixture, and reclaims the leases that tests did not release."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from trivet.config.live import LiveSuite
from trivet.errors import TrivetError
from trivet.live.leases.pool import Slot
from trivet.live.leases.slot_allocator import LEASE, Lease, ReleaseResult
from trivet.live.leases.suite_pools import SuitePools, describe, unreleased
from trivet.live.plan import live_suite
from trivet.plugin.compat import worker_input
from trivet.plugin.live_suite import LivePlugin
from trivet.plugin.secrets import SecretsPlugin
from trivet.plugin.state import State, Wrapper, offer_fixture
from trivet.run.record import Entry
from trivet.support.files import write_file
from trivet.support.text import printable


class LeasesPlugin:
    def __init__(self, state: State, live: LivePlugin, secrets: SecretsPlugin) -> None:
        self._state, self._live, self._secrets = state, live, secrets
        self._worker, self._workers = "", 1
        if state.is_worker:
            about = worker_input(state.config)
            self._worker, self._workers = about["workerid"], about["workercount"]
        self._pools: dict[str, SuitePools] = {}
        self._held: list[tuple[Lease, Path]] = []
        """The running test's leases, each with the folder for its logs."""

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(self._state.suite_at(collector), LiveSuite):
            offer_fixture(collector, self.lease)

    def lease(self, request: pytest.FixtureRequest, output_path: str) -> Callable[[str], Slot[Any]]:
        """`lease(pool)` gives this test a slot of its own, which is removed when the test ends."""
        suite = self._state.suite_of(request.node)
        assert isinstance(suite, LiveSuite)

        def lease(pool: str) -> Slot[Any]:
            __tracebackhide__ = True
            try:
                taken = self._pools_of(suite.name).take(pool, request.node.nodeid)
            except TrivetError as error:
                raise error.with_traceback(None) from None
            self._held.append((taken, Path(output_path, taken.entry["name"])))
            size = self._live.app_of(suite).plan.suite.pools[pool].size
            if self._workers > size and self._pools_of(suite.name).is_limited(pool):
                warning = f"Warning: {self._workers} workers share pool '{pool}' of size {size}"
                self._state.add_notice(f"{warning}, so tests wait their turn. Leases taken")
            return taken.slot

        return lease

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Wrapper:
        # Release after every fixture's teardown, so that no page is still using the slot.
        needs_diagnosis = True
        try:
            yield
            needs_diagnosis = bool(self._state.test and self._state.test.has_failed)
        finally:
            while self._held:
                lease, folder = self._held.pop()
                if needs_diagnosis:
                    self._diagnose(item, lease, folder)
                self._release(lease.entry)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: object, error: object) -> None:
        # Reclaim a crashed worker's leases now, because other workers may be waiting for the slots.
        if error:
            worker = worker_input(node)["workerid"]
            leases = self._state.run.record.outstanding(LEASE)
            self._reclaim([entry for entry in leases if entry["worker"] == worker])

    def pytest_sessionfinish(self) -> None:
        if self._state.owns_a_run:
            self._reclaim(unreleased(self._state.run.record))

    def _pools_of(self, suite: str) -> SuitePools:
        if suite not in self._pools:
            app = self._live.app_of(live_suite(self._state.project, suite))
            self._pools[suite] = SuitePools(app, app.run.record, self._worker)
            self._state.config.add_cleanup(self._pools[suite].close)
        return self._pools[suite]

    def _diagnose(self, item: pytest.Item, lease: Lease, folder: Path) -> None:
        pools = self._pools_of(lease.entry["suite"])
        lines = [pools.diagnose(lease), *self._save_logs(pools, lease, folder)]
        diagnosis = "\n".join(filter(None, lines))
        if diagnosis:
            item.add_report_section("teardown", f"slot {lease.entry['name']}", printable(diagnosis))

    def _save_logs(self, pools: SuitePools, lease: Lease, folder: Path) -> Iterator[str]:
        """Write a slot's logs beside the test's trace, and yield a line about each."""
        try:
            for number, (name, text) in enumerate(pools.failure_logs(lease), 1):
                stem = re.sub(r"(?a)\W+", "-", self._secrets.hide(name))[:100]
                file = folder / f"{number}-{stem}.log"
                write_file(file, self._secrets.hide(text))
                yield f"Saved {file}"
        except TrivetError as error:
            yield f"Its logs were not all saved: {error}"

    def _release(self, entry: Entry) -> None:
        try:
            outcome = self._pools_of(entry["suite"]).release(entry)
        except TrivetError as error:
            # It stays in the run record, so it is tried again at the end of the run.
            self._state.fail_run(f"{describe(entry)} could not be released: {error}")
            return
        if outcome == ReleaseResult.CHANGED_HANDS:
            self._state.add_notice(f"{describe(entry)} {outcome}")

    def _reclaim(self, entries: list[Entry]) -> None:
        for suite in dict.fromkeys(entry["suite"] for entry in entries):
            for each in self._pools_of(suite).reclaim(e for e in entries if e["suite"] == suite):
                if not each.is_settled:
                    self._state.fail_run(f"{each.text}\nRun `trivet clean` to try again.")
                elif each.was_leased:
                    self._state.fail_run(f"A lease was never released. {each.text}")
