"""Keeps the plugins that Trivet brings in from breaking a project that did not ask for them."""

import os
import sys
from collections.abc import Generator
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

import pytest

from trivet.plugin.project_flags import flags_of_the_project

_MODULES = ("pytest_playwright.pytest_playwright", "pytest_playwright_asyncio.pytest_playwright")
_FLAGS = {
    "--base-url",
    "--browser",
    "--browser-channel",
    "--device",
    "--full-page-screenshot",
    "--headed",
    "--output",
    "--playwright-debug",
    "--screenshot",
    "--slowmo",
    "--tracing",
    "--video",
}
_BROWSER_FIXTURES = {"browser_name", "browser_type", "browser", "new_context", "context", "page"}


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    """This is called as Trivet loads, which `trivet_first.py` puts before the other plugins."""
    config: Any = pluginmanager.get_plugin("pytestconfig")
    if pluginmanager.has_plugin("playwright") or not _loads_every_plugin(config):
        return
    own_flags = flags_of_the_project(config, _FLAGS)
    has_twin = find_spec("pytest_playwright_asyncio") is not None
    if own_flags or (has_twin and not pluginmanager.is_blocked("playwright-asyncio")):
        pluginmanager.set_blocked("playwright")
    if "--base-url" in own_flags and not pluginmanager.has_plugin("base_url"):
        pluginmanager.set_blocked("base_url")
        parser.addini("base_url", "The URL of the application under test.")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    vars(config.option).setdefault("base_url", None)  # the project's flag may be stored elsewhere


def _loads_every_plugin(config: pytest.Config) -> bool:
    options = config.known_args_namespace
    is_chosen = {"playwright", _MODULES[0]} & set(options.plugins)
    is_off = getattr(options, "disable_plugin_autoload", False)  # from pytest 8.4
    return not (is_chosen or is_off or os.environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD"))


def playwright_option(config: pytest.Config, flag: str) -> str:
    """Read `--tracing` or its like, unless the flag is the project's own."""
    return str(config.getoption(flag)) if _has_playwright_plugin(config) else "off"


def _has_playwright_plugin(config: pytest.Config) -> bool:
    return any(config.pluginmanager.is_registered(sys.modules.get(name, name)) for name in _MODULES)


def is_from_playwright_plugin(fixture: pytest.FixtureDef[Any]) -> bool:
    return fixture.func.__module__ in _MODULES


@pytest.hookimpl(wrapper=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> Generator[None, None, None]:
    """pytest-playwright runs a test for each `--browser` if a fixture merely has one of its names.

    pytest refuses that if the project has done it too.
    """
    if _BROWSER_FIXTURES.isdisjoint(metafunc.fixturenames):
        return (yield)
    had_name = "browser_name" in metafunc.fixturenames
    is_settled = _has_own_browsers(metafunc)
    original = metafunc.parametrize

    def parametrize(argnames: Any, *args: Any, **options: Any) -> None:
        nonlocal is_settled
        if not (is_settled and sys._getframe(1).f_globals["__name__"] in _MODULES):
            is_settled = is_settled or "browser_name" in _names_in(argnames)
            original(argnames, *args, **options)
        elif not had_name:
            metafunc.fixturenames.remove("browser_name")

    vars(metafunc)["parametrize"] = parametrize
    return (yield)


def _has_own_browsers(metafunc: pytest.Metafunc) -> bool:
    from trivet.plugin.compat import fixtures_in_use

    test = metafunc.definition
    for marker in test.iter_markers("parametrize"):
        if "browser_name" in _names_in(marker.kwargs.get("argnames") or marker.args[0]):
            return True
    names = fixtures_in_use(test, "browser_name")
    if any(fixture.params is not None for fixture in names):
        return True
    if not _has_playwright_plugin(metafunc.config) or metafunc.config.getoption("browser"):
        return False
    if names and not is_from_playwright_plugin(names[-1]):
        return "request" not in names[-1].argnames  # only that has pytest-playwright's choice
    used = [fixture for name in _BROWSER_FIXTURES for fixture in fixtures_in_use(test, name)]
    return not any(map(is_from_playwright_plugin, used))


def _names_in(argnames: Any) -> list[str]:
    if isinstance(argnames, str):
        return [name.strip() for name in argnames.split(",")]
    return list(argnames)


def pytest_collection_finish(session: pytest.Session) -> None:
    """pytest-playwright deletes `test-results/` even in a run that will put nothing there."""
    config = session.config
    if any(playwright_option(config, flag) != "off" for flag in ("--tracing", "--screenshot")):
        return
    from trivet.plugin.compat import fixtures_in_use

    for item in session.items:
        used = [*fixtures_in_use(item, "playwright"), *fixtures_in_use(item, "output_path")]
        if any(map(is_from_playwright_plugin, used)):
            return
    for item in session.items:
        if any(map(is_from_playwright_plugin, fixtures_in_use(item, "delete_output_dir"))):
            with suppress(ValueError):  # the tests of one function share the list
                vars(item)["fixturenames"].remove("delete_output_dir")
