"""Runs each suite's tests together and after all other tests, and resets fixtures between them."""

from collections.abc import Callable, Generator
from functools import partial
from typing import Any

import pytest

from trivet.plugin import compat
from trivet.plugin.state import project_of, suite_of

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
    teardowns = request.config.stash.setdefault(_TEARDOWNS, {"base_url": [], "playwright": []})
    if fixturedef.argname in teardowns:
        teardowns[fixturedef.argname].append(partial(compat.tear_down, fixturedef, request))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(
    item: pytest.Item, nextitem: pytest.Item | None
) -> Generator[None, None, None]:
    try:
        return (yield)
    finally:
        if nextitem and suite_of(nextitem) is not suite_of(item):
            # Otherwise a session-scoped fixture that uses it would keep this suite's URL.
            _tear_down(item.config, "base_url")
            if not suite_of(nextitem):  # some of xdist's modes do not keep our order
                _tear_down(item.config, "playwright")


def _tear_down(config: pytest.Config, fixture: str) -> None:
    teardowns = config.stash.get(_TEARDOWNS, {}).get(fixture, [])
    while teardowns:
        teardowns.pop()()
