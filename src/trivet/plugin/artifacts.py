"""Applies `--tracing` and `--screenshot` to every context, and keeps secrets out of its files.

pytest-playwright applies those flags only to the contexts that its `new_context` fixture made.
"""

import glob
import shutil
from collections.abc import Awaitable, Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from inspect import iscoroutinefunction
from itertools import count
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import BrowserContext, Page

from trivet.browser import patch
from trivet.browser.artifacts import Artifacts
from trivet.browser.watched_context import WatchedContext
from trivet.plugin import compat
from trivet.plugin.secrets import SecretsPlugin
from trivet.plugin.state import RunningTest, State, Wrapper
from trivet.plugin.step_aside import is_from_playwright_plugin, playwright_option
from trivet.redaction.masking import Secrets
from trivet.redaction.pictures import Screenshot, Videos
from trivet.redaction.traces import clean_trace

_FILES = {"trace": "trace*.zip", "screenshot": "test-f*.png", "video": "video*.webm"}
"""How pytest-playwright names each kind in a test's folder."""
_IS_IN_PYTEST_PLAYWRIGHT = ContextVar("is_in_pytest_playwright", default=False)


@dataclass
class _Log:
    """A trace or a HAR file that the project has asked for, and that is not yet redacted."""

    path: Path
    entry: str
    """Its id in the run's record, by which the clean-up deletes it if the run is killed."""
    written_by: WatchedContext | None
    """Playwright writes a HAR file only as its context closes."""

    @property
    def is_written(self) -> bool:
        return not self.written_by or self.written_by.is_closed


class ArtifactsPlugin:
    def __init__(self, state: State, secrets: SecretsPlugin) -> None:
        self._state, self._secrets, self._config = state, secrets, state.config
        self._modes = {
            "trace": playwright_option(self._config, "--tracing"),
            "screenshot": playwright_option(self._config, "--screenshot"),
        }
        self._is_wanted = set(self._modes.values()) != {"off"}
        self._recorded: dict[WatchedContext, Artifacts] = {}
        self._logs: list[_Log] = []
        self._videos: dict[WatchedContext, Videos] = {}
        self._screenshots: list[Screenshot] = []
        """Those of the running test."""
        self._folder: Path | None = None
        """The running test's folder under `--output`, once something has asked for it."""
        self._folder_entry: str | None = None

    def pytest_sessionstart(self) -> None:
        # These runs set up fixtures, and one of pytest-playwright's empties the output folder.
        if self._config.getoption("setuponly", False):
            self._config.option.output = str(self._state.run.file("output"))

    @pytest.hookimpl(trylast=True)
    def pytest_trivet_context_created(self, item: pytest.Item, watched: WatchedContext) -> None:
        context = watched.context
        patch.before_trace_is_saved(context, self._add_log)
        if _IS_IN_PYTEST_PLAYWRIGHT.get() and self._modes["screenshot"] != "off":
            self._watch_screenshots(context)
        if not self._is_wanted or _IS_IN_PYTEST_PLAYWRIGHT.get():
            return
        watched.artifacts = self._recorded[watched] = Artifacts(
            context,
            self._state.run.file("artifacts").parent,
            screenshots=self._modes["screenshot"] != "off",
            full_page=self._config.getoption("--full-page-screenshot"),
        )
        if self._modes["trace"] != "off":
            watched.artifacts.start_tracing(item.nodeid)

    # Before a fixed suite's clock, which would stop the script that watches a video's text.
    @pytest.hookimpl(tryfirst=True, specname="pytest_trivet_context_created")
    def pytest_trivet_context_created_recording(self, watched: WatchedContext) -> None:
        context, options = watched.context, patch.options_of(watched.context)
        patch.before_har_is_recorded(context, partial(self._add_log, written_by=watched))
        if options.get("record_video_dir"):
            runs_scripts = options.get("java_script_enabled") is not False
            videos = self._videos[watched] = Videos(context, runs_scripts=runs_scripts)
            patch.before_calls(context, "close", lambda **_: videos.before_closing())

    def _add_log(self, name: str | Path, written_by: WatchedContext | None = None) -> None:
        path, run = Path(name).absolute(), self._state.run
        if path.is_relative_to(run.workdir):  # it is searched if it is moved out of there
            return
        earlier = path.stat().st_mtime_ns if path.is_file() else None
        where = {"folder": str(path.parent), "patterns": [glob.escape(path.name)]}
        entry = run.record.add("unsearched", **where, earlier=earlier)
        self._logs.append(_Log(path, entry, written_by))

    def _use_folder(self, folder: Path) -> None:
        if folder == self._folder:
            return
        self._folder = folder
        if self._is_wanted or playwright_option(self._config, "--video") != "off":
            where = {"folder": str(folder), "patterns": list(_FILES.values())}
            self._folder_entry = self._state.run.record.add("unsearched", **where, earlier=None)

    def _watch_screenshots(self, context: BrowserContext) -> None:
        """pytest-playwright takes them just before closing, and does not say which is whose."""
        latest: dict[Page, bytes] = {}

        def watch(page: Page) -> None:
            patch.after_calls(page, "screenshot", lambda image: latest.update({page: image}))

        def read_pages(**_: object) -> None:
            while latest:
                self._screenshots.append(Screenshot(*latest.popitem()))

        context.on("page", watch)
        patch.before_calls(context, "close", read_pages)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[object], request: Any) -> Wrapper:
        value = yield
        name = fixturedef.argname
        if name == "output_path" and self._state.suite_of(request.node):
            self._use_folder(Path(str(value)))
        elif name == "new_context" and self._is_wanted and is_from_playwright_plugin(fixturedef):
            opener = _open_async_context if iscoroutinefunction(value) else _open_context
            value = partial(opener, value)
            compat.replace_value(fixturedef, value)
        return value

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
                    self._use_folder(Path(compat.request_of(item).getfixturevalue("output_path")))
                for watched, artifacts in self._recorded.items():
                    if not watched.is_closed:
                        artifacts.capture()
        finally:
            yield

    def pytest_trivet_report(self, test: RunningTest, report: pytest.TestReport) -> None:
        if report.when != "teardown" or not test.suite:
            return
        # Before version 0.10, pytest-playwright does not name its traces in the report.
        if "playwright_trace" not in dict(report.user_properties):
            traces = self._in_folder("trace")
            report.user_properties += [("playwright_trace", str(trace)) for trace in traces]
        for watched, artifacts in list(self._recorded.items()):
            self._keep_or_delete(artifacts, test, report)
            self._screenshots += artifacts.screenshots
            if watched.is_closed:
                del self._recorded[watched]
        written = [log for log in self._logs if log.is_written]
        videos = [self._videos.pop(one) for one in list(self._videos) if one.is_closed]
        for path, reason in self._clean_files(written, videos).items():
            self._state.add_notice(f"{path.name} of {report.nodeid} was not kept, because {reason}")
        for name, value in list(report.user_properties):
            is_a_file = name in [f"playwright_{kind}" for kind in _FILES]
            if is_a_file and not (self._config.invocation_params.dir / str(value)).exists():
                report.user_properties.remove((name, value))
                compat.remove_from_pytest_html(report, name.removeprefix("playwright_"))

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

    def pytest_sessionfinish(self) -> None:
        # After Ctrl-C there is no report, and the files are written as the fixtures are torn down.
        for artifacts in self._recorded.values():
            self._screenshots += artifacts.screenshots
        self._clean_files(self._logs, list(self._videos.values()))

    def _clean_files(self, logs: list[_Log], videos: list[Videos]) -> dict[Path, str]:
        """Redact the test's files. Return the reason for each that had to be deleted instead."""
        searchable = [*self._in_folder("trace"), *(log.path for log in logs)]
        reasons = {}
        if searchable or videos or self._screenshots:
            secrets = self._secrets.used_so_far()
            for path in filter(Path.is_file, self._pictures_that_show(secrets, videos)):
                path.unlink()
                reasons[path] = "its page may have shown a secret."
            for path in filter(Path.is_file, dict.fromkeys(searchable)):
                reason = clean_trace(path, secrets.values)
                if reason:
                    reasons[path] = reason
        for entry in filter(None, [self._folder_entry, *(log.entry for log in logs)]):
            self._state.run.record.mark_done(entry)
        self._logs = [log for log in self._logs if log not in logs]
        self._screenshots, self._folder, self._folder_entry = [], None, None
        return reasons

    def _pictures_that_show(self, secrets: Secrets, videos: list[Videos]) -> Iterator[Path]:
        images = {one.image for one in self._screenshots if one.may_hold(secrets)}
        if images:
            yield from (png for png in self._in_folder("screenshot") if png.read_bytes() in images)
        for video in videos:  # nothing says which page one shows, so a test keeps all or none
            if video.may_hold(secrets):
                yield from [*self._in_folder("video"), *video.files]

    def _in_folder(self, kind: str) -> list[Path]:
        return sorted(self._folder.glob(_FILES[kind])) if self._folder else []


def _open_context(new_context: Callable[..., object], **options: Any) -> object:
    """Open a context that pytest-playwright records itself."""
    _IS_IN_PYTEST_PLAYWRIGHT.set(True)
    try:
        return new_context(**options)
    finally:
        _IS_IN_PYTEST_PLAYWRIGHT.set(False)


async def _open_async_context(
    new_context: Callable[..., Awaitable[object]], **options: Any
) -> object:
    """The bridge would not do: what it sets is not seen by the coroutines that it awaits."""
    _IS_IN_PYTEST_PLAYWRIGHT.set(True)
    try:
        return await new_context(**options)
    finally:
        _IS_IN_PYTEST_PLAYWRIGHT.set(False)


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
