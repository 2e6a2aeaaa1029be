"""Provides the `forge` fixture, and skips the tests that exclude the run's code host."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import pytest

from trivet.config.live import FORGES
from trivet.live.forge_connection import connect_to_forge
from trivet.plugin.core.summary import add_notice
from trivet.plugin.live.readiness_gate import app_of
from trivet.plugin.live.register_fixtures import live_suite_at, register_unless_defined
from trivet.plugin.live.surfaces import plan_of
from trivet.support.text import did_you_mean

if TYPE_CHECKING:
    from trivet.forge.host import Forge

EXCLUDED_FORGE = pytest.StashKey[str]()
"""Set on a skipped test: the run's code host, which the test excludes."""


def pytest_collectstart(collector: pytest.Collector) -> None:
    if suite := live_suite_at(collector):

        def forge(pytestconfig: pytest.Config, base_url: str) -> Iterator[Forge]:
            """The driver for the code host that this run uses."""
            with connect_to_forge(app_of(pytestconfig, suite)) as driver:
                yield driver

        register_unless_defined(collector, "forge", forge, "session")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> Generator[None, None, None]:
    yield
    for item in items:
        excluded = [name for mark in item.iter_markers("skip_forge") for name in mark.args or [""]]
        for name in (name for name in excluded if name not in FORGES):
            advice = did_you_mean(str(name), FORGES)
            raise pytest.UsageError(f"{item.nodeid}: skip_forge names no code host. {advice}")
        if excluded and (plan := plan_of(item)) and plan.forge in excluded:
            item.stash[EXCLUDED_FORGE] = str(plan.forge)
            item.add_marker(pytest.mark.skip(reason=f"It excludes the code host {plan.forge}"))


def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    if call.when == "setup" and (forge := item.stash.get(EXCLUDED_FORGE, None)):
        add_notice(item.config, f"Tests that exclude the code host {forge}, and were skipped")
