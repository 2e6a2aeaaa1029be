"""Lets Playwright's driver, which is a Node program, keep its compiled code between runs."""

import os
from collections.abc import Generator

import pytest

from trivet.dependencies.npm_cache import cache_folder


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(fixturedef: pytest.FixtureDef[object]) -> Generator[None, object, object]:
    if fixturedef.argname != "playwright" or "NODE_COMPILE_CACHE" in os.environ:
        return (yield)
    # Only while the driver starts, so that the project's own Node programs do not inherit it.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NODE_COMPILE_CACHE", str(cache_folder() / "playwright-driver"))
        return (yield)
