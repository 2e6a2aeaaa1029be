"""Fails the run if a suite ran no test, if selected tests never ran, or if a worker crashed."""

from collections import Counter
from typing import Any

import pytest

from trivet.plugin.compat import worker_input
from trivet.plugin.core.summary import fail_run
from trivet.plugin.state import (
    ReportHook,
    named_paths,
    owns_a_run,
    project_of,
    run_of,
    suite_at,
    suite_of,
)

_COLLECTED = pytest.StashKey[Counter[str]]()
_CRASHED = pytest.StashKey[list[str]]()
_DRY_RUNS = ("collectonly", "setuponly", "setupplan", "showfixtures", "show_fixtures_per_test")


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_COLLECTED], config.stash[_CRASHED] = Counter(), []


def pytest_collectstart(collector: pytest.Collector) -> None:
    if suite := suite_at(collector):
        collector.config.stash[_COLLECTED][suite.name] += 0


def pytest_itemcollected(item: pytest.Item) -> None:
    if suite := suite_of(item):
        item.config.stash[_COLLECTED][suite.name] += 1


def pytest_collection_finish(session: pytest.Session) -> None:
    config = session.config
    if not config.stash[_COLLECTED] or any(config.getoption(o, False) for o in _DRY_RUNS):
        return
    tests = {item.nodeid: suite.name for item in session.items if (suite := suite_of(item))}
    plan = {"collected": config.stash[_COLLECTED], "selected": Counter(tests.values())}
    run_of(config).journal("selection").append(plan)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> ReportHook:
    report = yield
    if (suite := suite_of(item)) and (report.when == "call" or not report.passed):
        entry = {"suite": suite.name, "test": item.nodeid, "ran": not report.skipped}
        run_of(item.config).journal("finished").append(entry)
    return report


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any, error: object) -> None:
    if error and error != "keyboard-interrupt":
        worker = worker_input(node)["workerid"]
        node.config.stash[_CRASHED].append(f"Worker {worker} crashed: {error}")


def pytest_sessionfinish(session: pytest.Session) -> None:
    config = session.config
    if not owns_a_run(config):
        return
    if not (plans := run_of(config).journal("selection").read()):
        return
    reasons = [*config.stash[_CRASHED]] if plans[0]["selected"] else []
    if session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        reasons += _reasons_incomplete(config, plans[0]["collected"], plans[0]["selected"])
    for reason in reasons:
        fail_run(config, reason)


def _reasons_incomplete(
    config: pytest.Config, collected: dict[str, int], selected: dict[str, int]
) -> list[str]:
    entries = run_of(config).journal("finished").read()
    finished = Counter({entry["test"]: entry["suite"] for entry in entries}.values())
    ran = {entry["suite"] for entry in entries if entry["ran"]}
    reasons = []
    for name, found in collected.items():
        suite, chosen = project_of(config).suites[name], selected.get(name, 0)
        none_ran = f"No test ran in suite '{name}'"
        if finished[name] < chosen:
            reasons.append(f"{chosen - finished[name]} of {chosen} tests of '{name}' never ran.")
        elif chosen and name not in ran:
            reasons.append(f"{none_ran}: every one was skipped.")
        elif config.getoption("lf", False):
            continue  # --last-failed leaves whole files uncollected
        elif not found:
            reasons.append(f"{none_ran}: pytest found none in {suite.tests}.")
        elif not selected and name in _named_on_command_line(config):
            reasons.append(f"{none_ran}: every one was deselected.")
    return reasons


def _named_on_command_line(config: pytest.Config) -> set[str]:
    if config.args_source != pytest.Config.ArgsSource.ARGS:
        return set()
    suites = map(project_of(config).suite_holding, named_paths(config))
    return {suite.name for suite in suites if suite}
