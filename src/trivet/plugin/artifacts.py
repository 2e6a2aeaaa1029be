"""Applies `--tracing` and `--screenshot` to every context, and removes secrets from every trace.

pytest-playwright applies those flags only to the contexts that its `new_context` fixture made.
"""

import shutil
from collections.abc import Callable, Iterable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import BrowserContext

from trivet.browser import patch
from trivet.browser.artifacts import Artifacts
from trivet.browser.watched_context import WatchedContext
from trivet.plugin import compat
from trivet.plugin.secrets import SecretsPlugin
from trivet.plugin.state import RunningTest, State, Wrapper
from trivet.redaction.traces import clean_trace


class ArtifactsPlugin:
    def __init__(self, state: State, secrets: SecretsPlugin) -> None:
        self._state, self._secrets, self._config = state, secrets, state.config
        self._modes = {
            "trace": self._config.getoption("--tracing", "off"),
            "screenshot": self._config.getoption("--screenshot", "off"),
        }
        self._is_wanted = set(self._modes.values()) != {"off"}
        self._is_in_pytest_playwright = False
        self._recorded: dict[WatchedContext, Artifacts] = {}
        self._traces: list[Path] = []
        """Those that have been saved, by anyone, and not yet redacted."""
        self._folder: Path | None = None
        """The running test's folder under `--output`, once something has asked for it."""

    def pytest_sessionstart(self) -> None:
        # These runs set up fixtures, and one of pytest-playwright's empties the output folder.
        if self._config.getoption("setuponly", False):
            self._config.option.output = str(self._state.run.file("output"))

    @pytest.hookimpl(trylast=True)
    def pytest_trivet_context_created(self, item: pytest.Item, watched: WatchedContext) -> None:
        context = watched.context
        patch.before_trace_is_saved(context, lambda to: self._traces.append(Path(to).absolute()))
        if not self._is_wanted or self._is_in_pytest_playwright:
            return
        watched.artifacts = self._recorded[watched] = Artifacts(
            context,
            self._state.run.file("artifacts").parent,
            screenshots=self._modes["screenshot"] != "off",
            full_page=self._config.getoption("--full-page-screenshot"),
        )
        if self._modes["trace"] != "off":
            watched.artifacts.start_tracing(item.nodeid)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[object], request: Any) -> Wrapper:
        value = yield
        name = fixturedef.argname
        if name == "output_path" and self._state.suite_of(request.node):
            self._folder = Path(str(value))
        elif name == "new_context" and self._is_wanted and _is_pytest_playwrights(fixturedef):
            value = partial(self._open_recorded_context, value)
            compat.replace_value(fixturedef, value)
        return value

    def _open_recorded_context(
        self, new_context: Callable[..., BrowserContext], **options: Any
    ) -> BrowserContext:
        """Open a context that pytest-playwright records itself."""
        self._is_in_pytest_playwright = True
        try:
            return new_context(**options)
        finally:
            self._is_in_pytest_playwright = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if self._state.suite_of(item):
            for artifacts in self._recorded.values():
                artifacts.begin_test(item.nodeid)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Wrapper:
        # Capture now, because a fixture may close the whole browser, and the trace with it.
        try:
            if self._recorded and self._state.suite_of(item):
                if isinstance(item, pytest.Function) and compat.fixture_values(item):
                    self._folder = Path(compat.request_of(item).getfixturevalue("output_path"))
                for watched, artifacts in self._recorded.items():
                    if not watched.is_closed:
                        artifacts.capture()
        finally:
            yield

    def pytest_trivet_report(self, test: RunningTest, report: pytest.TestReport) -> None:
        if report.when != "teardown" or not test.suite:
            return
        # Before version 0.10, pytest-playwright does not name its traces in the report.
        if self._folder and "playwright_trace" not in dict(report.user_properties):
            traces = sorted(self._folder.glob("trace*.zip"))
            report.user_properties += [("playwright_trace", str(trace)) for trace in traces]
        for watched, artifacts in list(self._recorded.items()):
            self._keep_or_delete(artifacts, test, report)
            if watched.is_closed:
                del self._recorded[watched]
        start = self._config.invocation_params.dir
        named = [entry for entry in report.user_properties if entry[0] == "playwright_trace"]
        kept = {start / str(path): (name, path) for name, path in named}
        for path, reason in self._redact(kept).items():
            self._state.add_notice(f"A trace of {report.nodeid} was not kept, because {reason}")
            if path in kept:
                report.user_properties.remove(kept[path])

    def _keep_or_delete(
        self, artifacts: Artifacts, test: RunningTest, report: pytest.TestReport
    ) -> None:
        if artifacts.is_in_a_test and test.has_failed:
            text = "Failed tests with no trace or screenshot of a context whose browser had closed"
            self._state.add_notice(text, about=report.nodeid)
        start = self._config.invocation_params.dir
        for kind, file in artifacts.end_test():
            if self._folder and (test.has_failed or self._modes[kind] == "on"):
                kept = _keep(file, self._folder, kind, test.has_failed)
                shown = kept.relative_to(start) if kept.is_relative_to(start) else kept
                report.user_properties.append((f"playwright_{kind}", str(shown)))
            else:
                file.unlink(missing_ok=True)

    def pytest_unconfigure(self) -> None:
        # After Ctrl-C there is no report, and the trace is written as the fixtures are torn down.
        self._redact(())

    def _redact(self, named: Iterable[Path]) -> dict[Path, str]:
        """Redact the traces. Return the reason for each one that had to be deleted instead."""
        traces = [*named, *self._traces]
        if self._folder:
            traces += self._folder.glob("trace*.zip")
        self._traces, self._folder = [], None
        reasons = {}
        for path in filter(Path.is_file, dict.fromkeys(traces)):
            reason = clean_trace(path, self._secrets.known().values)
            if reason:
                reasons[path] = reason
        return reasons


def _is_pytest_playwrights(fixture: pytest.FixtureDef[object]) -> bool:
    return fixture.func.__module__.partition(".")[0] == "pytest_playwright"


def _keep(file: Path, folder: Path, kind: str, failed: bool) -> Path:
    """Move a file to the first of pytest-playwright's names that is free."""

    def name(number: int) -> str:
        if kind == "screenshot":
            return f"test-{'failed' if failed else 'finished'}-{number}.png"
        return f"trace-{number}.zip" if any(folder.glob("trace*.zip")) else "trace.zip"

    folder.mkdir(parents=True, exist_ok=True)
    paths = (folder / name(number) for number in count(1))
    free = next(path for path in paths if not path.exists())
    return Path(shutil.move(file, free))
