"""Writes the HTML report, a shard's report and a GitHub Actions job's summary, if needed."""

from __future__ import annotations

import os
import re
import time
from collections import defaultdict
from collections.abc import Callable, Generator
from functools import cache
from pathlib import Path

import pytest

from trivet.config.project import Suite
from trivet.errors import SetupError
from trivet.plugin.browser.contexts import WHILE_THE_TEST_RAN
from trivet.plugin.compat import crash_of, is_worker
from trivet.plugin.core import report_details
from trivet.plugin.core.completeness import is_dry_run
from trivet.plugin.core.redact_output import known_secrets
from trivet.plugin.core.shard_state import SHARD, shard_file
from trivet.plugin.core.summary import summary_lines
from trivet.plugin.short_flags import as_typed
from trivet.plugin.state import project_of, run_of
from trivet.redaction.credentials import hide_headers
from trivet.report import pytest_cases
from trivet.report.github import append_summary
from trivet.report.html.page import how_to_open, write_report
from trivet.report.model import Result, did_not_finish, run_failure
from trivet.report.pytest_cases import AnyReport, Crash, Details, Invocation, case_of
from trivet.support import shell
from trivet.support.text import printable

_SCANS = "report-scans"
_REPEATED_OPTIONS = ("--trivet-surface", "--base-url", "--browser", "--browser-channel", "--device")


def add_scan(config: pytest.Config, suite: Suite, result: Result) -> None:
    """Add a docs suite's findings and diagrams to the report. Call this once per suite."""
    entry = {"suite": suite.name, "result": result.model_dump(mode="json")}
    run_of(config).journal(_SCANS).append(entry)


def pytest_configure(config: pytest.Config) -> None:
    if not is_worker(config):
        config.pluginmanager.register(_Writer(config))


class _Writer:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._start = config, config.invocation_params.dir
        name = config.getoption("trivet_html")
        self._file = Path(name).expanduser() if name else None
        if self._file and (self._start / self._file).is_dir():
            folder = self._start / self._file
            raise pytest.UsageError(f"--trivet-html: {folder} is a folder. Name a file.")
        self._started = time.monotonic()
        self._reports: dict[str, list[AnyReport]] = defaultdict(list)
        self._lines: list[str] = []

    def pytest_sessionstart(self) -> None:
        """Replace the previous report now, in case this run is killed."""
        self._write(did_not_finish(project_of(self._config).root.name))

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
        for test in report.tests:
            if secrets.values and not test.pictures:  # nothing says what its pages showed
                test.videos, test.comparisons = [], []

        def redact(text: str) -> str:
            return secrets.hide(hide_headers(text))

        if not all([self._write(report, redact), self._write_shard(report, redact)]):
            session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR
        # A usage error's reason is not known here. failed_start.py reports it.
        is_refused = session.exitstatus == pytest.ExitCode.USAGE_ERROR and not report.tests
        if not is_refused and (self._file or any(test.suite for test in report.tests)):
            append_summary(report, redact)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._lines:
            terminalreporter.write_sep("-", printable(self._lines[0]))
        for line in self._lines[1:]:
            terminalreporter.line(printable(line))

    def _write(self, report: Result, redact: Callable[[str], str] = str) -> bool:
        """Write the HTML report, if one was requested. Return False if that failed."""
        if not self._file:
            return True
        try:
            write_report(report, self._file, redact, self._start)
        except SetupError as error:
            self._lines = [str(error)]
            return False
        self._lines = [f"HTML report: {self._start / self._file}", how_to_open(self._file)]
        return True

    def _write_shard(self, report: Result, redact: Callable[[str], str]) -> bool:
        """Write the shard's report, if this run is a shard. Return False if that failed."""
        config = self._config
        if not (part := config.stash.get(SHARD, None)) or is_dry_run(config):
            return True
        from trivet.report.shard_file import write_shard

        part.result = report
        file = shard_file(config.getoption("trivet_shard_dir"), config.getoption("trivet_shard"))
        try:
            write_shard(part, file, redact, self._start)
        except SetupError as error:
            self._lines.append(str(error))
            return False
        self._lines.append(f"Shard report: {self._start / file}")
        self._lines.append(
            f"Join all the shards with: trivet report {shell.quote(str(file.parent))}"
        )
        return True

    def _report_of_tests(self) -> Result:
        config, run = self._config, run_of(self._config)
        recorded = {e["test"]: e["details"] for e in run.journal(report_details.JOURNAL).read()}
        invocation = Invocation(config.rootpath, self._start, _repeat_options(config))
        suite_of = cache(lambda file: project_of(config).suite_holding(config.rootpath / file))
        tests = []
        # Workers finish in any order.
        for nodeid, reports in sorted(self._reports.items(), key=lambda test: _order(test[1][0])):
            details = Details.model_validate(recorded.pop(nodeid, {}))
            details.crashes = _crashes(reports)
            tests.append(case_of(_argument(config, nodeid), reports, details, invocation))
            tests[-1].suite = suite.name if (suite := suite_of(reports[0].fspath)) else ""
        scans = {e["suite"]: Result(**e["result"]) for e in run.journal(_SCANS).read()}
        seconds = time.monotonic() - self._started
        report = Result(subject=project_of(config).root.name, cases=tests, seconds=seconds)
        for name, scan in sorted(scans.items()):
            pytest_cases.add_scan(report, name, scan)
        return report


def _order(report: AnyReport) -> tuple[str, int, str]:
    line = report.location[1] if report.location else None
    return report.fspath, line or 0, report.nodeid


def _crashes(reports: list[AnyReport]) -> dict[str, Crash]:
    crashes = {}
    for report in reports:
        if report.failed and (crash := crash_of(report)):
            path, line, message = crash
            crashes[report.when or ""] = Crash(path, line, message.partition(WHILE_THE_TEST_RAN)[0])
    return crashes


def _argument(config: pytest.Config, nodeid: str) -> str:
    """Return a test's id as the command line takes it, in the folder where pytest was started."""
    path, mark, names = nodeid.partition("::")
    relative = Path(os.path.relpath(config.rootpath / path, config.invocation_params.dir))
    # `--dist loadgroup` appends `@group`.
    return relative.as_posix() + mark + re.sub(r"@[^\]]*$", "", names)


def _repeat_options(config: pytest.Config) -> list[str]:
    """Return the options that run a test as this run did, without replacing this run's evidence."""
    options = []
    for flag in _REPEATED_OPTIONS:
        given = config.getoption(flag, None) or []
        values = given if isinstance(given, list) else [given]
        options += [f"{as_typed(config, flag)}={value}" for value in values]
    if settings_file := config.getoption("--config-file"):
        options += ["-c", str(settings_file)]
    if markers := config.getoption("markexpr"):  # or else a `-m` in `addopts` may deselect it
        options += ["-m", markers]
    if config.getoption("tracing", "off") != "off":
        options.append(f"--tracing={config.getoption('tracing')}")
    # pytest-playwright empties its output folder as each run starts.
    output = Path(config.getoption("output", None) or "test-results", "repeat")
    options.append(f"--output={output.as_posix()}")
    defaults = [*config.getini("addopts"), os.environ.get("PYTEST_ADDOPTS", "")]
    if any("--trivet-html" in text for text in defaults):
        options.append(f"--trivet-html={(output / 'report.html').as_posix()}")
    return options


def _add_outcome(report: Result, session: pytest.Session) -> None:
    lines = summary_lines(session.config)
    reasons = [text.removeprefix("FAILED ") for text, is_failure in lines if is_failure]
    report.notices += [text for text, is_failure in lines if not is_failure]
    status = session.exitstatus
    if status == pytest.ExitCode.OK:
        report.verdict = "Passed"
        return
    has_cause = reasons or any(test.verdict in ("failed", "error") for test in report.tests)
    if status != pytest.ExitCode.TESTS_FAILED or not has_cause:
        name = f" ({status.name.lower().replace('_', ' ')})" if hasattr(status, "name") else ""
        reasons.append(f"pytest ended with exit status {int(status)}{name}.")
    report.findings += map(run_failure, reasons)
