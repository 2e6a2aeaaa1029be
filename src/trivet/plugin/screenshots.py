"""Gives each suite test its baselines, and reports those that a full run did not use."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from playwright.sync_api import Request

from trivet.browser.recorder import Endpoint
from trivet.checks.baselines import Baseline, builds_in, file_name, folder_for
from trivet.checks.screenshots import BASELINE_STORE
from trivet.config.application import AppSuite
from trivet.config.fixed import FixedSuite, ScreenshotSettings
from trivet.config.project import Suite
from trivet.findings import Code, Finding
from trivet.plugin.completeness import CompletenessPlugin
from trivet.plugin.matrix import variant_of
from trivet.plugin.state import RunningTest, State, without_browser
from trivet.support.text import printable


class ScreenshotsPlugin:
    def __init__(self, state: State, completeness: CompletenessPlugin) -> None:
        self._state, self._completeness = state, completeness
        self._unused: list[Path] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        suite = self._state.suite_of(item)
        BASELINE_STORE.set(_BaselineStore(self._state, item, suite) if suite else None)

    def pytest_trivet_report(self, test: RunningTest, report: pytest.TestReport) -> None:
        # A test that stopped early may not have reached its screenshots.
        if test.suite and not report.passed and _folder(test.suite).is_dir():
            test.send("baseline", str(module_in_suite(test.item, test.suite)))

    def pytest_sessionfinish(self) -> None:
        state = self._state
        for suite in state.project.suites.values():
            if state.shard and state.owns_a_run:
                files = (Path(os.path.relpath(one, suite.root)) for one in self._unused_in(suite))
                state.shard.unused_baselines[suite.name] = [file.as_posix() for file in files]
            elif self._completeness.ran_whole_suite(suite):
                self._unused += self._unused_in(suite)

    def _unused_in(self, suite: Suite) -> list[Path]:
        results = self._state.results_in(suite)
        used = {Path(key) for result in results for key in result.received["baseline"]}
        builds = [_folder(suite) / build for build in builds_in(_folder(suite))]
        return [
            file
            for build in builds
            for file in sorted(build.rglob("*.png"))
            if used.isdisjoint([file.relative_to(build), file.parent.relative_to(build)])
        ]

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if not self._unused:
            return
        terminalreporter.section("unused screenshot baselines", yellow=True)
        start = self._state.config.invocation_params.dir
        for file in self._unused:
            terminalreporter.line(printable(os.path.relpath(file, start)))
        terminalreporter.line("No test used these baselines. Delete them, or restore the tests.")


def _settings(suite: Suite) -> ScreenshotSettings:
    return suite.screenshots if isinstance(suite, FixedSuite) else ScreenshotSettings()


def _folder(suite: Suite) -> Path:
    return suite.folder / _settings(suite).folder


def module_in_suite(item: pytest.Item | pytest.Collector, suite: Suite) -> Path:
    path = item.path if item.path.is_relative_to(suite.folder) else item.path.resolve()
    return path.relative_to(suite.folder).with_suffix("")


class _BaselineStore:
    def __init__(self, state: State, item: pytest.Item, suite: Suite) -> None:
        self._state, self._item, self._suite, self._config = state, item, suite, item.config
        self._unnamed = 0

    def check(
        self, name: str | None, build: str, capture: Callable[..., bytes], tolerance: float | None
    ) -> Finding | None:
        __tracebackhide__ = True
        settings = _settings(self._suite)
        device = self._config.getoption("device", None)
        if device:
            build += "-" + re.sub(r"\W+", "-", device).strip("-").lower()
        build = folder_for(build, builds_in(_folder(self._suite)))
        key = module_in_suite(self._item, self._suite) / file_name(self._full_name(name))
        failures = self._suite.root / settings.failures / self._suite.name
        baseline = Baseline(_folder(self._suite), build, key, failures, settings, self._attach)
        self._state.send("baseline", str(key))
        if tolerance is None:
            tolerance = settings.tolerance
        if self._config.getoption("trivet_update_screenshots"):
            actual = capture(wait_for=self._should_finish, on_unfinished=self._report_unfinished)
            return self._update(baseline, actual, tolerance)
        if settings.leave_out_new_builds and baseline.other_builds():
            self._state.add_notice(f"Screenshot comparisons skipped, as {build} has no baselines")
            return None
        actual = capture(
            retry_while=lambda image: baseline.differs(image, tolerance),
            on_unfinished=self._report_unfinished,
        )
        return baseline.check(actual, tolerance)

    def _should_finish(self, request: Request) -> bool:
        if not isinstance(self._suite, AppSuite):
            return True
        path = Endpoint.of(request).path
        return not any(fnmatchcase(path, glob) for glob in self._suite.long_polls)

    def _report_unfinished(self, request: Request) -> None:
        method, path = Endpoint.of(request)
        text = (
            f"{method} {path} was still loading when a screenshot's time-out ended, so the image "
            "may show an unfinished page. Tests"
        )
        self._state.add_notice(text, about=self._item.nodeid)

    def _update(self, baseline: Baseline, actual: bytes, tolerance: float) -> Finding | None:
        def write() -> str:
            if baseline.update(actual, tolerance):
                self._state.add_notice("Screenshot baselines written")
            return self._item.nodeid

        # Tests may share a baseline, but a second one must not overwrite what the first wrote.
        key = hashlib.sha256(str(baseline.file).casefold().encode()).hexdigest()
        writer = self._state.run.once(f"Baseline {key}", write)
        if not baseline.check(actual, tolerance):
            return None
        message = f"{writer} has already written a different image as {baseline.key}."
        return Finding(code=Code.SCREENSHOT_NAME_TAKEN, message=message)

    def _full_name(self, name: str | None) -> str:
        if name:
            variant = variant_of(self._item)
            parts = [name.removesuffix(".png"), variant.id if variant else ""]
        else:
            self._unnamed += 1
            test, _, case = self._item.nodeid.partition("::")[2].partition("[")
            parts = [test.replace("::", "-"), without_browser(self._item, case.removesuffix("]"))]
            if self._unnamed > 1:
                parts.append(str(self._unnamed))
        return "-".join(filter(None, parts))

    def _attach(self, kind: str, file: Path) -> None:
        self._item.user_properties.append((f"trivet_screenshot_{kind}", str(file)))
