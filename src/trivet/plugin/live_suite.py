"""Runs live suites: their surface, code host and readiness gate, and the tests that these skip."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import pytest
from pydantic import BaseModel

from trivet.config.live import FORGES, LiveSuite
from trivet.errors import ConfigError, TrivetError
from trivet.live.drivers import save_service_logs
from trivet.live.plan import Plan, check_surface_is_known, live_suites
from trivet.live.surface import Surface
from trivet.plugin import compat
from trivet.plugin.early_browser import early_browser
from trivet.plugin.secrets import SecretsPlugin
from trivet.plugin.servers import ServersPlugin
from trivet.plugin.state import State, Wrapper, is_declared_by_project, offer_fixture
from trivet.support.text import did_you_mean

if TYPE_CHECKING:
    from trivet.forge.host import Forge
    from trivet.live.deployed_app import DeployedApp


class LivePlugin:
    def __init__(self, state: State, servers: ServersPlugin, secrets: SecretsPlugin) -> None:
        self._state, self._servers, self._secrets = state, servers, secrets
        check_surface_is_known(state.config.getoption("trivet_surface"), live_suites(state.project))

    def app_of(self, suite: LiveSuite) -> DeployedApp:
        from trivet.live.deployed_app import DeployedApp  # imports httpx, which is slow

        if suite.own_servers:
            raise ConfigError(
                f"{suite.heading} has own_servers = true, so it has no one URL for `api` or "
                "a sign-in. Name its server with 'fixture' or 'start' instead."
            )
        plan, deployment = self._servers.plan_for(suite), self._servers.deployment_of(suite)
        return DeployedApp(plan, self._state.run, deployment, self._state.add_notice)

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        suite = self._state.suite_at(collector)
        if not isinstance(suite, LiveSuite):
            return

        def surface() -> Surface:
            """The surface that this run tests."""
            return self._servers.plan_for(suite).surface

        def forge(base_url: str) -> Iterator[Forge]:
            """The driver for the code host that this run uses."""
            with self.app_of(suite).forge() as driver:
                yield driver

        def gate(base_url: str) -> None:
            if suite.discover:
                self._wait_for_gate(self.app_of(suite))

        def keys(_trivet_gate: None) -> BaseModel:
            """What the suite's `discover` function returned."""
            return self.app_of(suite).discover().keys()

        def services(base_url: str) -> dict[str, str]:
            """The URL of each of the suite's services, by name."""
            return dict(self._servers.deployment_of(suite).services)

        offer = partial(offer_fixture, collector, scope="session")
        offer(surface)
        offer(forge)
        if not suite.own_servers:
            compat.register_fixture(
                name="_trivet_gate", func=gate, node=collector, scope="session", autouse=True
            )
            offer(keys)
            offer(services)

    def _wait_for_gate(self, app: DeployedApp) -> None:
        plan = app.plan
        with early_browser(self._state.test) as start:
            discovery = app.discover(lambda line: self._show(f"{plan.suite.name}: {line}"), start)

        def count_skipped() -> None:
            for _, capability in discovery.left_out:
                self._state.add_notice(f"{plan.surface.lack(capability)}, so facts were skipped")

        app.run.once(f"{plan.suite.heading} skipped facts", count_skipped)

    def _show(self, line: str) -> None:
        terminal = self._state.config.pluginmanager.get_plugin("terminalreporter")
        with compat.capture_disabled(self._state.config):
            if self._state.is_worker or terminal is None:
                print(line, file=sys.stderr, flush=True)
            else:
                terminal.write_line(line)
                terminal.flush()

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Wrapper:
        yield
        is_collecting = self._state.config.getoption("collectonly")
        try:
            for suite in self._state.suites_of(items):
                if isinstance(suite, LiveSuite):
                    self._servers.plan_for(suite).check(prerequisites=not is_collecting)
        except TrivetError as error:
            raise pytest.UsageError(str(error)) from None
        for item in items:
            try:
                excluded, suite_of_item = _excluded_forges(item), self._state.suite_of(item)
                if isinstance(suite_of_item, LiveSuite):
                    self._skip_if_unsupported(item, self._servers.plan_for(suite_of_item), excluded)
            except ConfigError as error:
                raise pytest.UsageError(f"{item.nodeid}: {error}") from None

    def _skip_if_unsupported(self, item: pytest.Item, plan: Plan, excluded: list[str]) -> None:
        lack = plan.surface.lack
        missing = _missing_capabilities(item, plan.surface)
        if missing:
            item.add_marker(pytest.mark.skip(reason=lack(", ".join(missing))))
            notices = [f"{lack(capability)}, so tests were skipped" for capability in missing]
            self._state.declared_skips[item] += notices
        if plan.forge in excluded:
            item.add_marker(pytest.mark.skip(reason=f"It excludes the code host {plan.forge}"))
            notice = f"Tests that exclude the code host {plan.forge}, and were skipped"
            self._state.declared_skips[item].append(notice)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.testsfailed and self._state.owns_a_run:
            for notice in save_service_logs(self._state.run, self._secrets.hide):
                self._state.add_notice(notice)


def _excluded_forges(item: pytest.Item) -> list[str]:
    excluded = [name for mark in item.iter_markers("skip_forge") for name in mark.args or [""]]
    for name in excluded:
        if name not in FORGES:
            raise ConfigError(f"skip_forge names no code host. {did_you_mean(str(name), FORGES)}")
    return excluded


def _missing_capabilities(item: pytest.Item, surface: Surface) -> list[str]:
    if not (surface.capabilities | surface.lacks) and is_declared_by_project(item.config, "needs"):
        return []
    missing = set()
    for marker in item.iter_markers("needs"):
        if not marker.args or not all(isinstance(name, str) for name in marker.args):
            raise ConfigError('Name capabilities, as in @pytest.mark.needs("mail").')
        missing |= {name for name in marker.args if not surface.provides(name)}
    return sorted(missing)
