"""Fails a suite's test for the faults in its pages, including those found as the pages close."""

import copy
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath

import pytest
from playwright.sync_api import Error

from trivet.browser import expectations
from trivet.browser.guard.policy import ExternalRequest, OriginPolicy
from trivet.browser.last_requests import LastRequests
from trivet.browser.recording import ErrorResponse
from trivet.browser.rules import Fault, everything_in, faults_in, finding_for
from trivet.browser.stand_ins import StandIns
from trivet.browser.watched_context import WatchedContext
from trivet.checks.eventually import OPEN_PAGES
from trivet.config.application import OWN_SERVERS_ADVICE, AppSuite
from trivet.config.docs import DocsSuite
from trivet.config.project import Suite
from trivet.errors import ConfigError
from trivet.findings import Code, Finding
from trivet.findings.causes import cause_of, summarise
from trivet.findings.known import WITHOUT_KNOWN
from trivet.plugin import compat
from trivet.plugin.browsers import BrowsersPlugin, Opened, marked_origins
from trivet.plugin.docs_suite import fails_a_test
from trivet.plugin.state import State, Wrapper, body_passed, offer_fixture
from trivet.support.origins import LOOPBACK_ORIGINS

WHILE_THE_TEST_RAN = "\nWhile the test ran:\n"
_CONSOLE_ERRORS = "Warnings about errors in the console (to see them, run pytest -rP)"


class PageFindings:
    """What one attempt at a test expects of its pages, and what has been found in them."""

    def __init__(self, item: pytest.Item, suite: Suite, stand_ins: StandIns) -> None:
        self.expected = expectations.Faults()
        self.aborted: list[str] = []
        """The URLs that the network guard aborted, including those in `block`."""
        self.reported: dict[str, list[Finding]] = {}
        """By phase, the findings with which the test failed."""
        self.from_replay: Callable[[], list[Finding]] = list
        """Returns all that is wrong so far with the requests for the suite's `replay.paths`."""
        self.warnings: list[Finding] = []
        self._suite, self._stand_ins = suite, stand_ins
        self._faults: list[Fault] = []
        self._found: list[Finding] = []
        allow, block = (marked_origins(item, name) for name in ("allow_origins", "block_origins"))
        self._policy = OriginPolicy.of("", suite.allow, suite.block, allow, block)
        for marker in item.iter_markers():
            if marker.name in expectations.MARKERS:
                try:
                    getattr(self.expected, marker.name)(*marker.args, **marker.kwargs)
                except (TypeError, ValueError) as error:
                    raise ConfigError(f"@pytest.mark.{marker.name}: {error}") from None

    def collect(self, contexts: list[Opened]) -> list[Finding]:
        """Read what is new in the contexts, and return all the findings so far."""
        for opened in contexts:
            recording = opened.watched.recorder.take()
            self.aborted += [request.url for request in recording.blocked]
            if isinstance(self._suite, DocsSuite):
                fails = partial(fails_a_test, self._suite)
                recording.blocked = [one for one in recording.blocked if fails(one.url, one.kind)]
            self._faults += everything_in(recording)
            is_expected = partial(expectations.is_expected, self.expected)
            faults = dict.fromkeys(faults_in(recording, self._policy, opened.own, is_expected))
            findings = list(dict.fromkeys(map(self._finding_for, faults)))
            self.warnings += [one for one in findings if one.severity == "warning"]
            found = [one for one in findings if one.severity != "warning"]
            self._found += WITHOUT_KNOWN.get()(found, shared=opened.is_shared)
        return list(dict.fromkeys(self.from_replay() + self._found))

    def unmet_expectations(self) -> list[Finding]:
        return expectations.unmet_expectations(self.expected, self._faults)

    def _finding_for(self, fault: Fault) -> Finding:
        if isinstance(fault, ExternalRequest):
            hint = self._how_to_allow(fault)
        else:
            hint = f"If this is intended, mark the test with {expectations.marker_for(fault)}"
        if self._may_be_a_route(fault):
            setting = f'fallback = "index.html" to {self._suite.heading}'
            hint = f"If this is a client-side route, add {setting}. {hint}"
        finding = finding_for(fault).model_copy(update={"hint": hint})
        if finding.code == Code.CONSOLE_ERROR:
            return finding.model_copy(update={"severity": self._suite.console_errors})
        return finding

    def _may_be_a_route(self, fault: Fault) -> bool:
        suite = self._suite
        if not isinstance(suite, AppSuite) or not suite.serve or suite.fallback:
            return False
        if not isinstance(fault, ErrorResponse) or fault.resource_type != "document":
            return False
        return fault.status == 404 and not PurePosixPath(fault.path).suffix

    def _how_to_allow(self, request: ExternalRequest) -> str:
        origin, ways = request.origin, ""
        if not isinstance(self._suite, DocsSuite) and self._stand_ins.setting_for([request.url]):
            aborted = (one.url for one in self._faults if isinstance(one, ExternalRequest))
            ways += f"{self._stand_ins.setting_for(aborted)} to serve it from the package cache, "
        if origin.scheme in ("", "http", "https"):
            ways += f'allow = ["{origin}"] to let it through, or '
        hint = f'In {self._suite.heading}, add {ways}block = ["{origin}"] to abort it quietly.'
        if OriginPolicy.of("", LOOPBACK_ORIGINS).allows(origin):
            hint += f" {OWN_SERVERS_ADVICE} in place of the suite's server."
        return hint


class PagesPlugin:
    def __init__(self, state: State, browsers: BrowsersPlugin) -> None:
        self._state, self._browsers = state, browsers
        self.findings: PageFindings | None = None
        """Those of the running test, if it is in a suite."""
        self._last_requests: dict[str, LastRequests] = {}
        self._has_failed_late = False

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.Session):
            offer_fixture(collector, self.faults)

    def faults(self) -> expectations.Faults:
        """Say which faults this test expects in its pages."""
        if not self.findings:
            pytest.fail("The `faults` fixture is for tests in a Trivet suite.", pytrace=False)
        return self.findings.expected

    def reported_in(self, phase: str) -> list[Finding]:
        """Return the findings about its pages with which the running test failed in this phase."""
        if not self.findings:
            return []
        return self.findings.reported.get(phase, [])

    def pytest_trivet_context_created(self, item: pytest.Item, watched: WatchedContext) -> None:
        suite = self._state.suite_of(item)
        assert suite
        stood_in = self._browsers.stand_ins_of(suite).answered
        loads = watched.recorder.faults.loads
        loads.is_tests_doing = lambda one: compat.is_tests_doing(one) and one not in stood_in
        if not isinstance(suite, AppSuite) or not suite.pending_requests_timeout:
            return
        if suite.serve and not (suite.services or suite.allow):
            return  # static files have no data to change
        if suite.name not in self._last_requests:
            waiter = LastRequests(suite, compat.is_held_by_a_route, self._state.add_notice)
            self._last_requests[suite.name] = waiter
        watched.let_requests_finish(self._last_requests[suite.name])

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        if not self._state.suite_of(item):
            return (yield)
        with compat.noting_what_tests_do():
            return (yield)

    @pytest.hookimpl(wrapper=True, specname="pytest_runtest_setup")
    def pytest_runtest_setup_afresh(self) -> Wrapper:
        self.findings, self._has_failed_late = None, False
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        suite = self._state.suite_of(item)
        if suite:
            self.findings = PageFindings(item, suite, self._browsers.stand_ins_of(suite))
            OPEN_PAGES.set(self._browsers.open_pages)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Wrapper:
        __tracebackhide__ = True
        try:
            yield
        except (Exception, pytest.fail.Exception) as failure:
            summary = self._after_call()
            if summary:
                failure.add_note(WHILE_THE_TEST_RAN + summary)
            raise
        summary = self._after_call()
        if summary:
            pytest.fail(summary, pytrace=False)

    def _after_call(self) -> str:
        if not self.findings:
            return ""
        for opened in self._browsers.opened:
            opened.watched.recorder.wait_for_other_origins()
            opened.watched.recorder.settle()
        self.findings.reported["call"] = self.findings.collect(self._browsers.opened)
        return summarise(self.findings.reported["call"])

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Wrapper:
        suite = self._state.suite_of(item)
        try:
            try:
                self._expect_servers_to_stop(suite, is_tearing_down=False)
                if suite and suite.name in self._last_requests:
                    self._last_requests[suite.name].after_test()
            finally:
                self._expect_servers_to_stop(suite, is_tearing_down=True)
                yield
        except pytest.skip.Exception:
            self._fail_for_late_faults()  # or else the skip would hide them
            raise
        except BaseException as failure:  # or else the next test would get this one's faults
            summary = self._after_teardown()
            if summary:
                failure.add_note(WHILE_THE_TEST_RAN + summary)
            raise
        self._fail_for_late_faults()

    def _expect_servers_to_stop(self, suite: Suite | None, *, is_tearing_down: bool) -> None:
        if isinstance(suite, AppSuite) and (suite.fixture or suite.own_servers):
            for opened in self._browsers.opened:
                faults = opened.watched.recorder.faults
                faults.expect_servers_to_stop(is_tearing_down=is_tearing_down)

    def _fail_for_late_faults(self) -> None:
        summary = self._after_teardown()
        if summary:
            self._has_failed_late = True
            pytest.fail(summary, pytrace=False)

    def _after_teardown(self) -> str:
        """Close the test's contexts and check once more, since closing a page can send requests."""
        if not self.findings or not self._state.test:
            return ""
        contexts = self._browsers.opened
        for opened in contexts:
            with suppress(Error):
                if opened.watched.is_closed:
                    opened.watched.close()  # its guard still runs if the browser closed it
                elif not opened.is_shared and not opened.is_persistent:
                    try:
                        opened.watched.context.close()
                    except ValueError:  # pytest-playwright has tried, and a listener raised
                        opened.watched.close()
        self._browsers.opened = [opened for opened in contexts if not opened.watched.is_closed]
        findings = self.findings.collect(contexts) + self.findings.unmet_expectations()
        if self.findings.warnings:
            text = summarise(self.findings.warnings)
            self._state.test.item.add_report_section("teardown", "console errors", text)
        for warning in self.findings.warnings:
            self._state.add_notice(_CONSOLE_ERRORS, about=cause_of(warning))
        if not self._state.test.has_passed:
            return ""
        self.findings.reported["teardown"] = findings
        return summarise(findings)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Wrapper:
        """A fault found as a page closes is the test's failure, and not an error beside a pass.

        The pass has been reported already, so the failure follows it, as a subtest's does.
        """
        config = self._state.config
        if report.when == "teardown" and report.failed and self._is_late_failure():
            self._has_failed_late = False
            failure = copy.copy(report)
            failure.when, failure.duration = "call", 0
            vars(failure).update(trivet_replaces_pass=True, trivet_sent={})
            report.outcome, report.longrepr = "passed", None
            config.hook.pytest_runtest_logreport(report=failure)
        elif getattr(report, "trivet_replaces_pass", False):
            compat.uncount_pass(config, report.nodeid)
        return (yield)

    def _is_late_failure(self) -> bool:
        """A pass on a retry has been reported as a failure by now, and needs no second one."""
        test = self._state.test
        return bool(self._has_failed_late and test and body_passed(test.reports))
