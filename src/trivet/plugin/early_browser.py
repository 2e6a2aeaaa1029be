"""Starts the first test's browser while the gate waits, if the project cannot tell that it did."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from inspect import iscoroutinefunction

import pytest

from trivet.browser.async_bridge import running_loop
from trivet.plugin import compat
from trivet.plugin.state import RunningTest
from trivet.plugin.step_aside import is_from_playwright_plugin

_KNOWN_PLUGINS = ("trivet", "_pytest", "pytest_playwright", "pytest_base_url", "pytest_asyncio")


@contextmanager
def early_browser(test: RunningTest | None) -> Iterator[Callable[[], None]]:
    """Yield the function that starts it. Until the block ends, `asyncio.run` still works."""
    item = test.item if test else None
    with ExitStack() as stack:

        def start() -> None:
            if running_loop() or not isinstance(item, pytest.Function) or not _is_safe_for(item):
                return
            # pytest keeps a fixture's error, and raises it again when the test asks.
            with suppress(Exception, pytest.fail.Exception, pytest.skip.Exception):
                compat.request_of(item).getfixturevalue("browser")
            stack.enter_context(compat.loop_not_running(running_loop()))

        yield start


def _is_safe_for(test: pytest.Function) -> bool:
    """A session fixture of the project may need the gate, or may prepare the browser's launch."""
    browsers = compat.fixtures_in_use(test, "browser")
    if not browsers or iscoroutinefunction(test.function):
        return False
    fixtures = (one for name in test.fixturenames for one in compat.fixtures_in_use(test, name))
    modules = {one.func.__module__ for one in fixtures if one.scope == "session"}
    packages = {module.partition(".")[0] for module in modules}
    return is_from_playwright_plugin(browsers[0]) and packages.issubset(_KNOWN_PLUGINS)
