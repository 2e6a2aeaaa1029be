"""`--messages FILE`: writes one stream of Cucumber Messages for the whole run."""

import json
import time
from collections import defaultdict
from collections.abc import Generator, Iterator
from dataclasses import replace

import pytest

from trivet.errors import SetupError
from trivet.plugin.compat import is_worker, worker_that_ran
from trivet.plugin.core.redact_output import known_secrets
from trivet.plugin.core.summary import summary_lines
from trivet.plugin.short_flags import as_typed
from trivet.plugin.state import run_of
from trivet.plugin.stories.case_item import STEP_JOURNAL, CaseTest
from trivet.stories import cucumber_messages
from trivet.stories.cucumber_messages import CaseAttempt, Result
from trivet.support.files import write_file

_PLAN = "story-plan"
_STATUS = {"passed": "PASSED", "skipped": "SKIPPED"}


class MessagesWriter:
    """Workers record the plan and each step. The xdist controller writes the file at the end."""

    def __init__(self, config: pytest.Config) -> None:
        self._config, self._began = config, time.time_ns()
        self._file = config.invocation_params.dir / config.getoption("trivet_messages")
        self._reports: defaultdict[str, list[list[pytest.TestReport]]] = defaultdict(list)
        self._collection_errors: list[str] = []
        self._is_writing = not (is_worker(config) or config.getoption("collectonly"))
        if self._is_writing:
            write_file(self._file, "")  # so that a crash does not leave an earlier run's output

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._collection_errors.append(report.longreprtext)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        bound_cases = {i.nodeid: i.bound_case for i in session.items if isinstance(i, CaseTest)}
        run = run_of(self._config)

        def record_plan() -> None:
            known, cases = cucumber_messages.plan(bound_cases)
            run.journal(_PLAN).append({"known": known, "cases": cases})

        run.once(_PLAN, record_plan)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._is_writing:
            attempts = self._reports[report.nodeid]
            if report.when == "setup" or not attempts:
                attempts.append([])
            attempts[-1].append(report)

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        if not self._is_writing:
            return (yield)
        # Read the run's files now, because they are deleted before the exit status is final.
        run = run_of(self._config)
        plan = (run.journal(_PLAN).read() or [{"known": [], "cases": {}}])[0]
        steps = defaultdict(list)
        for entry in run.journal(STEP_JOURNAL).read():
            steps[entry["test"], entry["attempt"]].append(Result(**entry["result"]))
        redact = known_secrets(self._config).hide
        yield
        reasons = [text for text, is_failure in summary_lines(self._config) if is_failure]
        status = "PASSED" if session.exitstatus == pytest.ExitCode.OK else "FAILED"
        message = "\n".join([*self._collection_errors, *reasons])
        overall = Result(status, self._began, time.time_ns(), message or None)
        attempts = [each for test in plan["cases"] for each in self._attempts(test, steps)]
        stream = cucumber_messages.stream(plan["known"], plan["cases"], attempts, overall)
        lines = (json.dumps(cucumber_messages.redacted(each, redact)) + "\n" for each in stream)
        try:
            write_file(self._file, "".join(lines))
        except SetupError as error:
            typed = as_typed(self._config, "--trivet-messages")
            pytest.exit(f"{typed}: {error}", pytest.ExitCode.USAGE_ERROR)

    def _attempts(
        self, test: str, steps: dict[tuple[str, int], list[Result]]
    ) -> Iterator[CaseAttempt]:
        attempts = self._reports[test]
        for number, reports in enumerate(attempts):
            attempt = _attempt(test, number, reports, steps[test, number])
            yield replace(attempt, is_retried=number < len(attempts) - 1)


def _attempt(
    test: str, number: int, reports: list[pytest.TestReport], steps: list[Result]
) -> CaseAttempt:
    now = steps[0].began if steps else time.time_ns()
    before = Result("PASSED", now, now)  # used if a worker crashed before reporting the set-up
    if reports[0].when == "setup":
        before = _result(reports[0])
    later = [report for report in reports if report.when != "setup"]
    # Not `report.failed`, because pytest counts a rerun as neither passed nor failed.
    failures = [report for report in later if not report.passed]
    if failures and steps and steps[-1].status != "PASSED":
        steps = [*steps[:-1], replace(steps[-1], message=failures.pop(0).longreprtext)]
    after = _result(later[-1]) if later else None
    if after:
        message = "\n".join(report.longreprtext for report in failures)
        status = "FAILED" if failures else "SKIPPED" if reports[0].skipped else "PASSED"
        after = replace(after, status=status, message=message or None)
    return CaseAttempt(test, number, worker_that_ran(reports[0]), before, steps, after)


def _result(report: pytest.TestReport) -> Result:
    began, ended = (int(when * 1e9) or time.time_ns() for when in (report.start, report.stop))
    text = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longreprtext
    return Result(_STATUS.get(report.outcome, "FAILED"), began, ended, text or None)
