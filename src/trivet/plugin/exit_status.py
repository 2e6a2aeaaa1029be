"""Tells listeners how pytest really ended, which `--max-warnings` or any plugin may decide late."""

from collections.abc import Callable, Generator

import pytest

AT_EXIT = pytest.StashKey[list[Callable[[int], None]]]()


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, int, int]:
    status: int = pytest.ExitCode.INTERNAL_ERROR
    try:
        status = yield
    finally:
        for listener in config.stash.get(AT_EXIT, []):
            listener(status)
    return status
