"""Gives each suite its own `base_url` fixture, for the one server that all workers share."""

from collections.abc import Callable, Generator
from typing import Any

import pytest

from trivet.config.project import Suite, has_own_servers
from trivet.errors import TrivetError
from trivet.plugin import compat
from trivet.plugin.state import DEPLOYMENTS, RECORD_INPUT, deployment_of, run_of, suite_at, suite_of


def pytest_collectstart(collector: pytest.Collector) -> None:
    # One definition per suite, because pytest keeps one value for each session-scoped definition.
    if (suite := suite_at(collector)) and not has_own_servers(suite):
        func = _base_url_fixture(suite)
        compat.register_fixture(name="base_url", func=func, node=collector, scope="session")


def _base_url_fixture(suite: Suite) -> Callable[[pytest.FixtureRequest], str]:
    def base_url(request: pytest.FixtureRequest) -> str:
        """The URL of this suite's server."""
        config = request.config
        if own := config.hook.pytest_trivet_base_url(request=request, suite=suite):
            config.stash[DEPLOYMENTS][suite.name] = own
        return deployment_of(config, suite).url

    return base_url


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    try:
        return (yield)
    except TrivetError as error:
        if isinstance(error, AssertionError) or not suite_of(item):
            raise
        raise pytest.fail.Exception(str(error), pytrace=False) from None


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    compat.worker_input(node)[RECORD_INPUT] = str(run_of(node.config).record.path)
