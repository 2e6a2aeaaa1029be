"""Makes a live suite's tests wait for the readiness gate, and provides `keys` and `services`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import pytest
from pydantic import BaseModel

from trivet.config.live import LiveSuite
from trivet.errors import ConfigError
from trivet.plugin.compat import capture_disabled, is_worker, register_fixture
from trivet.plugin.core.summary import add_notice
from trivet.plugin.live.register_fixtures import live_suite_at, register_unless_defined
from trivet.plugin.live.surfaces import plan_for
from trivet.plugin.state import deployment_of, run_of

if TYPE_CHECKING:
    from trivet.live.deployed_app import DeployedApp


def app_of(config: pytest.Config, suite: LiveSuite) -> DeployedApp:
    from trivet.live.deployed_app import DeployedApp  # imports httpx, which is slow

    if suite.own_servers:
        raise ConfigError(
            f"{suite.heading} has own_servers = true, so it has no one URL for `api` or "
            "a sign-in. Name its server with 'fixture' or 'start' instead."
        )

    def warn(text: str) -> None:
        add_notice(config, text)

    return DeployedApp(plan_for(config, suite), run_of(config), deployment_of(config, suite), warn)


def pytest_collectstart(collector: pytest.Collector) -> None:
    if not (suite := live_suite_at(collector)) or suite.own_servers:
        return

    def gate(pytestconfig: pytest.Config, base_url: str) -> None:
        if suite.discover:
            _wait(pytestconfig, app_of(pytestconfig, suite))

    def keys(pytestconfig: pytest.Config, _trivet_gate: None) -> BaseModel:
        """What the suite's `discover` function returned."""
        return app_of(pytestconfig, suite).discover().keys()

    def services(pytestconfig: pytest.Config, base_url: str) -> dict[str, str]:
        """The URL of each of the suite's services, by name."""
        return dict(deployment_of(pytestconfig, suite).services)

    register_fixture(name="_trivet_gate", func=gate, node=collector, scope="session", autouse=True)
    register_unless_defined(collector, "keys", keys, "session")
    register_unless_defined(collector, "services", services, "session")


def _wait(config: pytest.Config, app: DeployedApp) -> None:
    plan = app.plan
    discovery = app.discover(lambda line: _show(config, f"{plan.suite.name}: {line}"))

    def count_skipped() -> None:
        for _, capability in discovery.left_out:
            add_notice(config, f"{plan.surface.lack(capability)}, so facts were skipped")

    app.run.once(f"{plan.suite.heading} skipped facts", count_skipped)


def _show(config: pytest.Config, line: str) -> None:
    terminal = config.pluginmanager.get_plugin("terminalreporter")
    with capture_disabled(config):
        if is_worker(config) or terminal is None:
            print(line, file=sys.stderr, flush=True)
        else:
            terminal.write_line(line)
            terminal.flush()
