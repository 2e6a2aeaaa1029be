"""Records how each phase of a test ended, for the hooks that run during its teardown."""

import pytest

from trivet.plugin.state import ReportHook

_REPORTS = pytest.StashKey[dict[str, pytest.TestReport]]()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> ReportHook:
    report = yield
    if report.when == "setup":  # a rerun starts afresh
        item.stash[_REPORTS] = {}
    # Keep the report and not its outcome, which another plugin's wrapper may still change.
    item.stash[_REPORTS][report.when] = report
    return report


def has_passed(item: pytest.Item) -> bool:
    """Whether the test's body ran and passed."""
    reports = item.stash[_REPORTS]
    return "call" in reports and reports["call"].passed


def has_failed(item: pytest.Item) -> bool:
    """Whether the test's set-up or its body failed."""
    return any(report.failed for report in item.stash[_REPORTS].values())
