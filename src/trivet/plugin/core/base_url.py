"""Collection: each suite's own `base_url`, and suite tests after all others."""

from collections.abc import Callable, Generator
from functools import partial
from typing import Any

import pytest

from trivet.config.project import Suite
from trivet.errors import TrivetError
from trivet.plugin.state import (
    DEPLOYMENTS,
    RECORD_INPUT,
    deployment_of,
    project_of,
    run_of,
    suite_of,
)

_FINISHERS = pytest.StashKey[dict[str, list[Callable[[], None]]]]()


def is_top_of_suite(collector: pytest.Collector) -> bool:
    parent = collector.parent
    is_folder = isinstance(collector, pytest.Directory)
    above = suite_of(parent) if isinstance(parent, pytest.Directory) else None
    return is_folder and suite_of(collector) is not None and above is None


def pytest_collectstart(collector: pytest.Collector) -> None:
    # One definition a suite, because pytest keeps one value for each session-scoped definition.
    if is_top_of_suite(collector) and (suite := suite_of(collector)):
        func = _base_url_fixture(suite)
        pytest.register_fixture(name="base_url", func=func, node=collector, scope="session")


def _base_url_fixture(suite: Suite) -> Callable[[pytest.FixtureRequest], str]:
    def base_url(request: pytest.FixtureRequest) -> str:
        """The address of this suite's server."""
        config = request.config
        if own := config.hook.pytest_trivet_base_url(request=request, suite=suite):
            config.stash[DEPLOYMENTS][suite.name] = own
        return deployment_of(config, suite).url

    return base_url


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(
    config: pytest.Config, items: list[pytest.Item]
) -> Generator[None, None, None]:
    yield
    # Once Playwright has started, asyncio cannot run in this thread.
    rank = {name: place for place, name in enumerate(project_of(config).suites)}
    items.sort(key=lambda item: rank[suite.name] if (suite := suite_of(item)) else -1)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    try:
        return (yield)
    except TrivetError as error:
        if isinstance(error, AssertionError) or not suite_of(item):
            raise
        raise pytest.fail.Exception(str(error), pytrace=False) from None


@pytest.hookimpl(tryfirst=True)
def pytest_fixture_setup(fixturedef: pytest.FixtureDef[object], request: Any) -> None:
    finishers = request.config.stash.setdefault(_FINISHERS, {"base_url": [], "playwright": []})
    if fixturedef.argname in finishers:
        finishers[fixturedef.argname].append(partial(fixturedef.finish, request))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(
    item: pytest.Item, nextitem: pytest.Item | None
) -> Generator[None, None, None]:
    try:
        return (yield)
    finally:
        if nextitem and suite_of(nextitem) is not suite_of(item):
            # Or a session-scoped fixture made from it would keep the address for the next suite.
            _finish(item.config, "base_url")
            if not suite_of(nextitem):  # some of xdist's modes do not keep our order
                _finish(item.config, "playwright")


def _finish(config: pytest.Config, fixture: str) -> None:
    """Tear down a fixture, and all that depend on it. A later test sets them up afresh."""
    finishers = config.stash.get(_FINISHERS, {}).get(fixture, [])
    while finishers:
        finishers.pop()()


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput[RECORD_INPUT] = str(run_of(node.config).record.path)
