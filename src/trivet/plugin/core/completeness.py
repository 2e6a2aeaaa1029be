"""Tracks which of a suite's tests were collected, selected and run.

It fails the run if a suite ran no test, if selected tests never ran, or if a worker crashed.
"""

from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from trivet.config.project import Suite
from trivet.plugin.compat import worker_input
from trivet.plugin.core.shard_state import SHARD, tests_of_every_shard
from trivet.plugin.core.summary import fail_run
from trivet.plugin.state import (
    CollectReportHook,
    ReportHook,
    named_paths,
    owns_a_run,
    project_of,
    run_of,
    suite_at,
    suite_of,
)
from trivet.stories.find_files import is_feature

_COLLECTED = pytest.StashKey[dict[str, list[pytest.Item]]]()
_UNCOLLECTED = pytest.StashKey[set[Path]]()
_CRASHED = pytest.StashKey[list[str]]()
_DRY_RUNS = ("collectonly", "setuponly", "setupplan", "showfixtures", "show_fixtures_per_test")


def ran_whole_suite(config: pytest.Config, suite: Suite) -> bool:
    """Whether every test of the suite passed, failed or was skipped in this run.

    Only then does it mean anything that no test used a baseline or made a finding. Ask in
    `pytest_sessionfinish`. The answer is False in an xdist worker, and in a shard.
    """
    if SHARD in config.stash:
        return False
    if not owns_a_run(config) or not (plans := run_of(config).journal("selection").read()):
        return False
    selected = plans[0]["selected"].get(suite.name, 0)
    return suite.name in plans[0]["whole"] and 0 < selected <= _finished(config)[suite.name]


def paths_left_out(session: pytest.Session, suite: Suite) -> set[Path]:
    """Return the suite's files and folders that have tests which this run will not include.

    A plugin may drop tests without calling `pytest_deselected`, so this compares what was
    collected with what remains. Ask after collection, in the process that collected.
    """
    config = session.config
    arguments = ((config.invocation_params.dir / arg).resolve() for arg in config.args)
    is_named = any(map(suite.folder.is_relative_to, arguments))
    # --last-failed drops tests before they count as collected.
    if not is_named or suite.name not in config.stash[_COLLECTED] or config.getoption("lf", False):
        return {suite.folder}
    dropped = set(config.stash[_COLLECTED][suite.name]).difference(tests_of_every_shard(session))
    holder = project_of(config).suite_holding
    uncollected = {path for path in config.stash[_UNCOLLECTED] if holder(path) is suite}
    return uncollected | {item.path for item in dropped}


def is_dry_run(config: pytest.Config) -> bool:
    return any(config.getoption(option, False) for option in _DRY_RUNS)


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_COLLECTED], config.stash[_UNCOLLECTED], config.stash[_CRASHED] = {}, set(), []


@pytest.hookimpl(wrapper=True)
def pytest_ignore_collect(
    collection_path: Path, config: pytest.Config
) -> Generator[None, bool | None, bool | None]:
    is_ignored = yield
    is_in_suite = is_ignored and project_of(config).suite_holding(collection_path)
    if is_in_suite and _holds_tests(collection_path, config):
        config.stash[_UNCOLLECTED].add(collection_path)
    return is_ignored


def _holds_tests(path: Path, config: pytest.Config) -> bool:
    if path.is_dir() and any(map(path.match, config.getini("norecursedirs"))):
        return False
    files = path.rglob("*") if path.is_dir() else [path]
    patterns = config.getini("python_files")
    return any(is_feature(file) or any(map(file.match, patterns)) for file in files)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> CollectReportHook:
    report = yield
    if not report.passed:
        collector.config.stash[_UNCOLLECTED].add(collector.path)
    return report


def pytest_collectstart(collector: pytest.Collector) -> None:
    if suite := suite_at(collector):
        collector.config.stash[_COLLECTED].setdefault(suite.name, [])


def pytest_itemcollected(item: pytest.Item) -> None:
    if suite := suite_of(item):
        item.config.stash[_COLLECTED].setdefault(suite.name, []).append(item)


def pytest_collection_finish(session: pytest.Session) -> None:
    config = session.config
    if not config.stash[_COLLECTED] or is_dry_run(config):
        return
    tests = {item.nodeid: suite.name for item in session.items if (suite := suite_of(item))}
    suites = project_of(config).suites
    plan = {
        "collected": {name: len(items) for name, items in config.stash[_COLLECTED].items()},
        "selected": Counter(tests.values()),
        "is_all_deselected": not any(map(suite_of, tests_of_every_shard(session))),
        "whole": [name for name in suites if not paths_left_out(session, suites[name])],
    }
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
        reasons += _reasons_incomplete(config, plans[0])
    for reason in reasons:
        fail_run(config, reason)


def _finished(config: pytest.Config) -> Counter[str]:
    entries = run_of(config).journal("finished").read()
    return Counter({entry["test"]: entry["suite"] for entry in entries}.values())


def _reasons_incomplete(config: pytest.Config, plan: dict[str, Any]) -> list[str]:
    finished = _finished(config)
    ran = {entry["suite"] for entry in run_of(config).journal("finished").read() if entry["ran"]}
    reasons = []
    for name, found in plan["collected"].items():
        suite, chosen = project_of(config).suites[name], plan["selected"].get(name, 0)
        none_ran = f"No test ran in suite '{name}'"
        if finished[name] < chosen:
            reasons.append(f"{chosen - finished[name]} of {chosen} tests of '{name}' never ran.")
        elif chosen and name not in ran and SHARD not in config.stash:
            reasons.append(f"{none_ran}: every one was skipped.")
        elif config.getoption("lf", False):
            continue  # --last-failed leaves whole files uncollected
        elif not found:
            reasons.append(f"{none_ran}: pytest found none in {suite.tests}.")
        elif plan["is_all_deselected"] and name in _named_on_command_line(config):
            reasons.append(f"{none_ran}: every one was deselected.")
    return reasons


def _named_on_command_line(config: pytest.Config) -> set[str]:
    if config.args_source != pytest.Config.ArgsSource.ARGS:
        return set()
    suites = map(project_of(config).suite_holding, named_paths(config))
    return {suite.name for suite in suites if suite}
