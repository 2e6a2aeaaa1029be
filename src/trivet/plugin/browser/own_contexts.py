"""Applies `--tracing` and `--screenshot` to the contexts that a project opens itself.

pytest-playwright applies them only to the contexts that its `new_context` fixture made.
"""

import shutil
import uuid
from collections.abc import Callable, Generator
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import BrowserContext, BrowserType, Error

from trivet.plugin.compat import fixture_values, is_called_by_new_context_fixture, request_of
from trivet.plugin.core.outcomes import has_failed
from trivet.plugin.core.summary import add_notice
from trivet.plugin.state import ReportHook, run_of, suite_of

_OPTIONS = {"trace": "--tracing", "screenshot": "--screenshot"}


class _Recorder:
    """Records one context, in one trace chunk for each test that it lives through."""

    def __init__(self, item: pytest.Item, context: BrowserContext) -> None:
        self._config, self._context = item.config, context
        self.is_closed = False
        self.is_in_a_test = True
        self.files: list[tuple[str, Path]] = []
        """The kind and the temporary path of what has been captured in this test."""
        self._is_tracing = self._config.getoption("--tracing") != "off"
        tracing = context.tracing
        self._stop_tracing = tracing.stop
        if self._is_tracing:
            tracing.start(title=item.nodeid, screenshots=True, snapshots=True, sources=True)
            for name in ("start", "stop"):
                setattr(tracing, name, partial(self._hand_over, getattr(tracing, name)))
        context.close = partial(self._capture_and_close, context.close)  # type: ignore[method-assign]
        context.on("close", lambda _: setattr(self, "is_closed", True))

    def begin(self, item: pytest.Item) -> None:
        self.is_in_a_test = True
        if self._is_tracing:
            with suppress(Error):  # `capture` fails too, and leaves the notice
                self._context.tracing.start_chunk(title=item.nodeid)

    def capture(self) -> None:
        if not self.is_in_a_test or self.is_closed:
            return
        with suppress(Error):
            if self._is_tracing:
                self._save("trace", self._context.tracing.stop_chunk)
            self.is_in_a_test = False
        if self._config.getoption("--screenshot") != "off":
            full_page = self._config.getoption("--full-page-screenshot")
            for page in self._context.pages:
                with suppress(Error):
                    shoot = partial(page.screenshot, type="png", timeout=5000, full_page=full_page)
                    self._save("screenshot", shoot)

    def _save(self, kind: str, write: Callable[..., object]) -> None:
        path = run_of(self._config).file(f"{kind}-{uuid.uuid4().hex}")
        write(path=path)
        self.files.append((kind, path))

    def _capture_and_close(self, close: Callable[..., None], **options: Any) -> None:
        self.capture()
        close(**options)

    def _hand_over(self, method: Callable[..., Any], **options: Any) -> Any:
        """The project traces this context itself, and a context has only one trace."""
        if self._is_tracing:
            self._is_tracing = False
            self._stop_tracing()
        return method(**options)


_RECORDERS = pytest.StashKey[list[_Recorder]]()
_FOLDER = pytest.StashKey[Path]()


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_RECORDERS] = []


@pytest.hookimpl(trylast=True)
def pytest_trivet_context_created(item: pytest.Item, context: BrowserContext) -> None:
    is_wanted = any(item.config.getoption(option) != "off" for option in _OPTIONS.values())
    if is_wanted and not is_called_by_new_context_fixture():
        item.config.stash[_RECORDERS].append(_Recorder(item, context))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    if not (suite := suite_of(item)) or suite.guard:  # the guard refuses a persistent context
        return (yield)
    launch = BrowserType.launch_persistent_context

    def launch_and_record(*args: Any, **options: Any) -> BrowserContext:
        context = launch(*args, **options)
        pytest_trivet_context_created(item, context)
        return context

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BrowserType, "launch_persistent_context", launch_and_record)
        return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    recorders = item.config.stash[_RECORDERS]
    recorders[:] = [recorder for recorder in recorders if not recorder.is_closed]
    for recorder in recorders if suite_of(item) else ():
        recorder.begin(item)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None, None, None]:
    # Capture now, because a fixture may close the whole browser, which takes the trace with it.
    recorders = item.config.stash[_RECORDERS]
    try:
        if recorders and isinstance(item, pytest.Function) and fixture_values(item):
            item.stash[_FOLDER] = Path(request_of(item).getfixturevalue("output_path"))
        for recorder in recorders:
            recorder.capture()
    finally:
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> ReportHook:
    report = yield
    if report.when != "teardown":
        return report
    failed = report.failed or has_failed(item)
    for recorder in item.config.stash[_RECORDERS]:
        if recorder.is_in_a_test and failed:
            text = "Failed tests with no trace or screenshot of a context whose browser had closed"
            add_notice(item.config, text, about=item.nodeid)
        files, recorder.files, recorder.is_in_a_test = recorder.files, [], False
        for kind, file in files:
            if _FOLDER in item.stash and (failed or item.config.getoption(_OPTIONS[kind]) == "on"):
                kept = _keep(file, item.stash[_FOLDER], kind, failed)
                start = item.config.invocation_params.dir
                shown = kept.relative_to(start) if kept.is_relative_to(start) else kept
                report.user_properties.append((f"playwright_{kind}", str(shown)))
            else:
                file.unlink(missing_ok=True)
    return report


def _keep(file: Path, folder: Path, kind: str, failed: bool) -> Path:
    """Move a file to the first of pytest-playwright's names that is free."""

    def name(number: int) -> str:
        if kind == "screenshot":
            return f"test-{'failed' if failed else 'finished'}-{number}.png"
        return f"trace-{number}.zip" if any(folder.glob("trace*.zip")) else "trace.zip"

    folder.mkdir(parents=True, exist_ok=True)
    free = next(path for number in count(1) if not (path := folder / name(number)).exists())
    return Path(shutil.move(file, free))
