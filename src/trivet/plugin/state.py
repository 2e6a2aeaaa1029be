"""What the plugin's classes share: the project, the run, the running test and the results."""

from __future__ import annotations

import os
import re
import signal
import threading
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from trivet.config.project import Project, Suite
from trivet.plugin import compat, is_dry_run
from trivet.redaction.credentials import add_secrets
from trivet.run.run import Run

if TYPE_CHECKING:
    from trivet.browser.watched_context import WatchedContext
    from trivet.report.shard_file import ShardReport

Wrapper = Generator[None, Any, Any]
"""What a hook wrapper returns."""
Sent = dict[str, list[Any]]
"""JSON data about a test, by name. It travels on the test's reports, and so crosses xdist."""
RECORD_INPUT = "trivet_record"


class Hooks:
    """The hooks through which the plugin's classes extend one another. They are not public."""

    @pytest.hookspec
    def pytest_trivet_context_args(self, item: pytest.Item, args: dict[str, Any]) -> None:
        """Change the arguments of a browser context that a suite's test is about to open."""

    @pytest.hookspec
    def pytest_trivet_context_created(self, item: pytest.Item, watched: WatchedContext) -> None:
        """Prepare a context before the test gets it."""

    @pytest.hookspec
    def pytest_trivet_report(
        self, test: RunningTest, report: pytest.TestReport, call: pytest.CallInfo[None]
    ) -> None:
        """Add to the report of a phase or a subtest, in the process that runs the test."""


def body_passed(reports: list[pytest.TestReport]) -> bool:
    """A test's own call is reported after those of its subtests."""
    calls = [report for report in reports if report.when == "call"]
    return bool(calls) and calls[-1].passed


@dataclass
class RunningTest:
    """The test that this process is running, whether or not it is in a suite."""

    item: pytest.Item
    suite: Suite | None
    reports: list[pytest.TestReport] = field(default_factory=list)
    """Those of this attempt. Another plugin may still change a report's outcome."""
    unsent: Sent = field(default_factory=dict)

    def send(self, name: str, value: object) -> None:
        """Put a value on the test's next report, for `LoggedTest.received`."""
        self.unsent.setdefault(name, []).append(value)

    @property
    def has_failed(self) -> bool:
        return any(report.failed for report in self.reports)

    @property
    def has_passed(self) -> bool:
        """Whether the test's body ran and passed, and no subtest failed."""
        return body_passed(self.reports) and not self.has_failed


@dataclass
class LoggedTest:
    """What the process that owns the run has heard of one test."""

    suite: str = ""
    reports: list[pytest.TestReport] = field(default_factory=list)
    received: defaultdict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))

    @property
    def passed(self) -> bool:
        """Whether its body ran and passed, and nothing failed or had to be run again."""
        others = (one for one in self.reports if not one.passed)
        only_subtests_skipped = all(one.skipped and one.when == "call" for one in others)
        return body_passed(self.reports) and only_subtests_skipped

    @property
    def is_finished(self) -> bool:
        """Whether it got a verdict of its own, as it does not when its worker crashes."""
        own = (report for report in self.reports if report.when in ("setup", "call", "teardown"))
        return any(report.when == "call" or not report.passed for report in own)

    def attempts(self) -> list[list[pytest.TestReport]]:
        attempts: list[list[pytest.TestReport]] = []
        for report in self.reports:
            if report.when == "setup" or not attempts:
                attempts.append([])
            attempts[-1].append(report)
        return attempts


class State:
    def __init__(self, config: pytest.Config, project: Project) -> None:
        self.config, self.project = config, project
        self.is_worker = compat.is_worker(config)
        self.is_dry_run = is_dry_run(config.option)
        self.test: RunningTest | None = None
        self.results: defaultdict[str, LoggedTest] = defaultdict(LoggedTest)
        """By node id. It stays empty in an xdist worker."""
        self.declared_skips: defaultdict[pytest.Item, list[str]] = defaultdict(list)
        """The tests that the suite's own settings skip, with the notices that count them."""
        self.shard: ShardReport | None = None
        """In a shard, a check of the whole run adds its data here, and leaves the verdict."""
        self.in_other_shards: list[pytest.Item] = []
        self.notices: list[str] = []
        self.failures: list[str] = []
        """Like `notices`, the lines of the summary. They are known once the run has ended."""
        self._run: Run | None = None
        self.suite_holding = cache(project.suite_holding)

    def suite_of(self, node: pytest.Item | pytest.Collector) -> Suite | None:
        return self.suite_holding(node.path)

    def suite_at(self, collector: pytest.Collector) -> Suite | None:
        """Return the suite whose top folder is `collector`, if any."""
        parent = collector.parent
        is_nested = isinstance(parent, pytest.Directory) and self.suite_of(parent) is not None
        if is_nested or not isinstance(collector, pytest.Directory):
            return None
        return self.suite_of(collector)

    def suites_of(self, items: list[pytest.Item]) -> list[Suite]:
        return list({suite.name: suite for suite in map(self.suite_of, items) if suite}.values())

    def named_paths(self) -> list[Path]:
        """Return the files and folders in pytest's arguments."""
        start = self.config.invocation_params.dir
        return [start / argument.partition("::")[0] for argument in self.config.args]

    def tests_of_every_shard(self, session: pytest.Session) -> list[pytest.Item]:
        return [*session.items, *self.in_other_shards]

    def results_in(self, suite: Suite) -> Iterator[LoggedTest]:
        return (result for result in self.results.values() if result.suite == suite.name)

    def send(self, name: str, value: object) -> None:
        assert self.test
        self.test.send(name, value)

    @property
    def wants_pictures(self) -> bool:
        """Whether an HTML report may be made of this run, now or from its shards."""
        return bool(self.config.getoption("trivet_html")) or self.shard is not None

    @property
    def is_reported(self) -> bool:
        """Whether anything but pytest's own reporters will describe the run."""
        is_wanted = self.wants_pictures or bool(os.environ.get("GITHUB_STEP_SUMMARY"))
        return is_wanted and not self.is_dry_run

    @property
    def has_run(self) -> bool:
        return self._run is not None

    @property
    def owns_a_run(self) -> bool:
        """Whether a run has begun, and this process is the one that reports on it and ends it."""
        return self.has_run and not self.is_worker

    @property
    def run(self) -> Run:
        """The run begins on first use, so that it does not slow tests outside the suites."""
        if self._run:
            return self._run
        if self.is_worker:
            self._run = Run.join(Path(compat.worker_input(self.config)[RECORD_INPUT]))
        else:
            self._run = Run.begin(self.project.root)
            _end_with_pytest(self.config, self._run)
            add_secrets(self._run, *self.project.secret_values())
        return self._run

    def add_notice(self, text: str, about: str | None = None) -> None:
        """Show `text` in the terminal summary, with a count. Each `about` is counted only once."""
        self.run.journal("notices").append({"text": text, "about": about})

    def fail_run(self, reason: str, *, is_of_whole_run: bool = False) -> None:
        """Fail the run whatever its tests did. Call it no later than `pytest_sessionfinish`.

        A shard leaves a reason `is_of_whole_run` to `trivet report`, which gives it once.
        """
        self.run.journal("failures").append({"text": reason, "whole": is_of_whole_run})


def offer_fixture(
    collector: pytest.Collector, func: Callable[..., object], scope: str = "function"
) -> None:
    """Give the tests below `collector` a fixture, unless the project has its own of that name."""
    if not compat.has_fixture(func.__name__, collector):
        compat.register_fixture(name=func.__name__, func=func, node=collector, scope=scope)


def is_declared_by_project(config: pytest.Config, marker: str) -> bool:
    """Whether anything but Trivet has registered this marker.

    A project may also list Trivet's marker, so callers give way only where theirs cannot apply.
    """
    names = [re.split(r"[:(]", line)[0].strip() for line in config.getini("markers")]
    return names.count(marker) > 1


def without_browser(item: pytest.Item, parameters: str) -> str:
    """Remove the browser's name from the part of a test's id that is in brackets."""
    browser = compat.parameters_of(item).get("browser_name")
    if not browser:
        return parameters
    return re.sub(rf"^{browser}(-|$)|-{browser}(?=-|$)", "", parameters, count=1)


def _end_with_pytest(config: pytest.Config, run: Run) -> None:
    def on_sigterm(number: int, _frame: object) -> None:
        # Clean up now, so that nothing is left by the time that pytest has exited.
        run.end()
        signal.signal(number, signal.SIG_DFL)
        os.kill(os.getpid(), number)

    undo = ExitStack()
    config.add_cleanup(undo.close)
    undo.callback(run.end)
    is_main = threading.current_thread() is threading.main_thread()
    if is_main and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        undo.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, on_sigterm))
