"""The run fails if a suite ran no test, if selected tests never ran, or if a worker crashed."""

from collections import Counter
from collections.abc import Generator
from typing import Any

import pytest

from trivet.plugin.core.base_url import is_top_of_suite
from trivet.plugin.core.summary import fail_run
from trivet.plugin.state import RUN, is_worker, project_of, run_of, suite_of

_COLLECTED = pytest.StashKey[Counter[str]]()
_CRASHED = pytest.StashKey[list[str]]()
_LOOKS_ONLY = ("collectonly", "setuponly", "setupplan", "showfixtures", "show_fixtures_per_test")


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_COLLECTED], config.stash[_CRASHED] = Counter(), []


def pytest_collectstart(collector: pytest.Collector) -> None:
    if is_top_of_suite(collector) and (suite := suite_of(collector)):
        collector.config.stash[_COLLECTED][suite.name] += 0


def pytest_itemcollected(item: pytest.Item) -> None:
    if suite := suite_of(item):
        item.config.stash[_COLLECTED][suite.name] += 1


def pytest_collection_finish(session: pytest.Session) -> None:
    config = session.config
    if not config.stash[_COLLECTED] or any(config.getoption(o, False) for o in _LOOKS_ONLY):
        return
    tests = {item.nodeid: suite.name for item in session.items if (suite := suite_of(item))}
    plan = {"collected": config.stash[_COLLECTED], "selected": Counter(tests.values())}
    run_of(config).journal("selection").append(plan)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if (suite := suite_of(item)) and (report.when == "call" or not report.passed):
        entry = {"suite": suite.name, "test": item.nodeid, "ran": not report.skipped}
        run_of(item.config).journal("attendance").append(entry)
    return report


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any, error: object) -> None:
    if error and error != "keyboard-interrupt":
        node.config.stash[_CRASHED].append(f"Worker {node.gateway.id} crashed: {error}")


def pytest_sessionfinish(session: pytest.Session) -> None:
    config = session.config
    if is_worker(config) or RUN not in config.stash:
        return
    if not (plans := run_of(config).journal("selection").read()):
        return
    reasons = [*config.stash[_CRASHED]] if plans[0]["selected"] else []
    if session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        reasons += _absences(config, plans[0]["collected"], plans[0]["selected"])
    for reason in reasons:
        fail_run(config, reason)


def _absences(
    config: pytest.Config, collected: dict[str, int], selected: dict[str, int]
) -> list[str]:
    entries = run_of(config).journal("attendance").read()
    judged = Counter({entry["test"]: entry["suite"] for entry in entries}.values())
    ran = {entry["suite"] for entry in entries if entry["ran"]}
    reasons = []
    for name, found in collected.items():
        suite, chosen = project_of(config).suites[name], selected.get(name, 0)
        none_ran = f"No test ran in suite '{name}'"
        if judged[name] < chosen:
            reasons.append(f"{chosen - judged[name]} of {chosen} tests of '{name}' never ran.")
        elif chosen and name not in ran:
            reasons.append(f"{none_ran}: every one was skipped.")
        elif config.getoption("lf", False):
            continue  # it leaves whole files uncollected
        elif not found:
            reasons.append(f"{none_ran}: pytest found none in {suite.tests}.")
        elif not selected and name in _named_on_command_line(config):
            reasons.append(f"{none_ran}: every one was deselected.")
    return reasons


def _named_on_command_line(config: pytest.Config) -> set[str]:
    if config.args_source != pytest.Config.ArgsSource.ARGS:
        return set()
    paths = (config.invocation_params.dir / arg.partition("::")[0] for arg in config.args)
    return {suite.name for suite in map(project_of(config).suite_holding, paths) if suite}
