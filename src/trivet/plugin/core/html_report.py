"""Writes the HTML report. This module is registered only when `--trivet-html` is given."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Generator
from pathlib import Path

import pytest
from playwright.sync_api import Page

from trivet.config.project import Suite
from trivet.docs.result import ScanResult
from trivet.errors import CheckFailed, SetupError
from trivet.files import write_file
from trivet.findings import Finding, Source
from trivet.plugin.browser.contexts import blocked_requests, open_pages
from trivet.plugin.compat import crash_of, fixture_values, is_worker
from trivet.plugin.core.redact_output import known_secrets
from trivet.plugin.core.summary import summary_lines
from trivet.plugin.short_flags import as_typed
from trivet.plugin.state import ReportHook, project_of, run_of
from trivet.redaction.credentials import hide_headers
from trivet.report.html.failure_screenshots import screenshots_of
from trivet.report.html.from_run import report_of
from trivet.report.html.from_tests import AnyReport, FailureDetails, Invocation
from trivet.report.html.model import Problem, Report
from trivet.report.html.render import render
from trivet.text import printable

_DETAILS = pytest.StashKey[FailureDetails]()
_FAILURES, _SCANS = "html-failures", "html-scans"
_REPEATED_OPTIONS = ("--trivet-surface", "--base-url", "--browser", "--browser-channel", "--device")


def add_scan(config: pytest.Config, suite: Suite, result: ScanResult) -> None:
    """Add a docs suite's findings and diagrams to the report. Call this once per suite."""
    entry = {"suite": suite.name, "result": result.model_dump(mode="json")}
    run_of(config).journal(_SCANS).append(entry)


def pytest_configure(config: pytest.Config) -> None:
    if not is_worker(config):
        file = config.invocation_params.dir / Path(config.getoption("trivet_html")).expanduser()
        if file.is_dir():
            raise pytest.UsageError(f"--trivet-html: {file} is a folder. Name a file.")
        config.pluginmanager.register(_Writer(config, file))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> ReportHook:
    """Record each failure's details in the worker, for the controller to put in the report."""
    report = yield
    if report.failed and _DETAILS not in item.stash:
        item.stash[_DETAILS] = FailureDetails(
            source=_failing_line(item, call),
            findings=_findings(call),
            pictures=screenshots_of(_pages(item)),
        )
    if report.when == "teardown" and (details := item.stash.get(_DETAILS, None)):
        del item.stash[_DETAILS]
        details.blocked = blocked_requests(item)
        entry = {"test": item.nodeid, "details": details.model_dump(mode="json")}
        run_of(item.config).journal(_FAILURES).append(entry)
    return report


def _pages(item: pytest.Item) -> list[Page]:
    # Outside the suites no context is watched, but a test may still have a `page`.
    own, watched = fixture_values(item).get("page"), open_pages(item.config)
    return list(dict.fromkeys([own, *watched] if isinstance(own, Page) else watched))


def _failing_line(item: pytest.Item, call: pytest.CallInfo[None]) -> Source | None:
    """Return the innermost line of the test's own file, or else of a conftest.py."""
    frames = [(Path(e.path), e.lineno + 1) for e in call.excinfo.traceback] if call.excinfo else []
    in_test = [frame for frame in frames if frame[0] == item.path]
    if not (own := in_test or [frame for frame in frames if frame[0].name == "conftest.py"]):
        return None
    (path, line), root = own[-1], item.config.rootpath
    return Source(file=str(path.relative_to(root) if root in path.parents else path), line=line)


def _findings(call: pytest.CallInfo[None]) -> list[Finding]:
    errors = (call.excinfo.value, call.excinfo.value.__cause__) if call.excinfo else ()
    return next((error.findings for error in errors if isinstance(error, CheckFailed)), [])


class _Writer:
    def __init__(self, config: pytest.Config, file: Path) -> None:
        self._config, self._file = config, file
        self._started = time.monotonic()
        self._reports: dict[str, list[AnyReport]] = defaultdict(list)
        self._summary = ""

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._reports[report.nodeid].append(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._reports[report.nodeid].append(report)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        # Read the journals first: the run ends during the yield, which deletes them.
        report = self._report_of_tests()
        secrets = known_secrets(self._config)
        yield
        _add_outcome(report, session)
        try:
            write_file(self._file, render(report, lambda text: secrets.hide(hide_headers(text))))
            self._summary = f"HTML report: {self._file}"
        except SetupError as error:
            self._summary = str(error)
            session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.write_sep("-", printable(self._summary))

    def _report_of_tests(self) -> Report:
        config, run = self._config, run_of(self._config)
        failures = {entry["test"]: entry["details"] for entry in run.journal(_FAILURES).read()}
        scans = sorted(run.journal(_SCANS).read(), key=lambda entry: entry["suite"])
        tests = {}
        for nodeid, reports in self._reports.items():
            crash = next((crash_of(report) for report in reports if report.failed), None)
            details = FailureDetails.model_validate(failures.get(nodeid, {}) | {"crash": crash})
            tests[_argument(config, nodeid)] = (reports, details)
        report = report_of(
            project_of(config).root.name,
            tests,
            [ScanResult.model_validate(entry["result"]) for entry in scans],
            Invocation(config.rootpath, config.invocation_params.dir, _repeated_options(config)),
        )
        report.counts["Seconds"] = f"{time.monotonic() - self._started:.1f}"
        return report


def _argument(config: pytest.Config, nodeid: str) -> str:
    """Return a test's id as the command line takes it, in the folder where pytest was started."""
    path, mark, names = nodeid.partition("::")
    relative = Path(os.path.relpath(config.rootpath / path, config.invocation_params.dir))
    # `--dist loadgroup` appends `@group`.
    return relative.as_posix() + mark + re.sub(r"@[^\]]*$", "", names)


def _repeated_options(config: pytest.Config) -> list[str]:
    options = []
    for flag in _REPEATED_OPTIONS:
        given = config.getoption(flag, None) or []
        values = given if isinstance(given, list) else [given]
        options += [f"{as_typed(config, flag)}={value}" for value in values]
    return options


def _add_outcome(report: Report, session: pytest.Session) -> None:
    lines = summary_lines(session.config)
    reasons = [text.removeprefix("FAILED ") for text, is_failure in lines if is_failure]
    report.notices += [text for text, is_failure in lines if not is_failure]
    report.passed = session.exitstatus == pytest.ExitCode.OK
    has_cause = reasons or any(problem.severity == "error" for problem in report.problems)
    if not report.passed and (session.exitstatus != pytest.ExitCode.TESTS_FAILED or not has_cause):
        status = session.exitstatus
        name = f" ({status.name.lower().replace('_', ' ')})" if hasattr(status, "name") else ""
        reasons.append(f"pytest ended with exit status {int(status)}{name}.")
    if message := "\n".join(reasons):
        report.problems.append(Problem(label="run", title="The run failed", message=message))
