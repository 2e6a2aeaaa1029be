"""`--trivet-html`. Workers record each failure's scene, and the controller writes the file."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest
from playwright.sync_api import Page

from trivet.config.project import Suite
from trivet.errors import CheckFailed, SetupError
from trivet.files import write_file
from trivet.findings import Finding, Source
from trivet.plugin.browser.contexts import blocked_requests, open_pages
from trivet.plugin.compat import fixture_values, is_worker
from trivet.plugin.core.redact_output import known_secrets
from trivet.plugin.core.summary import summary_lines
from trivet.plugin.state import ReportHook, project_of, run_of
from trivet.redaction.credentials import hide_headers
from trivet.text import printable

if TYPE_CHECKING:
    from trivet.docs.result import ScanResult
    from trivet.report.html.from_tests import AnyReport, FailureDetails
    from trivet.report.html.model import Report

_SCENE: "pytest.StashKey[FailureDetails]" = pytest.StashKey()
_SCENES, _SCANS = "html-scenes", "html-scans"
_REPEATED_OPTIONS = ("--surface", "--base-url", "--browser", "--browser-channel", "--device")


def is_wanted(config: pytest.Config) -> bool:
    return bool(config.getoption("trivet_html")) and not config.getoption("collectonly")


def add_scan(config: pytest.Config, suite: Suite, result: "ScanResult") -> None:
    """Show a docs suite's findings and diagrams. Call it once a run for each suite."""
    entry = {"suite": suite.name, "result": result.model_dump(mode="json")}
    run_of(config).journal(_SCANS).append(entry)


def pytest_configure(config: pytest.Config) -> None:
    if not is_wanted(config):
        return
    config.pluginmanager.register(_FailureRecorder())
    if not is_worker(config):
        file = config.invocation_params.dir / Path(config.getoption("trivet_html")).expanduser()
        if file.is_dir():
            raise pytest.UsageError(f"--trivet-html: {file} is a folder. Name a file.")
        config.pluginmanager.register(_Writer(config, file))


class _FailureRecorder:
    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> ReportHook:
        from trivet.report.html.failure_screenshots import pictures_of
        from trivet.report.html.from_tests import FailureDetails

        report = yield
        if report.failed and _SCENE not in item.stash:
            item.stash[_SCENE] = FailureDetails(
                source=_failing_line(item, call),
                findings=_findings(call),
                pictures=pictures_of(_pages(item)),
            )
        if report.when == "teardown" and (scene := item.stash.get(_SCENE, None)):
            del item.stash[_SCENE]
            scene.blocked = blocked_requests(item)
            entry = {"test": item.nodeid, "scene": scene.model_dump(mode="json")}
            run_of(item.config).journal(_SCENES).append(entry)
        return report


def _pages(item: pytest.Item) -> list[Page]:
    # Outside the suites no context is watched, but a test may still have a `page`.
    own, watched = fixture_values(item).get("page"), open_pages(item.config)
    return list(dict.fromkeys([own, *watched] if isinstance(own, Page) else watched))


def _failing_line(item: pytest.Item, call: pytest.CallInfo[None]) -> Source | None:
    """The innermost line of the test's own file, or else of a conftest.py."""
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
        from trivet.report.html.render import render

        # The run's verdict is reached during the yield, and its journals go with it.
        report = self._report_of_tests()
        secrets = known_secrets(self._config)
        yield
        _add_verdict(report, session)
        try:
            write_file(self._file, render(report, lambda text: secrets.hide(hide_headers(text))))
            self._summary = f"HTML report: {self._file}"
        except SetupError as error:
            self._summary = str(error)
            session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.write_sep("-", printable(self._summary))

    def _report_of_tests(self) -> "Report":
        from trivet.docs.result import ScanResult
        from trivet.report.html.from_run import report_of
        from trivet.report.html.from_tests import FailureDetails, Invocation

        config, run = self._config, run_of(self._config)
        scenes = {entry["test"]: entry["scene"] for entry in run.journal(_SCENES).read()}
        scans = sorted(run.journal(_SCANS).read(), key=lambda entry: entry["suite"])
        tests = {
            _argument(config, nodeid): (
                reports,
                FailureDetails.model_validate(scenes.get(nodeid, {})),
            )
            for nodeid, reports in self._reports.items()
        }
        report = report_of(
            project_of(config).root.name,
            tests,
            [ScanResult.model_validate(entry["result"]) for entry in scans],
            Invocation(config.rootpath, config.invocation_params.dir, _repeated_options(config)),
        )
        report.counts["Seconds"] = f"{time.monotonic() - self._started:.1f}"
        return report


def _argument(config: pytest.Config, nodeid: str) -> str:
    """A test's id as the command line takes it, in the folder where pytest was started."""
    path, mark, names = nodeid.partition("::")
    relative = Path(os.path.relpath(config.rootpath / path, config.invocation_params.dir))
    # `--dist loadgroup` appends `@group`.
    return relative.as_posix() + mark + re.sub(r"@[^\]]*$", "", names)


def _repeated_options(config: pytest.Config) -> list[str]:
    options = []
    for flag in _REPEATED_OPTIONS:
        given = config.getoption(flag, None) or []
        options += [f"{flag}={value}" for value in (given if isinstance(given, list) else [given])]
    return options


def _add_verdict(report: "Report", session: pytest.Session) -> None:
    from trivet.report.html.model import Problem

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
