"""Adds what a suite's servers printed during a failed test to that test's reports."""

import time
from collections.abc import Iterable

import pytest

from trivet.config.application import AppSuite
from trivet.config.fixed import FixedSuite
from trivet.config.project import Suite
from trivet.hosting.server_output import abridged
from trivet.live.drivers import container_output
from trivet.plugin.secrets import SecretsPlugin
from trivet.plugin.servers import ServersPlugin
from trivet.plugin.state import RunningTest, State, Wrapper
from trivet.redaction.credentials import hide_headers
from trivet.support.text import printable

_SHARED = ", which other workers use too"


class ServerOutputPlugin:
    def __init__(self, state: State, servers: ServersPlugin, secrets: SecretsPlugin) -> None:
        self._state, self._servers, self._secrets = state, servers, secrets
        self._sections: list[tuple[str, str]] = []
        self._shown_until = 0.0
        self._with_shared_output: list[pytest.TestReport] = []
        self._unfinished: dict[str, int] = {}
        """For each test that a worker has begun, how many of those reports came before it."""

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Wrapper:
        __tracebackhide__ = True
        self._sections, self._shown_until = [], time.time()
        suite = self._state.suite_of(item)
        if suite:
            self._servers.output[suite.name].skip()
        self._secrets.shares_a_server = self._state.is_worker and _may_print_secrets(suite)
        return (yield)

    @pytest.hookimpl(trylast=True)
    def pytest_trivet_report(self, test: RunningTest, report: pytest.TestReport) -> None:
        if not test.suite or not test.has_failed:
            return
        output = self._servers.output[test.suite.name]
        note = _SHARED if self._state.is_worker else ""
        if report.failed:
            if not _only_serves_files(test.suite):
                output.wait_until_quiet()
            self._add(output.take(), note)
            since, self._shown_until = self._shown_until, time.time()
            if test.suite.name in self._servers.deployments:
                self._add(container_output(self._state.run, test.suite.name, since), note)
        elif report.when == "teardown":
            # Below a failure, pytest prints only those later sections that have this word.
            self._add(output.take(), f"{note}, in teardown")
        report.sections += self._sections

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._unfinished.setdefault(nodeid, len(self._with_shared_output))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not self._state.is_worker and any(_SHARED in name for name, _ in report.sections):
            self._with_shared_output.append(report)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self._unfinished.pop(nodeid, None)

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionfinish(self) -> Wrapper:
        """Only now have all the tests ended whose lines may be among those that are shown."""
        sections = [one for report in self._with_shared_output for one in report.sections]
        shown = {text for name, text in sections if _SHARED in name}
        if shown:
            self._secrets.declare_those_in("\n".join(shown))
        for nodeid, earlier in self._unfinished.items():
            for report in self._with_shared_output[earlier:]:
                self._withhold(report, nodeid)
        return (yield)

    def _withhold(self, report: pytest.TestReport, unfinished: str) -> None:
        """A test that crashed or was interrupted has not told which cookies it was given."""
        reason = f"Withheld, as it may show the cookies of {unfinished}, which did not finish."
        for at, (name, text) in enumerate(report.sections):
            if _SHARED in name:
                self._secrets.withheld.add(text)
                report.sections[at] = (name, reason)

    def _add(self, outputs: Iterable[tuple[str, str]], note: str) -> None:
        for name, text in outputs:
            if text.strip():
                hidden = self._secrets.in_use().hide(hide_headers(text))
                self._sections.append((f"Output of {name}{note}", printable(abridged(hidden))))


def _only_serves_files(suite: Suite) -> bool:
    """Trivet's own server prints nothing after a response."""
    if not isinstance(suite, FixedSuite):
        return False
    return bool(suite.serve) and not (suite.services or suite.replay)


def _may_print_secrets(suite: Suite | None) -> bool:
    """Trivet does not see the output of a fixture's server, and its own prints no header."""
    if not isinstance(suite, AppSuite) or suite.own_servers:
        return False
    return bool(suite.services) or not (suite.serve or suite.fixture)
