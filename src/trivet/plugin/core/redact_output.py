"""Keeps secrets, and control characters from a page, out of the terminal and the reports."""

import os
import re
import sys
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from typing import Any

import pytest
from playwright.sync_api import BrowserContext, Error, Request

from trivet.browser.listeners import fast_listener
from trivet.errors import ConfigError
from trivet.plugin.browser.contexts import open_contexts
from trivet.plugin.compat import REPORT_TEXTS, change_strings, is_worker
from trivet.plugin.core.summary import add_notice
from trivet.plugin.state import RUN, ReportHook, project_of, run_of, suite_of
from trivet.redaction import credentials
from trivet.redaction.credentials import add_secrets, declared
from trivet.redaction.masking import SHORTEST, Secrets
from trivet.support.text import printable

_Report = pytest.TestReport | pytest.CollectReport
_KNOWN = pytest.StashKey[Secrets]()
_SEEN = pytest.StashKey[set[str]]()
_IN_CONTEXT_ARGS = pytest.StashKey[set[str]]()
"""These are kept from test to test, because a context may outlive the test that opened it."""
_COLOUR = re.compile(r"(\x1b\[[0-9;]*m)")
_WORKFLOW_COMMAND = re.compile(r"(?m)^([ \t]*:):(?=[\w-]+(?: .*)?::)")


def known_secrets(config: pytest.Config) -> Secrets:
    """Return the run's secrets. They are cached, since the summary is printed after it ends."""
    known = config.stash[_KNOWN]
    if RUN in config.stash:
        known.add(declared(run_of(config)))
    return known


def secrets_in_use(config: pytest.Config) -> Secrets:
    """Return the run's secrets, and the credentials that the running test has used so far."""
    _remember_cookies(config)
    return Secrets(known_secrets(config).values | config.stash[_SEEN])


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_KNOWN] = Secrets(project_of(config).secret_values())
    config.stash[_SEEN], config.stash[_IN_CONTEXT_ARGS] = set(), set()
    config.pluginmanager.register(_ReportFilter(config))


def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    patch = pytest.MonkeyPatch()
    config.add_cleanup(patch.undo)

    def filter_writes(stream: Any, secrets: Callable[[], Secrets]) -> None:
        write = stream.write
        patch.setattr(stream, "write", lambda text, **how: write(secrets().hide(text), **how))

    if config.pluginmanager.has_plugin("terminalreporter"):
        filter_writes(config.get_terminal_writer(), lambda: config.stash[_KNOWN])
    if _is_uncaptured(config):
        for stream in (sys.stdout, sys.stderr):
            filter_writes(stream, lambda: known_secrets(config))


def _is_uncaptured(config: pytest.Config) -> bool:
    return config.getoption("capture", "no") in ("no", "tee-sys")


def pytest_make_parametrize_id(config: pytest.Config, val: object) -> str | None:
    hidden = config.stash[_KNOWN].hide(val) if isinstance(val, str) else None
    return hidden if hidden is not None and hidden != val else None


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    if not open_contexts(item.config):
        item.config.stash[_IN_CONTEXT_ARGS].clear()
    item.config.stash[_SEEN] = set(item.config.stash[_IN_CONTEXT_ARGS])
    if not (suite := suite_of(item)):
        return
    for name in suite.secrets:
        if not (value := os.environ.get(name)):
            add_notice(item.config, f"{suite.heading} secrets: {name} was not set, in tests")
        elif len(value) < SHORTEST:
            reason = f"the value of {name} is too short to hide: it needs {SHORTEST} characters."
            raise ConfigError(f"{suite.heading} secrets: {reason}")


def _remember(config: pytest.Config, values: Iterable[str]) -> None:
    config.stash[_SEEN].update(values)
    if _is_uncaptured(config):
        config.stash[_KNOWN].add(config.stash[_SEEN])


def _remember_cookies(config: pytest.Config) -> None:
    for context in open_contexts(config):
        with suppress(Error):
            for cookie in context.cookies():
                _remember(config, credentials.in_cookie(cookie["name"], cookie["value"]))


@pytest.hookimpl(trylast=True)
def pytest_trivet_context_args(item: pytest.Item, args: dict[str, Any]) -> None:
    item.config.stash[_IN_CONTEXT_ARGS].update(credentials.in_context_args(args))
    _remember(item.config, item.config.stash[_IN_CONTEXT_ARGS])


def pytest_trivet_context_created(item: pytest.Item, context: BrowserContext) -> None:
    def on_request(request: Request) -> None:
        if value := request.headers.get("authorization"):
            _remember(item.config, credentials.in_header("authorization", value))

    context.on("request", fast_listener(on_request))


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_makereport(item: pytest.Item) -> ReportHook:
    report = yield
    # A test that passes without output cannot leak a secret, so its secrets are not recorded.
    if suite_of(item) and (report.longrepr or report.sections or report.user_properties):
        _remember_cookies(item.config)
        _remember(item.config, credentials.in_log(report.longreprtext))
        add_secrets(run_of(item.config), *item.config.stash[_SEEN])
    report.in_suite = suite_of(item) is not None  # type: ignore[attr-defined]
    return report


class _ReportFilter:
    """Redacts reports. It is a class because these hooks do not receive the configuration."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self, report: _Report) -> Generator[None, None, None]:
        self._redact(report)
        return (yield)

    pytest_collectreport = pytest_runtest_logreport

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self) -> Generator[None, None, None]:
        known_secrets(self._config)  # cache them before the run ends
        return (yield)

    def _redact(self, report: _Report) -> None:
        secrets, in_suite = known_secrets(self._config), getattr(report, "in_suite", False)

        def hide(text: str) -> str:
            return secrets.hide(credentials.hide_headers(text) if in_suite else text)

        for name in REPORT_TEXTS:
            if (in_suite or secrets.values) and hasattr(report, name):
                setattr(report, name, change_strings(getattr(report, name), hide))
        # Another plugin may describe the failure with an object whose parts we cannot reach.
        if report.failed and secrets.values and secrets.appear_in(report.longreprtext):
            report.longrepr = hide(report.longreprtext)
        if in_suite and not is_worker(self._config):
            report.longrepr = change_strings(report.longrepr, self._escape)

    def _escape(self, text: str) -> str:
        """Escape the control characters that Playwright quotes from a page, but keep colours."""
        config = self._config
        has_terminal = config.pluginmanager.has_plugin("terminalreporter")
        is_coloured = has_terminal and config.get_terminal_writer().hasmarkup
        parts = _COLOUR.split(text) if is_coloured else [text]
        parts[::2] = map(printable, parts[::2])
        return _WORKFLOW_COMMAND.sub(r"\1\\x3a", "".join(parts))
