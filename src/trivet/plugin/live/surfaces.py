"""Chooses a live suite's surface and driver, and skips tests that need a missing capability."""

from collections.abc import Generator

import pytest

from trivet.config.live import LiveSuite
from trivet.config.project import Suite
from trivet.errors import ConfigError, TrivetError
from trivet.hosting.deployment import Deployment
from trivet.live.drivers import save_service_logs
from trivet.live.plan import Plan, check_surface_is_known, live_suites
from trivet.live.surface import Surface
from trivet.plugin.core.redact_output import known_secrets
from trivet.plugin.core.servers import attached_url
from trivet.plugin.core.summary import add_notice
from trivet.plugin.live.register_fixtures import live_suite_at, register_unless_defined
from trivet.plugin.own_names import is_declared_by_project
from trivet.plugin.state import owns_a_run, project_of, run_of, suite_of
from trivet.redaction.credentials import hide_headers

MISSING_CAPABILITIES = pytest.StashKey[list[str]]()
"""Set on a skipped test: the capabilities that it needs and the surface does not provide."""
_PLANS = pytest.StashKey[dict[str, Plan]]()


def plan_for(config: pytest.Config, suite: LiveSuite) -> Plan:
    plans = config.stash.setdefault(_PLANS, {})
    if suite.name not in plans:
        plans[suite.name] = Plan.choose(
            suite, config.getoption("trivet_surface"), attached_url(config)
        )
    return plans[suite.name]


def plan_of(node: pytest.Item | pytest.Collector) -> Plan | None:
    """Return the plan of a node's live suite, or None if the node is not in one."""
    suite = suite_of(node)
    return plan_for(node.config, suite) if isinstance(suite, LiveSuite) else None


def pytest_configure(config: pytest.Config) -> None:
    try:
        check_surface_is_known(config.getoption("trivet_surface"), live_suites(project_of(config)))
    except ConfigError as error:
        raise pytest.UsageError(str(error)) from None


def pytest_collectstart(collector: pytest.Collector) -> None:
    if suite := live_suite_at(collector):

        def surface(pytestconfig: pytest.Config) -> Surface:
            """The surface that this run tests."""
            return plan_for(pytestconfig, suite).surface

        register_unless_defined(collector, "surface", surface, "session")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(
    config: pytest.Config, items: list[pytest.Item]
) -> Generator[None, None, None]:
    yield
    try:
        planned = [(item, plan) for item in items if (plan := plan_of(item))]
        for plan in {plan.suite.name: plan for _, plan in planned}.values():
            plan.check(prerequisites=not config.getoption("collectonly"))
        for item, plan in planned:
            _skip_if_unsupported(item, plan.surface)
    except TrivetError as error:
        raise pytest.UsageError(str(error)) from None


def _skip_if_unsupported(item: pytest.Item, surface: Surface) -> None:
    if not (surface.capabilities | surface.lacks) and is_declared_by_project(item.config, "needs"):
        return
    missing = set()
    try:
        for marker in item.iter_markers("needs"):
            if not marker.args or not all(isinstance(name, str) for name in marker.args):
                raise ConfigError('Name capabilities, as in @pytest.mark.needs("mail").')
            missing |= {name for name in marker.args if not surface.provides(name)}
    except ConfigError as error:
        raise ConfigError(f"{item.nodeid}: {error}") from None
    if missing:
        item.stash[MISSING_CAPABILITIES] = sorted(missing)
        item.add_marker(pytest.mark.skip(reason=surface.lack(", ".join(sorted(missing)))))


def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    if call.when == "setup" and MISSING_CAPABILITIES in item.stash and (plan := plan_of(item)):
        for capability in item.stash[MISSING_CAPABILITIES]:
            add_notice(item.config, f"{plan.surface.lack(capability)}, so tests were skipped")


def pytest_sessionfinish(session: pytest.Session) -> None:
    config = session.config
    if session.testsfailed and owns_a_run(config):
        hide = known_secrets(config).hide
        for notice in save_service_logs(run_of(config), lambda text: hide(hide_headers(text))):
            add_notice(config, notice)


def pytest_trivet_deploy(config: pytest.Config, suite: Suite) -> Deployment | None:
    return plan_for(config, suite).deploy(run_of(config)) if isinstance(suite, LiveSuite) else None
