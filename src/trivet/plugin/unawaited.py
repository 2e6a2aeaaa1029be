"""Fails a test, in a suite or not, that calls a check on an async page and does not await it."""

import sys
from collections.abc import Generator
from contextvars import copy_context
from typing import Any

import pytest


def _async_checks() -> Any:
    """Every pytest run loads this module, so it leaves the import to the tests that use a check."""
    return getattr(sys.modules.get("trivet.browser.awaiting"), "ASYNC_CHECKS", None)


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup() -> Generator[None, object, object]:
    _share_context()
    return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, object, object]:
    __tracebackhide__ = True
    _share_context()
    try:
        result = yield
    except BaseException:
        _take_problems()  # or else the next test would fail for them
        raise
    problems = _take_problems()
    if problems:
        pytest.fail("\n".join(problems), pytrace=False)
    return result


pytest_runtest_teardown = pytest_runtest_call


def _share_context() -> None:
    if _async_checks():
        _async_checks().test_context = copy_context()


def _take_problems() -> list[str]:
    checks = _async_checks()
    if not checks:
        return []
    from trivet.plugin.compat import has_unread_exception

    problems = [
        f"{name}() was never awaited, so it checked nothing. Write `await {name}(...)`."
        for name in checks.take_unawaited()
    ]
    for task in filter(has_unread_exception, checks.take_tasks()):
        problems.append(f"A check failed in a task that was never awaited:\n{task.exception()}")
    return problems
