"""Supports `own_servers = true`, with which a project's tests and fixtures start their servers."""

from collections.abc import Generator

import pytest

from trivet.config.project import Suite, has_own_servers
from trivet.hosting.deployment import Deployment
from trivet.plugin.browser.launch import refuse
from trivet.plugin.state import suite_of
from trivet.support.origins import LOOPBACK_ORIGINS

_WAYS_TO_A_BROWSER = ("launch", "launch_persistent_context", "connect", "connect_over_cdp")
_ASYNC_API = "it cannot watch Playwright's async API, so this test belongs outside the suite"


@pytest.hookimpl(tryfirst=True)
def pytest_trivet_deploy(config: pytest.Config, suite: Suite) -> Deployment | None:
    if not has_own_servers(suite):
        return None
    # Nothing waits for this URL, since one of the project's fixtures may be about to serve it.
    return Deployment(url=config.getoption("base_url") or "", origins=LOOPBACK_ORIGINS)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    """Such a suite may hold async tests, whose browsers would otherwise go unwatched."""
    suite = suite_of(item)
    if not suite or not has_own_servers(suite) or not suite.guard:
        return (yield)
    from playwright.async_api import BrowserType  # slow to load, and few suites need it

    with pytest.MonkeyPatch.context() as patch:
        for method in _WAYS_TO_A_BROWSER:
            patch.setattr(BrowserType, method, lambda *_, **__: refuse(item, suite, _ASYNC_API))
        return (yield)
