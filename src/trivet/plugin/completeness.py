"""Fails a run that proved less than it says: tests that are missing, skipped or retried."""

from collections import Counter
from pathlib import Path
from typing import Any

import pytest

from trivet.config.project import Suite
from trivet.findings import Code, Finding
from trivet.findings.known import WITHOUT_KNOWN
from trivet.plugin import compat
from trivet.plugin.state import State, Wrapper
from trivet.plugin.stories.case_item import NO_SKIPS, CaseTest
from trivet.stories.find_files import is_feature

_Report = pytest.TestReport | pytest.CollectReport
FAILED_WITH = pytest.StashKey[list[Finding]]()
"""The findings that fail a test although its body passed, and that are about no page."""


class CompletenessPlugin:
    def __init__(self, state: State) -> None:
        self._state, self._config = state, state.config
        self._collected: dict[str, list[pytest.Item]] = {}
        self._uncollected: set[Path] = set()
        self._crashes: list[str] = []
        self._first_failures: dict[pytest.Item, str] = {}
        self._is_retry = False

    def ran_whole_suite(self, suite: Suite) -> bool:
        """Whether every test of the suite passed, failed or was skipped in this run.

        Only then does it mean anything that no test used a baseline or made a finding. Ask in
        `pytest_sessionfinish`. The answer is False in an xdist worker, and in a shard.
        """
        plan = self._plan()
        if not plan or self._state.shard or suite.name not in plan["whole"]:
            return False
        return bool(0 < plan["selected"].get(suite.name, 0) <= self._finished(suite))

    def paths_left_out(self, session: pytest.Session, suite: Suite) -> set[Path]:
        """Return the suite's files and folders that have tests which this run will not include.

        A plugin may drop tests without calling `pytest_deselected`, so this compares what was
        collected with what remains. Ask after collection, in the process that collected.
        """
        config = self._config
        arguments = ((config.invocation_params.dir / arg).resolve() for arg in config.args)
        is_named = any(map(suite.folder.is_relative_to, arguments))
        # --last-failed drops tests before they count as collected.
        if not is_named or suite.name not in self._collected or config.getoption("lf", False):
            return {suite.folder}
        remaining = self._state.tests_of_every_shard(session)
        dropped = set(self._collected[suite.name]).difference(remaining)
        holder = self._state.project.suite_holding
        uncollected = {path for path in self._uncollected if holder(path) is suite}
        return uncollected | {item.path for item in dropped}

    @pytest.hookimpl(wrapper=True)
    def pytest_ignore_collect(self, collection_path: Path) -> Wrapper:
        is_ignored = yield
        is_in_suite = is_ignored and self._state.project.suite_holding(collection_path)
        if is_in_suite and _holds_tests(collection_path, self._config):
            self._uncollected.add(collection_path)
        return is_ignored

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        suite = self._state.suite_at(collector)
        if suite:
            self._collected.setdefault(suite.name, [])

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Wrapper:
        report = yield
        if not report.passed:
            self._uncollected.add(collector.path)
        suite = self._state.suite_of(collector) if report.skipped else None
        if suite and not self._config.getoption("collectonly"):
            if suite.allow_skips:
                self._state.add_notice(_allowed(suite), about=collector.nodeid)
            else:
                self._state.fail_run(f"{collector.nodeid}: {_refusal(suite, report)}")
        return report

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        suite = self._state.suite_of(item)
        if suite:
            self._collected.setdefault(suite.name, []).append(item)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        state = self._state
        if not self._collected or state.is_dry_run:
            return
        suite_by_test = {item.nodeid: state.suite_of(item) for item in session.items}
        suites = state.project.suites.values()
        plan = {
            "collected": {name: len(items) for name, items in self._collected.items()},
            "selected": Counter(suite.name for suite in suite_by_test.values() if suite),
            "is_all_deselected": not state.suites_of(state.tests_of_every_shard(session)),
            "whole": [suite.name for suite in suites if not self.paths_left_out(session, suite)],
        }
        state.run.journal("selection").append(plan)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        # A retry in a new worker, after a crash, is known only by pytest-rerunfailures' count.
        self._is_retry = item in self._first_failures or compat.is_rerun(item)
        item.stash[FAILED_WITH] = []

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Wrapper:
        """Judge the report once every other plugin has had its chance to make it a skip."""
        report = yield
        suite = self._state.suite_of(item)
        if not suite:
            return report
        if report.skipped:
            self._judge_skip(item, suite, report)
        if report.failed:
            self._first_failures.setdefault(item, report.longreprtext)
        elif report.passed and report.when == "call" and self._is_retry:
            self._judge_retry(item, report)
        return report

    def _judge_retry(self, item: pytest.Item, report: pytest.TestReport) -> None:
        first = self._first_failures.get(item, "Its worker crashed.")
        message = f"It passed only after a retry.\nThe first attempt:\n\n{first}"
        flaky = Finding(code=Code.FLAKY_TEST, message=message, subject=item.name.partition("[")[0])
        item.stash[FAILED_WITH] = WITHOUT_KNOWN.get()([flaky])
        for finding in item.stash[FAILED_WITH]:
            report.longrepr = str(finding)
            vars(report)["trivet_passed_on_retry"] = True

    def _judge_skip(self, item: pytest.Item, suite: Suite, report: pytest.TestReport) -> None:
        if item in self._state.declared_skips:
            for notice in self._state.declared_skips[item]:
                self._state.add_notice(notice, about=item.nodeid)
        elif isinstance(item, CaseTest):
            reason = f"{item.failure_location()}\n{_how_skipped(report)} {NO_SKIPS}"
            compat.turn_into_failure(report, reason)
        elif suite.allow_skips:
            self._state.add_notice(_allowed(suite), about=item.nodeid)
        else:
            compat.turn_into_failure(report, _refusal(suite, report))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Wrapper:
        # Failing it any earlier would make the retrying plugin run the test again.
        if vars(report).pop("trivet_passed_on_retry", False):
            report.outcome = "failed"
        return (yield)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: object, error: object) -> None:
        if error and error != "keyboard-interrupt":
            self._crashes.append(f"Worker {compat.worker_input(node)['workerid']} crashed: {error}")

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        plan = self._plan()
        if not plan:
            return
        if plan["selected"]:
            for crash in self._crashes:
                self._state.fail_run(crash)
        if session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            for name in plan["collected"]:
                reason = self._why_incomplete(self._state.project.suites[name], plan)
                if reason:
                    self._state.fail_run(reason)

    def _plan(self) -> dict[str, Any] | None:
        """Return what was collected and selected. Under xdist, only a worker saw that."""
        if not self._state.owns_a_run:
            return None
        return next(iter(self._state.run.journal("selection").read()), None)

    def _finished(self, suite: Suite) -> int:
        return sum(result.is_finished for result in self._state.results_in(suite))

    def _why_incomplete(self, suite: Suite, plan: dict[str, Any]) -> str | None:
        chosen, finished = plan["selected"].get(suite.name, 0), self._finished(suite)
        if finished < chosen:
            return f"{chosen - finished} of {chosen} tests of '{suite.name}' never ran."
        none_ran = f"No test ran in suite '{suite.name}'"
        reports = (report for result in self._state.results_in(suite) for report in result.reports)
        has_run = any(one.failed or (one.when == "call" and not one.skipped) for one in reports)
        if chosen and not has_run and not self._state.shard:
            return f"{none_ran}: every one was skipped."
        if self._config.getoption("lf", False):
            return None  # --last-failed leaves whole files uncollected
        if not plan["collected"][suite.name]:
            return f"{none_ran}: pytest found none in {suite.tests}."
        if plan["is_all_deselected"] and self._is_named_on_command_line(suite):
            return f"{none_ran}: every one was deselected."
        return None

    def _is_named_on_command_line(self, suite: Suite) -> bool:
        if self._config.args_source != pytest.Config.ArgsSource.ARGS:
            return False
        holder = self._state.project.suite_holding
        return any(holder(path) is suite for path in self._state.named_paths())


def _holds_tests(path: Path, config: pytest.Config) -> bool:
    if path.is_dir() and any(map(path.match, config.getini("norecursedirs"))):
        return False
    files = path.rglob("*") if path.is_dir() else [path]
    patterns = config.getini("python_files")
    return any(is_feature(file) or any(map(file.match, patterns)) for file in files)


def _allowed(suite: Suite) -> str:
    return f"Skips that suite '{suite.name}' allowed (allow_skips = true)"


def _refusal(suite: Suite, report: _Report) -> str:
    return f"{_how_skipped(report)} Make it pass, or add allow_skips = true to {suite.heading}."


def _how_skipped(report: _Report) -> str:
    if isinstance(report.longrepr, tuple):
        how = f"skipped ({report.longrepr[2].removeprefix('Skipped: ')})"
    else:
        how = f"marked as an expected failure ({compat.xfail_reason(report) or 'no reason given'})"
    return f"It was {how}, which counts as a failure in a suite."
