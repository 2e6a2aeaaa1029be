"""Signs a live suite's tests in, with the `login` marker and the `page_as` and `api` fixtures."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import pytest
from playwright.sync_api import BrowserContext, Page

from trivet.config.application import AppSuite
from trivet.config.live import LiveSuite
from trivet.errors import ConfigError, TrivetError
from trivet.live.auth.credentials import restore_session_storage
from trivet.live.plan import LOGIN_ARGUMENTS
from trivet.plugin.compat import fixture_values, request_of
from trivet.plugin.live.readiness_gate import app_of
from trivet.plugin.live.register_fixtures import live_suite_at, register_unless_defined
from trivet.plugin.own_names import is_declared_by_project
from trivet.plugin.state import suite_of

if TYPE_CHECKING:
    from trivet.live.api import Api
    from trivet.live.auth.credentials import Credentials
    from trivet.live.deployed_app import DeployedApp

_CREDENTIALS = pytest.StashKey["Credentials"]()
_FOR_NEXT_CONTEXT = pytest.StashKey["Credentials | None"]()
_CREDENTIALS_BY_ROLE = pytest.StashKey[dict[str, "Credentials"]]()


def pytest_collectstart(collector: pytest.Collector) -> None:
    if live_suite_at(collector):
        register_unless_defined(collector, "api", _api)
        register_unless_defined(collector, "page_as", _page_as)


def _api(request: pytest.FixtureRequest) -> Iterator[Api]:
    """A client for the Product API, signed in as this test's pages are."""
    with _app(request.node).api(_own_credentials(request.node)) as client:
        yield client


def _page_as(
    request: pytest.FixtureRequest, new_context: Callable[..., BrowserContext]
) -> Callable[..., Page]:
    """`page_as(role, fresh=False)` opens a page in a context of its own. None is signed out."""

    def page_as(role: str | None, *, fresh: bool = False) -> Page:
        __tracebackhide__ = True
        try:
            credentials = _credentials(request.node, role, fresh)
        except TrivetError as error:
            raise error.with_traceback(None) from None
        context = new_context(storage_state=credentials.storage_state())
        restore_session_storage(context, credentials.session_storage)
        return context.new_page()

    return page_as


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    if _CREDENTIALS in item.stash:  # from an earlier attempt at this test
        del item.stash[_CREDENTIALS]
    item.stash[_CREDENTIALS_BY_ROLE] = {}


def pytest_trivet_context_args(item: pytest.Item, args: dict[str, Any]) -> None:
    suite, credentials = suite_of(item), None
    if isinstance(suite, AppSuite) and suite.ignore_https_errors:
        args.setdefault("ignore_https_errors", True)
    signs_in = isinstance(suite, LiveSuite) and (suite.login or _marker(item))
    if signs_in and "storage_state" not in args:
        credentials = _own_credentials(item)
        args["storage_state"] = credentials.storage_state()
    item.stash[_FOR_NEXT_CONTEXT] = credentials


def pytest_trivet_context_created(item: pytest.Item, context: BrowserContext) -> None:
    if credentials := item.stash[_FOR_NEXT_CONTEXT]:
        restore_session_storage(context, credentials.session_storage)


def _app(item: pytest.Item) -> DeployedApp:
    suite = suite_of(item)
    assert isinstance(suite, LiveSuite)
    return app_of(item.config, suite)


def _marker(item: pytest.Item) -> pytest.Mark | None:
    suite = suite_of(item)
    has_roles = isinstance(suite, LiveSuite) and suite.login
    is_ours = has_roles or not is_declared_by_project(item.config, "login")
    return item.get_closest_marker("login") if is_ours else None


def _own_credentials(item: pytest.Item) -> Credentials:
    default = _app(item).plan.suite.default_role

    def login(role: str | None = default, *, fresh: bool = False) -> tuple[str | None, bool]:
        return role, fresh

    if _CREDENTIALS not in item.stash:
        marker = _marker(item) or pytest.mark.login.mark
        try:
            role, fresh = login(*marker.args, **marker.kwargs)
        except TypeError:
            usage = "@pytest.mark.login(role, fresh=False)"
            raise ConfigError(f"Write the marker as {usage}.") from None
        item.stash[_CREDENTIALS] = _credentials(item, role, fresh)
    return item.stash[_CREDENTIALS]


def _credentials(item: pytest.Item, role: str | None, fresh: bool) -> Credentials:
    app = _app(item)
    browser = fixture_values(item).get("browser")
    if role and app.plan.suite.fixture and isinstance(item, pytest.Function):
        parameters = inspect.signature(app.plan.login(role).target).parameters.values()
        required = [each.name for each in parameters if each.default is each.empty]
        wanted = [name for name in required if name not in LOGIN_ARGUMENTS]
        # pytest-django empties the database, with its users and sessions, after each test.
        if wanted or "transactional_db" in request_of(item).fixturenames:
            fixtures = {name: request_of(item).getfixturevalue(name) for name in wanted}
            known = {} if fresh else item.stash[_CREDENTIALS_BY_ROLE]
            if role not in known:
                known[role] = app.sign_in(role, browser, fixtures)
            return known[role]
    if role and fresh:
        return app.sign_in(role, browser)
    return app.credentials(role, browser)
