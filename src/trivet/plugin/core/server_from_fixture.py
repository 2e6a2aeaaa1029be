"""Gets a suite's URL from a pytest fixture, for settings such as `fixture = "live_server"`."""

import os

import pytest

from trivet.config.application import OWN_SERVERS_ADVICE, AppSuite
from trivet.config.live import LiveSuite
from trivet.config.project import Suite
from trivet.errors import ConfigError
from trivet.hosting.deployment import Deployment, prepare
from trivet.plugin.core.servers import attached_url
from trivet.plugin.live.surfaces import plan_for
from trivet.plugin.state import run_of, suite_of
from trivet.support.origins import Origin

_ALLOW_ASYNC = "DJANGO_ALLOW_ASYNC_UNSAFE"
_INSTEAD = f"{OWN_SERVERS_ADVICE} in place of 'fixture'."


def _with_fixture(config: pytest.Config, suite: Suite | None) -> tuple[AppSuite, str] | None:
    """Return the suite's settings and its fixture's name, if this run gets its URL from one."""
    if not isinstance(suite, AppSuite) or not suite.fixture or attached_url(config):
        return None
    settings = plan_for(config, suite).suite if isinstance(suite, LiveSuite) else suite
    return (settings, settings.fixture) if settings.fixture else None


def pytest_collection_finish(session: pytest.Session) -> None:
    # pytest-django gives a test its database only if it finds `live_server` among these names.
    for item in session.items:
        found = _with_fixture(session.config, suite_of(item))
        if found and isinstance(item, pytest.Function) and found[1] not in item.fixturenames:
            item.fixturenames.append(found[1])


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    # Django mistakes Playwright's event loop for async code, until the last fixture is torn down.
    has_django = item.config.pluginmanager.has_plugin("django")
    if has_django and _ALLOW_ASYNC not in os.environ and _with_fixture(item.config, suite_of(item)):
        patch = pytest.MonkeyPatch()
        patch.setenv(_ALLOW_ASYNC, "1")
        item.config.add_cleanup(patch.undo)


def pytest_trivet_base_url(request: pytest.FixtureRequest, suite: Suite) -> Deployment | None:
    config = request.config
    if not (found := _with_fixture(config, suite)):
        return None
    settings, name = found
    run = run_of(config)
    surface = plan_for(config, suite).surface.name if isinstance(suite, LiveSuite) else ""
    rest = run.once(
        f"The deployment of suite '{suite.name}'",
        lambda: prepare(settings, run, surface).deployment("").model_dump(mode="json"),
    )
    return Deployment.model_validate({**rest, "url": _url_from_fixture(request, suite, name)})


@pytest.hookimpl(tryfirst=True)
def pytest_trivet_deploy(config: pytest.Config, suite: Suite) -> None:
    # The hook above would have provided the deployment, had Trivet's `base_url` been used.
    if found := _with_fixture(config, suite):
        raise ConfigError(
            f"{suite.heading} fixture: Trivet cannot get the URL from '{found[1]}', because the "
            f"project has a base_url fixture of its own. {_INSTEAD}"
        )


def _url_from_fixture(request: pytest.FixtureRequest, suite: Suite, name: str) -> str:
    setting = f"{suite.heading} fixture"
    try:
        server = request.getfixturevalue(name)
    except pytest.FixtureLookupError as error:
        if error.argname != name:
            raise
        raise ConfigError(f"{setting}: there is no fixture '{name}'.") from None
    except pytest.fail.Exception as error:
        if "ScopeMismatch" not in str(error):
            raise
        advice = f'needs scope="session", as base_url has. {_INSTEAD}'
        raise ConfigError(f"{setting}: '{name}' {advice}") from None
    url = getattr(server, "url", server)
    url = str(url() if callable(url) else url)
    if Origin.of(url) is None:
        raise ConfigError(f"{setting}: '{name}' must give a URL, or an object with `url`: {url}")
    return url
