"""Keeps secrets, and control characters from a page, out of the terminal and the reports."""

import os
import re
import sys
from collections.abc import Callable
from typing import Any

import pytest
from playwright.sync_api import APIRequestContext

from trivet.browser import patch
from trivet.browser.used_credentials import UsedCredentials
from trivet.browser.watched_context import WatchedContext
from trivet.errors import ConfigError, SetupError
from trivet.plugin import compat
from trivet.plugin.browsers import BrowsersPlugin
from trivet.plugin.state import RunningTest, State, Wrapper
from trivet.redaction import credentials
from trivet.redaction.masking import SHORTEST, Secrets
from trivet.redaction.pictures import DECLARED
from trivet.support.files import is_stream, write_file
from trivet.support.text import printable

_Report = pytest.TestReport | pytest.CollectReport
_JUNIT_STRUCTURE = {"name", "classname", "file", "line", "time", "type"}
_UNDECLARED = "credentials of quiet tests"
_COLOUR = re.compile(r"(\x1b\[[0-9;]*m)")
_WORKFLOW_COMMAND = re.compile(r"(?m)^([ \t]*:):(?=[\w-]+(?: .*)?::)")


class SecretsPlugin:
    def __init__(self, state: State, browsers: BrowsersPlugin) -> None:
        self._state, self._browsers, self._config = state, browsers, state.config
        self._declared = state.project.secret_values()
        self._known = Secrets(self._declared)
        self._used = UsedCredentials()
        """Those of the running test."""
        self._in_context_args: set[str] = set()
        """These are kept from test to test, as a context may outlive the test that opened it."""
        self._is_uncaptured = self._config.getoption("capture", "no") in ("no", "tee-sys")
        self._written_by_others = compat.files_of_other_reporters(self._config)
        self._may_still_print = True
        """False in the teardown of a test that has passed without any output."""
        self._is_reading = False
        self.withheld: set[str] = set()
        """Output that was taken out of reports, which other reporters have copied already."""
        self.shares_a_server = False
        """Whether a failure in another worker may show what the running test's server prints."""

    def known(self) -> Secrets:
        """Return the run's secrets. They are kept, since the summary is printed after it ends."""
        if self._state.has_run:
            self._known.add(credentials.declared(self._state.run))
        return self._known

    def in_use(self) -> Secrets:
        """Return the run's secrets, and the credentials that the running test has used so far."""
        self._read_cookies()
        return self.used_so_far()

    def used_so_far(self) -> Secrets:
        """As `in_use`, but without asking a browser."""
        self._used.read_headers()
        return Secrets(self.known().values | self._used.values)

    def hide(self, text: str) -> str:
        """Hide the run's secrets, and the value of any header that holds credentials."""
        return self.known().hide(credentials.hide_headers(text))

    def pytest_sessionstart(self) -> None:
        if self._config.pluginmanager.has_plugin("terminalreporter"):
            self._filter_writes(self._config.get_terminal_writer(), lambda: self._known)
        if self._is_uncaptured:
            self._filter_standard_streams()
        log = compat.log_file_stream(self._config)
        if log:  # the run may be killed before the whole file is searched
            self._filter_writes(log, lambda: self._known)
        if not self._state.is_worker:
            self._config.add_cleanup(self._clean_files_of_others)

    def pytest_make_parametrize_id(self, val: object) -> str | None:
        if isinstance(val, str) and self._known.appear_in(val):
            return self._known.hide(val)
        return None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> Wrapper:
        """The hook above is not asked about `ids=`. An id names files too, so change it at once."""
        yield
        if self._known.values:
            compat.change_ids(metafunc, self._known.hide)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        if not self._state.suite_of(item):
            return (yield)
        with patch.after_api_contexts_open(self._watch_api):
            return (yield)

    def _watch_api(self, api: APIRequestContext, options: dict[str, Any]) -> None:
        # It usually serves many tests, so its credentials are the whole run's.
        credentials.add_secrets(self._state.run, *credentials.in_context_args(options))
        self._used.watch_api(api)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if not self._browsers.open_contexts():
            self._in_context_args.clear()
        self._used.begin_test(self._in_context_args)
        self._may_still_print = True
        DECLARED.set(self._declared)
        suite = self._state.suite_of(item)
        if not suite:
            return
        for name in suite.secrets:
            value = os.environ.get(name)
            if not value:
                self._state.add_notice(f"{suite.heading} secrets: {name} was not set, in tests")
            elif len(value) < SHORTEST:
                reason = f"is too short to hide: it needs {SHORTEST} characters."
                raise ConfigError(f"{suite.heading} secrets: the value of {name} {reason}")

    @pytest.hookimpl(trylast=True)
    def pytest_trivet_context_args(self, args: dict[str, Any]) -> None:
        self._in_context_args.update(credentials.in_context_args(args))
        self._used.values.update(self._in_context_args)

    def pytest_trivet_context_created(self, watched: WatchedContext) -> None:
        def before_closing(**_: object) -> None:
            if self._may_still_print and not watched.is_closed:
                self._used.read_cookies(watched.context)

        if not watched.guard:  # a persistent context's options have not been seen
            self.pytest_trivet_context_args(patch.options_of(watched.context))
        self._used.watch(watched)
        patch.before_calls(watched.context, "close", before_closing)

    @pytest.hookimpl(tryfirst=True)
    def pytest_trivet_report(self, test: RunningTest, report: pytest.TestReport) -> None:
        # A test that passes without output cannot leak a secret, so its secrets are not recorded.
        has_text = any(one.longrepr or one.sections or one.user_properties for one in test.reports)
        has_text = has_text or bool(self._written_by_others)
        self._may_still_print = has_text or report.when == "setup" or hasattr(report, "context")
        self._may_still_print |= self.shares_a_server
        if test.suite and has_text:
            if report.failed:
                self._used.read_former_cookies()
            self._used.values.update(credentials.in_log(report.longreprtext))
            self._read_cookies()
            self._declare_used()
        elif self.shares_a_server and report.when == "teardown":
            self._read_cookies()
            self._used.read_headers()
            # Declaring those of every test would slow each later report down.
            self._state.run.journal(_UNDECLARED).append({"values": sorted(self._used.values)})

    def declare_those_in(self, output: str) -> None:
        """Hide what a server printed of the credentials of tests that passed in any worker."""
        run = self._state.run
        used = {value for test in run.journal(_UNDECLARED).read() for value in test["values"]}
        credentials.add_secrets(run, *(one for one in used if Secrets([one]).appear_in(output)))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self, report: _Report) -> Wrapper:
        self._redact(report)
        return (yield)

    pytest_collectreport = pytest_runtest_logreport

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self) -> Wrapper:
        if self._state.has_run:  # a test that was interrupted has no report to declare them
            self._declare_used()
        # Read them before the run ends. The fixtures that an early stop has left print uncaptured.
        secrets = self.known()
        if secrets.values:
            self._hide_in_junit(secrets)
            if not self._is_uncaptured:
                self._filter_standard_streams()
        return (yield)

    def _hide_in_junit(self, secrets: Secrets) -> None:
        """It copied each report as it came, before a teardown could show what else is secret."""
        for case in compat.junit_cases(self._config):
            for element in case.iter():
                element.text = element.text and secrets.hide(element.text)
                for name in element.attrib.keys() - _JUNIT_STRUCTURE:
                    element.set(name, secrets.hide(element.attrib[name]))
        properties = compat.junit_suite_properties(self._config)
        properties[:] = [(name, secrets.hide(value)) for name, value in properties]

    def _clean_files_of_others(self) -> None:
        """They were written as the tests ran, before all of the secrets were known."""
        self._known.add(self.withheld)
        for file in self._written_by_others:
            if is_stream(file) or not file.is_file():
                continue
            try:
                text = file.read_bytes().decode(errors="surrogateescape")
                hidden = self._known.hide(text)
                if hidden != text:
                    write_file(file, hidden.encode(errors="surrogateescape"))
            except (OSError, SetupError) as error:
                print(f"trivet: {file} may still hold a secret. {error}", file=sys.stderr)

    def _filter_standard_streams(self) -> None:
        for stream in (sys.stdout, sys.stderr):
            self._filter_writes(stream, self._before_printing)

    def _before_printing(self) -> Secrets:
        """What is not captured cannot wait for the test's report."""
        if not self._is_reading:  # a listener may print while the browser is being asked
            self._is_reading = True
            try:
                if self._is_uncaptured and patch.is_in_the_tests_own_code():
                    self._read_cookies()
            finally:
                self._is_reading = False
        self._used.read_headers()
        self._known.add(self._used.values)
        return self.known()

    def _filter_writes(self, stream: Any, secrets: Callable[[], Secrets]) -> None:
        write, changes = stream.write, pytest.MonkeyPatch()
        changes.setattr(stream, "write", lambda text, **how: write(secrets().hide(text), **how))
        self._config.add_cleanup(changes.undo)

    def _declare_used(self) -> None:
        self._used.read_headers()
        credentials.add_secrets(self._state.run, *self._used.values)

    def _read_cookies(self) -> None:
        for context in self._browsers.open_contexts():
            self._used.read_cookies(context)

    def _redact(self, report: _Report) -> None:
        secrets, in_suite = self.known(), hasattr(report, "trivet_suite")
        if not in_suite and not secrets.values:
            return

        def hide(text: str) -> str:
            return secrets.hide(credentials.hide_headers(text) if in_suite else text)

        for name in compat.REPORT_TEXTS:
            if hasattr(report, name):
                setattr(report, name, compat.change_strings(getattr(report, name), hide))
        # Another plugin may describe the failure with an object whose parts we cannot reach.
        if report.failed and secrets.values and secrets.appear_in(report.longreprtext):
            report.longrepr = hide(report.longreprtext)
        if in_suite and not self._state.is_worker:
            report.longrepr = compat.change_strings(report.longrepr, self._escape)

    def _escape(self, text: str) -> str:
        """Escape the control characters that Playwright quotes from a page, but keep colours."""
        has_terminal = self._config.pluginmanager.has_plugin("terminalreporter")
        is_coloured = has_terminal and self._config.get_terminal_writer().hasmarkup
        parts = _COLOUR.split(text) if is_coloured else [text]
        parts[::2] = map(printable, parts[::2])
        return _WORKFLOW_COMMAND.sub(r"\1\\x3a", "".join(parts))
