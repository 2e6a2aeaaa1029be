"""Starts a suite's server for its first test, and fails the remaining tests if it dies."""

from collections.abc import Generator

import pytest

from trivet.config.application import AppSuite
from trivet.config.project import Suite, has_own_servers
from trivet.hosting.deployment import Deployment, attach, deploy
from trivet.plugin.state import DEPLOYMENTS, run_of, suite_of
from trivet.support.origins import Origin


def attached_url(config: pytest.Config) -> str | None:
    """Return `--base-url`. The ini file's `base_url` applies only to tests outside the suites."""
    url: str | None = config.getoption("base_url")
    return url if url != config.getini("base_url") else None


def pytest_collection_finish(session: pytest.Session) -> None:
    suites = filter(None, map(suite_of, session.items))
    names = list(dict.fromkeys(suite.name for suite in suites if not has_own_servers(suite)))
    if not names or not (url := attached_url(session.config)):
        return
    if len(names) > 1:
        selected = ", ".join(names)
        raise pytest.UsageError(f"--base-url attaches one suite, but {selected} are selected.")
    if not (origin := Origin.of(url)) or origin.scheme not in ("http", "https"):
        raise pytest.UsageError(f"--base-url must begin with http:// or https://, not {url!r}.")


@pytest.hookimpl(trylast=True)
def pytest_trivet_deploy(config: pytest.Config, suite: Suite) -> Deployment | None:
    if not isinstance(suite, AppSuite):
        return None
    if url := attached_url(config):
        return attach(url, suite.ready, suite.ready_timeout)
    return deploy(suite, run_of(config))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    suite = suite_of(item)
    if suite and run_of(item.config).journal(f"{suite.name} died").read():
        pytest.fail(f"Not run: the server of suite '{suite.name}' has died.", pytrace=False)
    if reason := _why_server_died(item, check_port=False):
        pytest.fail(reason, pytrace=False)


@pytest.hookimpl(wrapper=True, specname="pytest_runtest_setup")
def pytest_runtest_setup_failed(item: pytest.Item) -> Generator[None, None, None]:
    try:
        return (yield)
    except Exception:
        if not (reason := _why_server_died(item, check_port=True)):
            raise
    pytest.fail(reason, pytrace=False)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    try:
        yield
    except Exception:
        if not (reason := _why_server_died(item, check_port=True)):
            raise
    else:
        reason = _why_server_died(item, check_port=False)
    if reason:
        pytest.fail(reason, pytrace=False)


def _why_server_died(item: pytest.Item, *, check_port: bool) -> str | None:
    suite = suite_of(item)
    deployment = item.config.stash[DEPLOYMENTS].get(suite.name) if suite else None
    if suite and deployment and (cause := deployment.why_it_died(check_port=check_port)):
        run_of(item.config).journal(f"{suite.name} died").append({})
        return f"The server of suite '{suite.name}' died in mid-run: {cause}"
    return None
