"""Signs a live suite's tests in, with the `login` marker and the `page_as` and `api` fixtures."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

import pytest
from playwright.sync_api import BrowserContext, Page

from trivet.browser.async_bridge import as_async, as_sync, is_async
from trivet.browser.watched_context import WatchedContext
from trivet.config.live import LiveSuite
from trivet.errors import ConfigError, TrivetError
from trivet.live.credentials import Credentials, restore_session_storage
from trivet.live.plan import LOGIN_ARGUMENTS
from trivet.plugin.compat import fixture_values, request_of
from trivet.plugin.live_suite import LivePlugin
from trivet.plugin.state import State, is_declared_by_project, offer_fixture

if TYPE_CHECKING:
    from trivet.live.api import Api
    from trivet.live.deployed_app import DeployedApp

# Not an attribute, since an async test can open several contexts at once.
_FOR_NEXT_CONTEXT: ContextVar[Credentials | None] = ContextVar("credentials", default=None)


class LoginPlugin:
    def __init__(self, state: State, live: LivePlugin) -> None:
        self._state, self._live = state, live
        self._own: Credentials | None = None
        """Those of the running test's marker, or of its suite's default role."""
        self._for_this_test: dict[str, Credentials] = {}

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(self._state.suite_at(collector), LiveSuite):
            offer_fixture(collector, self.api)
            offer_fixture(collector, self.page_as)

    def api(self, request: pytest.FixtureRequest) -> Iterator[Api]:
        """A client for the Product API, signed in as this test's pages are."""
        with self._app(request.node).api(self._own_credentials(request.node)) as client:
            yield client

    def page_as(
        self, request: pytest.FixtureRequest, new_context: Callable[..., Any]
    ) -> Callable[..., Any]:
        """`page_as(role, fresh=False)` opens a page in a context of its own. None is signed out."""
        is_awaited = inspect.iscoroutinefunction(new_context)
        if is_awaited:
            new_context = as_sync(new_context)

        def page_as(role: str | None, *, fresh: bool = False) -> Page:
            __tracebackhide__ = True
            try:
                credentials = self._credentials(request.node, role, fresh)
            except TrivetError as error:
                raise error.with_traceback(None) from None
            context: BrowserContext = new_context(storage_state=credentials.storage_state())
            restore_session_storage(context, credentials.session_storage)
            return context.new_page()

        return as_async(page_as) if is_awaited else page_as

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self) -> None:
        self._own, self._for_this_test = None, {}

    def pytest_trivet_context_args(self, item: pytest.Item, args: dict[str, Any]) -> None:
        suite = self._state.suite_of(item)
        _FOR_NEXT_CONTEXT.set(None)
        if not isinstance(suite, LiveSuite) or "storage_state" in args:
            return
        if suite.login or _marker(item, suite):
            credentials = self._own_credentials(item)
            _FOR_NEXT_CONTEXT.set(credentials)
            args["storage_state"] = credentials.storage_state()

    def pytest_trivet_context_created(self, watched: WatchedContext) -> None:
        credentials = _FOR_NEXT_CONTEXT.get()
        _FOR_NEXT_CONTEXT.set(None)
        if credentials:
            restore_session_storage(watched.context, credentials.session_storage)

    def _app(self, item: pytest.Item) -> DeployedApp:
        suite = self._state.suite_of(item)
        assert isinstance(suite, LiveSuite)
        return self._live.app_of(suite)

    def _own_credentials(self, item: pytest.Item) -> Credentials:
        suite = self._app(item).plan.suite
        default = suite.default_role

        def login(role: str | None = default, *, fresh: bool = False) -> tuple[str | None, bool]:
            return role, fresh

        if self._own is None:
            marker = _marker(item, suite) or pytest.mark.login.mark
            try:
                role, fresh = login(*marker.args, **marker.kwargs)
            except TypeError:
                usage = "@pytest.mark.login(role, fresh=False)"
                raise ConfigError(f"Write the marker as {usage}.") from None
            self._own = self._credentials(item, role, fresh)
        return self._own

    def _credentials(self, item: pytest.Item, role: str | None, fresh: bool) -> Credentials:
        app = self._app(item)
        browser = fixture_values(item).get("browser")
        if is_async(browser):
            browser = None  # a login function is synchronous, so it gets a browser of its own
        if role and app.plan.suite.fixture and isinstance(item, pytest.Function):
            parameters = inspect.signature(app.plan.login(role).target).parameters.values()
            required = [each.name for each in parameters if each.default is each.empty]
            wanted = [name for name in required if name not in LOGIN_ARGUMENTS]
            # pytest-django empties the database, with its users and sessions, after each test.
            if wanted or "transactional_db" in request_of(item).fixturenames:
                fixtures = {name: request_of(item).getfixturevalue(name) for name in wanted}
                if fresh:
                    return app.sign_in(role, browser, fixtures)
                if role not in self._for_this_test:
                    self._for_this_test[role] = app.sign_in(role, browser, fixtures)
                return self._for_this_test[role]
        if role and fresh:
            return app.sign_in(role, browser)
        return app.credentials(role, browser)


def _marker(item: pytest.Item, suite: LiveSuite) -> pytest.Mark | None:
    if not suite.login and is_declared_by_project(item.config, "login"):
        return None
    return item.get_closest_marker("login")
