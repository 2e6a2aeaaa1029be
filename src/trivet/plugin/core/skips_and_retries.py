"""Fails a suite's test if it is skipped, is async, or passes only on a retry."""

import inspect
from collections.abc import Generator

import pytest

from trivet.config.project import Suite, has_own_servers
from trivet.plugin import compat
from trivet.plugin.core.summary import add_notice, fail_run
from trivet.plugin.live.forges import EXCLUDED_FORGE
from trivet.plugin.live.surfaces import MISSING_CAPABILITIES
from trivet.plugin.state import CollectReportHook, ReportHook, suite_of
from trivet.plugin.stories.case_item import NO_SKIPS, CaseTest

_FIRST_FAILURE = pytest.StashKey[str]()
_IS_RETRY = pytest.StashKey[bool]()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    if not (suite := suite_of(item)):
        return
    # A retry in a new worker, after a crash, is known only by pytest-rerunfailures' count.
    item.stash[_IS_RETRY] = _FIRST_FAILURE in item.stash or compat.is_rerun(item)
    if has_own_servers(suite):
        return  # its async tests ran beside its browser tests before Trivet was added
    function = inspect.unwrap(item.function) if isinstance(item, pytest.Function) else None
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        pytest.fail(
            "An async test cannot run in a suite, where Playwright holds this thread's event "
            "loop. Write `def`, or move the test out of the suite's folder.",
            pytrace=False,
        )


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> ReportHook:
    report = yield
    if not (suite := suite_of(item)):
        return report
    is_declared = MISSING_CAPABILITIES in item.stash or EXCLUDED_FORGE in item.stash
    if report.skipped and not is_declared:
        if isinstance(item, CaseTest):
            compat.turn_into_failure(
                report, f"{item.failure_location()}\n{_how_skipped(report)} {NO_SKIPS}"
            )
        elif suite.allow_skips:
            add_notice(item.config, _allowed(suite), about=item.nodeid)
        else:
            compat.turn_into_failure(report, _refusal(suite, report))
    if report.failed:
        item.stash.setdefault(_FIRST_FAILURE, report.longreprtext)
    elif report.passed and report.when == "call" and item.stash.get(_IS_RETRY, False):
        first = item.stash.get(_FIRST_FAILURE, "Its worker crashed.")
        reason = f"It passed only after a retry. The first attempt:\n\n{first}"
        report.passed_on_retry = reason  # type: ignore[attr-defined]
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_logreport(report: pytest.TestReport) -> Generator[None, None, None]:
    # Failing it any earlier would make the retrying plugin run the test again.
    if reason := vars(report).pop("passed_on_retry", None):
        report.outcome, report.longrepr = "failed", reason
    return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> CollectReportHook:
    report = yield
    config = collector.config
    if report.skipped and (suite := suite_of(collector)) and not config.getoption("collectonly"):
        if suite.allow_skips:
            add_notice(config, _allowed(suite), about=collector.nodeid)
        else:
            fail_run(config, f"{collector.nodeid}: {_refusal(suite, report)}")
    return report


def _allowed(suite: Suite) -> str:
    return f"Skips that suite '{suite.name}' allowed (allow_skips = true)"


def _refusal(suite: Suite, report: pytest.TestReport | pytest.CollectReport) -> str:
    return f"{_how_skipped(report)} Make it pass, or add allow_skips = true to {suite.heading}."


def _how_skipped(report: pytest.TestReport | pytest.CollectReport) -> str:
    if isinstance(report.longrepr, tuple):
        how = f"skipped ({report.longrepr[2].removeprefix('Skipped: ')})"
    else:
        how = f"marked as an expected failure ({compat.xfail_reason(report) or 'no reason given'})"
    return f"It was {how}, which counts as a failure in a suite."
