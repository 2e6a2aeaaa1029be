"""Writes the HTML report, a shard's report and a GitHub Actions job's summary."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pytest

from trivet.errors import SetupError
from trivet.plugin.compat import crash_of, is_xfail, xfail_reason
from trivet.plugin.exit_status import AT_EXIT
from trivet.plugin.failed_start import shard_file
from trivet.plugin.pages import WHILE_THE_TEST_RAN
from trivet.plugin.secrets import SecretsPlugin
from trivet.plugin.short_flags import as_typed
from trivet.plugin.state import State, Wrapper
from trivet.redaction.credentials import hide_headers
from trivet.report.github import append_summary
from trivet.report.html.page import HTML_REPORT, how_to_open, write_no_verdict, write_report
from trivet.report.model import Result, did_not_finish, run_failure
from trivet.report.pytest_cases import AnyReport, Crash, Details, Invocation, add_scan, case_of
from trivet.support import shell
from trivet.support.files import check_output, relative_path
from trivet.support.text import printable

_REPEATED_OPTIONS = ("--trivet-surface", "--base-url", "--browser", "--browser-channel", "--device")


class ReportPlugin:
    def __init__(self, state: State, secrets: SecretsPlugin) -> None:
        self._state, self._secrets, self._config = state, secrets, state.config
        self._start = self._config.invocation_params.dir
        name = self._config.getoption("trivet_html")
        self._file = Path(name).expanduser() if name else None
        if self._file:
            try:
                check_output(self._start / self._file, HTML_REPORT)
            except SetupError as error:
                raise pytest.UsageError(f"--trivet-html: {error}") from None
        self._started = time.monotonic()
        self._uncollected: dict[str, list[AnyReport]] = {}
        self._lines: list[str] = []

    def pytest_sessionstart(self) -> None:
        """Replace the previous report now, in case this run is killed."""
        if self._file:
            unfinished = did_not_finish(self._state.project.root.name)
            write_no_verdict(unfinished, self._start / self._file)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._uncollected.setdefault(report.nodeid, []).append(report)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Wrapper:
        # Read the scans first: the run ends during the yield, which deletes them.
        report = self._report_of_tests()
        yield
        _add_outcome(report, session, self._state)
        secrets = self._secrets.known()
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
            self._config.stash.setdefault(AT_EXIT, []).append(partial(self._end, report, redact))

    def _end(self, report: Result, redact: Callable[[str], str], status: int) -> None:
        if status and report.verdict == "Passed":
            report.verdict = "Failed"
            report.findings.append(run_failure(f"pytest ended with exit status {int(status)}."))
            self._write(report, redact)
        append_summary(report, redact)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._lines:
            terminalreporter.write_sep("-", printable(self._lines[0]))
        for line in self._lines[1:]:
            terminalreporter.line(printable(line))

    def _write(self, report: Result, redact: Callable[[str], str]) -> bool:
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
        config, part = self._config, self._state.shard
        if not part:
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
        config, state = self._config, self._state
        invocation = Invocation(config.rootpath, self._start, _repeat_options(config))
        every = dict(self._uncollected)
        for nodeid, logged in state.results.items():
            every[nodeid] = [*logged.reports]
        tests = []
        # Workers finish in any order.
        for nodeid in sorted(filter(every.get, every), key=lambda nodeid: _order(every[nodeid][0])):
            reports, details = every[nodeid], Details()
            for sent in state.results[nodeid].received["details"][-1:]:
                details = Details.model_validate(sent)
            details.crashes = _crashes(reports)
            details.xfail_reason = next(map(xfail_reason, filter(is_xfail, reports)), None)
            test = case_of(_argument(config, nodeid), reports, details, invocation)
            suite = state.suite_holding(config.rootpath / reports[0].fspath)
            if suite:
                test.suite = suite.name
            tests.append(test)
        seconds = time.monotonic() - self._started
        report = Result(subject=state.project.root.name, cases=tests, seconds=seconds)
        for entry in sorted(state.run.journal("scans").read(), key=lambda entry: entry["suite"]):
            add_scan(report, entry["suite"], Result(**entry["result"]))
        return report


def _order(report: AnyReport) -> tuple[str, int, str]:
    line = report.location[1] if report.location else None
    return report.fspath, line or 0, report.nodeid


def _crashes(reports: list[AnyReport]) -> dict[str, Crash]:
    crashes = {}
    for report in reports:
        crash = crash_of(report)
        if report.failed and crash:
            path, line, message = crash
            crashes[report.when or ""] = Crash(path, line, message.partition(WHILE_THE_TEST_RAN)[0])
    return crashes


def _argument(config: pytest.Config, nodeid: str) -> str:
    """Return a test's id as the command line takes it, in the folder where pytest was started."""
    path, mark, names = nodeid.partition("::")
    relative = relative_path(config.rootpath / path, config.invocation_params.dir)
    # `--dist loadgroup` appends `@group`.
    return relative + mark + re.sub(r"@[^\]]*$", "", names)


def _repeat_options(config: pytest.Config) -> list[str]:
    """Return the options that run a test as this run did, without replacing this run's evidence."""
    options = []
    for flag in _REPEATED_OPTIONS:
        given = config.getoption(flag, None) or []
        values = given if isinstance(given, list) else [given]
        options += [f"{as_typed(config, flag)}={value}" for value in values]
    settings_file = config.getoption("--config-file")
    if settings_file:
        options += ["-c", str(settings_file)]
    markers = config.getoption("markexpr")
    if markers:  # or else a `-m` in `addopts` may deselect it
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


def _add_outcome(report: Result, session: pytest.Session, state: State) -> None:
    reasons = list(state.failures)
    report.notices += state.notices
    status = session.exitstatus
    if status == pytest.ExitCode.OK:
        report.verdict = "Passed"
        return
    has_cause = reasons or any(test.verdict in ("failed", "error") for test in report.tests)
    if status != pytest.ExitCode.TESTS_FAILED or not has_cause:
        name = f" ({status.name.lower().replace('_', ' ')})" if hasattr(status, "name") else ""
        reasons.append(f"pytest ended with exit status {int(status)}{name}.")
    report.findings += map(run_failure, reasons)
