"""While a suite's test runs, every Chromium is launched so that the guard can hold."""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any
from weakref import WeakSet

import pytest
from playwright.sync_api import Browser, BrowserType

from trivet.browser.launch import launch_with
from trivet.plugin.state import suite_of
from trivet.plugin.suites import is_top_of_suite

guardable: WeakSet[Browser] = WeakSet()
_launch = BrowserType.launch


def pytest_collectstart(collector: pytest.Collector) -> None:
    if is_top_of_suite(collector):
        pytest.register_fixture(name="browser", func=_browser, node=collector, scope="session")


def _browser(
    browser: Browser, launch_browser: Callable[[], Browser], connect_options: object
) -> Iterator[Browser]:
    """pytest-playwright's browser, or a second if tests outside the suites launched the first."""
    if browser in guardable or connect_options or browser.browser_type.name != "chromium":
        yield browser
    else:
        with launch_browser() as second:
            yield second


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    with pytest.MonkeyPatch.context() as patch:
        if suite_of(item):
            patch.setattr(BrowserType, "launch", _launch_guardable)
        return (yield)


def _launch_guardable(engine: BrowserType, **options: Any) -> Browser:
    if engine.name != "chromium":
        return _launch(engine, **options)
    browser = launch_with(partial(_launch, engine), **options)
    guardable.add(browser)
    return browser
