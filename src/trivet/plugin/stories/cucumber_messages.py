"""`--messages FILE`: writes one stream of Cucumber Messages for the whole run."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import pytest

from trivet.errors import SetupError
from trivet.plugin.compat import worker_that_ran
from trivet.plugin.secrets import SecretsPlugin
from trivet.plugin.short_flags import as_typed
from trivet.plugin.state import State, Wrapper
from trivet.plugin.stories.case_item import STEP_JOURNAL, CaseTest
from trivet.stories import cucumber_messages
from trivet.stories.cucumber_messages import CaseAttempt, Result
from trivet.support.files import FileKind, is_stream, write_file

_MESSAGES = FileKind("a file of Cucumber Messages", rb'\{"meta":\s*\{[^\n]*"protocolVersion"')
_PLAN = "story-plan"
_STATUS = {"passed": "PASSED", "skipped": "SKIPPED"}


class MessagesPlugin:
    """A worker records the plan, and the process that owns the run writes the file at the end."""

    def __init__(self, state: State, secrets: SecretsPlugin) -> None:
        self._state, self._secrets, config = state, secrets, state.config
        self._began = time.time_ns()
        self._file = config.invocation_params.dir / config.getoption("trivet_messages")
        self._collection_errors: list[str] = []
        if not state.is_worker and not is_stream(self._file):
            try:
                # A crash must not leave an earlier run's output.
                write_file(self._file, "", _MESSAGES)
            except SetupError as error:
                raise pytest.UsageError(self._describe(error)) from None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._collection_errors.append(report.longreprtext)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        bound_cases = {i.nodeid: i.bound_case for i in session.items if isinstance(i, CaseTest)}
        run = self._state.run

        def record_plan() -> None:
            known, cases = cucumber_messages.plan(bound_cases)
            run.journal(_PLAN).append({"known": known, "cases": cases})

        run.once(_PLAN, record_plan)

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Wrapper:
        if self._state.is_worker:
            return (yield)
        # Read the run's files now, because they are deleted before the exit status is final.
        plan = (self._state.run.journal(_PLAN).read() or [{"known": [], "cases": {}}])[0]
        steps = defaultdict(list)
        for entry in self._state.run.journal(STEP_JOURNAL).read():
            steps[entry["test"], entry["attempt"]].append(Result(**entry["result"]))
        yield
        status = "PASSED" if session.exitstatus == pytest.ExitCode.OK else "FAILED"
        reasons = [f"FAILED {reason}" for reason in self._state.failures]
        message = "\n".join([*self._collection_errors, *reasons])
        overall = Result(status, self._began, time.time_ns(), message or None)
        attempts = [each for test in plan["cases"] for each in self._attempts(test, steps)]
        stream = cucumber_messages.stream(plan["known"], plan["cases"], attempts, overall)
        redact = self._secrets.known().hide
        lines = (json.dumps(cucumber_messages.redacted(each, redact)) + "\n" for each in stream)
        try:
            write_file(self._file, "".join(lines), _MESSAGES)
        except SetupError as error:
            pytest.exit(self._describe(error), pytest.ExitCode.USAGE_ERROR)

    def _describe(self, error: SetupError) -> str:
        return f"{as_typed(self._state.config, '--trivet-messages')}: {error}"

    def _attempts(
        self, test: str, steps: dict[tuple[str, int], list[Result]]
    ) -> Iterator[CaseAttempt]:
        attempts = self._state.results[test].attempts()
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
    after = None
    if later:
        status = "SKIPPED" if reports[0].skipped else "PASSED"
        if failures:
            status = "FAILED"
        message = "\n".join(report.longreprtext for report in failures)
        after = replace(_result(later[-1]), status=status, message=message or None)
    return CaseAttempt(test, number, worker_that_ran(reports[0]), before, steps, after)


def _result(report: pytest.TestReport) -> Result:
    began, ended = (int(when * 1e9) or time.time_ns() for when in (report.start, report.stop))
    text = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longreprtext
    return Result(_STATUS.get(report.outcome, "FAILED"), began, ended, text or None)
