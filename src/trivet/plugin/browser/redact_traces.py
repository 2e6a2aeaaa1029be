"""Removes secrets from the Playwright traces that a suite's tests write."""

from collections.abc import Callable, Generator, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import BrowserContext

from trivet.plugin.core.redact_output import known_secrets
from trivet.plugin.core.summary import add_notice
from trivet.plugin.state import ReportHook, suite_of
from trivet.redaction.traces import clean_trace

_WRITTEN = pytest.StashKey[list[Path]]()
_OUTPUT_FOLDER = pytest.StashKey[Path | None]()


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_WRITTEN] = []


def pytest_trivet_context_created(item: pytest.Item, context: BrowserContext) -> None:
    def record_path_and_stop(stop: Callable[..., None], **options: Any) -> None:
        if options.get("path"):
            item.config.stash[_WRITTEN].append(Path(options["path"]).absolute())
        stop(**options)

    # In older versions of Playwright, `request` has no tracing of its own.
    for tracing in {context.tracing, getattr(context.request, "tracing", context.tracing)}:
        for name in ("stop", "stop_chunk"):
            setattr(tracing, name, partial(record_path_and_stop, getattr(tracing, name)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> ReportHook:
    report = yield
    if report.when == "teardown" and suite_of(item):
        start = item.config.invocation_params.dir
        _list_traces(report, item.config.stash.get(_OUTPUT_FOLDER, None))
        traces = [entry for entry in report.user_properties if entry[0] == "playwright_trace"]
        kept = {start / str(path): (name, path) for name, path in traces}
        for path, reason in _redact(item.config, kept).items():
            add_notice(item.config, f"A trace of {item.nodeid} was not kept, because {reason}")
            if path in kept:
                report.user_properties.remove(kept[path])
    return report


def _list_traces(report: pytest.TestReport, folder: Path | None) -> None:
    """Before version 0.10, pytest-playwright does not name its traces in the report."""
    if folder and "playwright_trace" not in dict(report.user_properties):
        traces = sorted(folder.glob("trace*.zip"))
        report.user_properties += [("playwright_trace", str(trace)) for trace in traces]


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(
    fixturedef: pytest.FixtureDef[object], request: pytest.FixtureRequest
) -> Generator[None, object, object]:
    value = yield
    if fixturedef.argname == "output_path" and suite_of(request.node):
        request.config.stash[_OUTPUT_FOLDER] = Path(str(value))
    return value


def pytest_unconfigure(config: pytest.Config) -> None:
    # After Ctrl-C there is no report, and the trace is written as the fixtures are torn down.
    _redact(config, ())


def _redact(config: pytest.Config, traces: Iterable[Path]) -> dict[Path, str]:
    """Redact the traces. Return the reason for each one that had to be deleted instead."""
    written, config.stash[_WRITTEN] = config.stash[_WRITTEN], []
    folder, config.stash[_OUTPUT_FOLDER] = config.stash.get(_OUTPUT_FOLDER, None), None
    written += folder.glob("trace*.zip") if folder else []
    reasons = {
        path: clean_trace(path, known_secrets(config).values)
        for path in dict.fromkeys([*traces, *written])
        if path.is_file()
    }
    return {path: reason for path, reason in reasons.items() if reason}
