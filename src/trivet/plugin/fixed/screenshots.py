"""Gives each suite test its baselines, and reports those that a full run did not use."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from playwright.sync_api import BrowserContext, Request

from trivet.browser.pending_requests import Endpoint, watch_requests
from trivet.checks.baselines import Baseline, builds_in, file_name, folder_for
from trivet.checks.screenshots import BASELINE_STORE
from trivet.config.application import AppSuite
from trivet.config.fixed import FixedSuite, ScreenshotSettings
from trivet.config.project import Suite
from trivet.findings import Code, Finding
from trivet.plugin.compat import fixture_values
from trivet.plugin.core.completeness import ran_whole_suite
from trivet.plugin.core.shard_state import SHARD
from trivet.plugin.core.summary import add_notice
from trivet.plugin.fixed.matrix import variant_of
from trivet.plugin.state import ReportHook, owns_a_run, project_of, run_of, suite_of
from trivet.support.text import printable

_JOURNAL = "screenshots"
_UNUSED = pytest.StashKey[list[Path]]()


def _settings(suite: Suite) -> ScreenshotSettings:
    return suite.screenshots if isinstance(suite, FixedSuite) else ScreenshotSettings()


def _folder(suite: Suite) -> Path:
    return suite.folder / _settings(suite).folder


def _module(item: pytest.Item, suite: Suite) -> Path:
    path = item.path if item.path.is_relative_to(suite.folder) else item.path.resolve()
    return path.relative_to(suite.folder).with_suffix("")


class _BaselineStore:
    def __init__(self, item: pytest.Item, suite: Suite) -> None:
        self._item, self._suite, self._config = item, suite, item.config
        self._unnamed = 0

    def check(
        self, name: str | None, build: str, capture: Callable[..., bytes], tolerance: float | None
    ) -> Finding | None:
        __tracebackhide__ = True
        settings = _settings(self._suite)
        if device := self._config.getoption("device", None):
            build += "-" + re.sub(r"\W+", "-", device).strip("-").lower()
        build = folder_for(build, builds_in(_folder(self._suite)))
        key = _module(self._item, self._suite) / file_name(self._full_name(name))
        failures = self._suite.root / settings.failures / self._suite.name
        baseline = Baseline(_folder(self._suite), build, key, failures, settings, self._attach)
        _count_as_used(self._config, self._suite, key)
        tolerance = settings.tolerance if tolerance is None else tolerance
        if self._config.getoption("trivet_update_screenshots"):
            actual = capture(wait_for=self._should_finish, on_unfinished=self._report_unfinished)
            return self._update(baseline, actual, tolerance)
        if settings.leave_out_new_builds and baseline.other_builds():
            add_notice(self._config, f"Screenshot comparisons skipped, as {build} has no baselines")
            return None
        actual = capture(
            retry_while=lambda image: baseline.differs(image, tolerance),
            on_unfinished=self._report_unfinished,
        )
        return baseline.check(actual, tolerance)

    def _should_finish(self, request: Request) -> bool:
        long_polls = self._suite.long_polls if isinstance(self._suite, AppSuite) else ()
        return not any(fnmatchcase(Endpoint.of(request).path, glob) for glob in long_polls)

    def _report_unfinished(self, request: Request) -> None:
        method, path = Endpoint.of(request)
        text = (
            f"{method} {path} was still loading when a screenshot's time-out ended, so the image "
            "may show an unfinished page. Tests"
        )
        add_notice(self._config, text, about=self._item.nodeid)

    def _update(self, baseline: Baseline, actual: bytes, tolerance: float) -> Finding | None:
        def write() -> str:
            if baseline.update(actual, tolerance):
                add_notice(self._config, "Screenshot baselines written")
            return self._item.nodeid

        # Tests may share a baseline, but a second one must not overwrite what the first wrote.
        key = hashlib.sha256(str(baseline.file).casefold().encode()).hexdigest()
        writer = run_of(self._config).once(f"Baseline {key}", write)
        if not baseline.check(actual, tolerance):
            return None
        message = f"{writer} has already written a different image as {baseline.key}."
        return Finding(code=Code.SCREENSHOT_NAME_TAKEN, message=message)

    def _full_name(self, name: str | None) -> str:
        if name:
            variant = variant_of(self._item)
            return name.removesuffix(".png") + (f"-{variant.id}" if variant else "")
        self._unnamed += 1
        test, _, case = self._item.nodeid.partition("::")[2].partition("[")
        parts = [test.replace("::", "-"), case.removesuffix("]")]
        if browser := fixture_values(self._item).get("browser_name"):
            parts[1] = re.sub(rf"^{browser}(-|$)|-{browser}(?=-|$)", "", parts[1], count=1)
        return "-".join(filter(None, parts)) + (f"-{self._unnamed}" if self._unnamed > 1 else "")

    def _attach(self, kind: str, file: Path) -> None:
        self._item.user_properties.append((f"trivet_screenshot_{kind}", str(file)))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    suite = suite_of(item)
    BASELINE_STORE.set(_BaselineStore(item, suite) if suite else None)


def pytest_trivet_context_created(context: BrowserContext) -> None:
    watch_requests(context)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> ReportHook:
    report = yield
    # A test that stopped early may not have reached its screenshots.
    if not report.passed and (suite := suite_of(item)) and _folder(suite).is_dir():
        _count_as_used(item.config, suite, _module(item, suite))
    return report


def _count_as_used(config: pytest.Config, suite: Suite, part: Path) -> None:
    run_of(config).journal(_JOURNAL).append({"suite": suite.name, "key": str(part)})


def pytest_sessionfinish(session: pytest.Session) -> None:
    config = session.config
    if owns_a_run(config) and (shard := config.stash.get(SHARD, None)):
        for name, suite in project_of(config).suites.items():
            unused = (Path(os.path.relpath(file, suite.root)) for file in _unused(config, suite))
            shard.unused_baselines[name] = [file.as_posix() for file in unused]
    suites = [each for each in project_of(config).suites.values() if ran_whole_suite(config, each)]
    config.stash[_UNUSED] = [file for suite in suites for file in _unused(config, suite)]


def _unused(config: pytest.Config, suite: Suite) -> list[Path]:
    entries = run_of(config).journal(_JOURNAL).read()
    used = {Path(entry["key"]) for entry in entries if entry["suite"] == suite.name}
    builds = [_folder(suite) / build for build in builds_in(_folder(suite))]
    return [
        file
        for build in builds
        for file in sorted(build.rglob("*.png"))
        if used.isdisjoint([file.relative_to(build), file.parent.relative_to(build)])
    ]


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    config = terminalreporter.config
    if unused := config.stash.get(_UNUSED, None):
        terminalreporter.section("unused screenshot baselines", yellow=True)
        for file in unused:
            terminalreporter.line(printable(os.path.relpath(file, config.invocation_params.dir)))
        terminalreporter.line("No test used these baselines. Delete them, or restore the tests.")
