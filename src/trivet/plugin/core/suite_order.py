"""Runs each suite's tests together and after all other tests, and resets fixtures between them."""

from collections.abc import Callable, Generator
from functools import partial
from typing import Any

import pytest

from trivet.config.project import Suite, has_own_servers
from trivet.plugin import compat
from trivet.plugin.state import project_of, suite_of

_RESET = ("base_url", "browser", "playwright")
_TEARDOWNS = pytest.StashKey[dict[str, list[Callable[[], None]]]]()


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(
    config: pytest.Config, items: list[pytest.Item]
) -> Generator[None, None, None]:
    yield
    # Once Playwright has started, asyncio cannot run in this thread.
    rank = {name: place for place, name in enumerate(project_of(config).suites)}
    items.sort(key=lambda item: rank[suite.name] if (suite := suite_of(item)) else -1)


@pytest.hookimpl(tryfirst=True)
def pytest_fixture_setup(fixturedef: pytest.FixtureDef[object], request: Any) -> None:
    if fixturedef.argname in _RESET and fixturedef.scope != "function":
        teardowns = request.config.stash.setdefault(_TEARDOWNS, {})
        tear_down = partial(compat.tear_down, fixturedef, request)
        teardowns.setdefault(fixturedef.argname, []).append(tear_down)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(
    item: pytest.Item, nextitem: pytest.Item | None
) -> Generator[None, None, None]:
    try:
        return (yield)
    finally:
        if nextitem and suite_of(nextitem) is not suite_of(item):
            _reset_fixtures(item.config, suite_of(item), suite_of(nextitem))


def _reset_fixtures(config: pytest.Config, old: Suite | None, new: Suite | None) -> None:
    if any(suite and not has_own_servers(suite) for suite in (old, new)):
        # Otherwise a session-scoped fixture that uses it would keep the old URL.
        _tear_down(config, "base_url")
    if not new:  # some of xdist's modes do not keep our order
        _tear_down(config, "playwright")
    elif new.guard and not (old and old.guard):
        _tear_down(config, "browser")  # it may have been launched without the guard's flags


def _tear_down(config: pytest.Config, fixture: str) -> None:
    teardowns = config.stash.get(_TEARDOWNS, {}).get(fixture, [])
    while teardowns:
        teardowns.pop()()
