"""`--trivet-shard K/N`: runs one part of the selected tests, and records what joining needs."""

import hashlib
import os
import re
import time
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Any

import pytest

from trivet.config.live import COMMANDS, LiveSuite
from trivet.config.project import Suite
from trivet.errors import ConfigError, TrivetError
from trivet.live.leases.pool import Pool
from trivet.plugin import compat
from trivet.plugin.core.completeness import is_dry_run, paths_left_out
from trivet.plugin.core.servers import attached_url
from trivet.plugin.core.shard_state import OTHER_SHARDS, SHARD, tests_of_every_shard
from trivet.plugin.docs_suite import PageCheck
from trivet.plugin.live.surfaces import plan_for
from trivet.plugin.state import ReportHook, project_of, run_of, suite_of
from trivet.report.model import parse_shard
from trivet.report.shard_file import Selection, ShardReport
from trivet.report.split import DURATIONS_FILE, read_durations, split
from trivet.support.files import git_output
from trivet.support.text import printable

_DURATIONS = pytest.StashKey[dict[str, float]]()
_SESSION_SECONDS = pytest.StashKey[float]()
"""The time spent on session fixtures since the last report. It is no one test's own."""
_REFUSED = {
    "lf": "--last-failed, which selects by what one machine remembers",
    "stepwise": "--stepwise, which selects by what one machine remembers",
    "trivet_evidence": "--trivet-evidence, which needs every capture in one run",
}


def pytest_configure(config: pytest.Config) -> None:
    for option, reason in _REFUSED.items():
        if config.getoption(option, False):
            raise pytest.UsageError(f"--trivet-shard cannot be combined with {reason}.")
    try:
        shard = parse_shard(config.getoption("trivet_shard"), "--trivet-shard")
        config.stash[_DURATIONS] = read_durations(project_of(config).root)
    except ConfigError as error:
        raise pytest.UsageError(str(error)) from None
    config.stash[SHARD], config.stash[_SESSION_SECONDS] = ShardReport(shard=shard), 0


def pytest_report_header(config: pytest.Config) -> str:
    how = (
        f"the durations in {DURATIONS_FILE}" if config.stash[_DURATIONS] else "the number of tests"
    )
    shard = config.stash[SHARD].shard
    return f"trivet: shard {shard.index}/{shard.count}, balanced by {how}"


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(
    config: pytest.Config, items: list[pytest.Item]
) -> Generator[None, None, None]:
    yield
    shard = config.stash[SHARD].shard
    shares = {_id_of(item): list(_what_it_shares(item)) for item in items}
    shard_of = split(shares, config.stash[_DURATIONS], shard.count)
    config.stash[OTHER_SHARDS] = [item for item in items if shard_of[_id_of(item)] != shard.index]
    items[:] = [item for item in items if shard_of[_id_of(item)] == shard.index]
    config.hook.pytest_deselected(items=config.stash[OTHER_SHARDS])


def _id_of(item: pytest.Item) -> str:
    # Under `--dist loadgroup`, some versions of xdist append `@group`.
    is_grouped = item.get_closest_marker("xdist_group") and not item.nodeid.endswith(item.name)
    return re.sub(r"@[^\]]*$", "", item.nodeid) if is_grouped else item.nodeid


def _what_it_shares(item: pytest.Item) -> Iterator[str]:
    for mark in item.iter_markers("xdist_group"):
        yield f"xdist_group {mark.args[0] if mark.args else mark.kwargs.get('name', 'default')}"
    # A worker's own `dist` is always "no".
    dist = getattr(item.config.known_args_namespace, "dist", "no")
    file, its_class = item.nodeid.partition("::")[0], item.getparent(pytest.Class)
    if dist in ("loadfile", "loadscope"):
        yield f"--dist {its_class.nodeid if its_class and dist == 'loadscope' else file}"
    for name, scope in compat.fixture_scopes(item):
        if scope == "module":
            yield f"fixture {name} {file}"
        elif scope == "class" and its_class:
            yield f"fixture {name} {its_class.nodeid}"
    suite = suite_of(item)
    if suite and isinstance(item, PageCheck):
        yield f"scan {suite.name}"
    # Which pool a test leases from is not known until it runs.
    takes_leases = "lease" in getattr(item, "fixturenames", ())
    if isinstance(suite, LiveSuite) and takes_leases and _shares_resources(item.config, suite):
        yield f"leases {suite.name}"


def _shares_resources(config: pytest.Config, suite: LiveSuite) -> bool:
    plan = plan_for(config, suite)
    try:
        pools: list[Any] = [plan.pool(name).target for name in plan.suite.pools]
    except TrivetError as error:
        raise pytest.UsageError(str(error)) from None
    return any(pool.deploy_shared is not Pool.deploy_shared for pool in pools)


def pytest_collection_finish(session: pytest.Session) -> None:
    if not is_dry_run(session.config) and OTHER_SHARDS in session.config.stash:
        run = run_of(session.config)
        run.once("The shard's selection", lambda: _record_selection(session))


def _record_selection(session: pytest.Session) -> None:
    config, project = session.config, project_of(session.config)
    items = tests_of_every_shard(session)
    tests = sorted(set(map(_id_of, items)))
    files = sorted({project.file, *(item.path for item in items)}, key=Path.as_posix)
    commit = git_output(project.root, "rev-parse", "--verify", "HEAD").decode().strip()
    selection = Selection(
        commit=commit or os.environ.get("GITHUB_SHA") or os.environ.get("CI_COMMIT_SHA", ""),
        sources=_digest(map(_lines_of, files)),
        uncommitted=_uncommitted(project.root),
        surface=config.getoption("trivet_surface") or "",
        targets={one.name: _target_of(config, one) for one in map(suite_of, items) if one},
        tests=tests,
        tests_digest=_digest(tests),
        durations_digest=_digest(sorted(config.stash[_DURATIONS].items())),
        whole_suites=[n for n, one in project.suites.items() if not paths_left_out(session, one)],
    )
    run_of(config).journal("shard selection").append(selection.model_dump())


def _target_of(config: pytest.Config, suite: Suite) -> str:
    server = "--base-url" if attached_url(config) else "its own server"
    if not isinstance(suite, LiveSuite):
        return server
    plan = plan_for(config, suite)
    if plan.suite.driver not in (None, COMMANDS) and not attached_url(config):
        server = f"the driver {plan.suite.driver}"
    return f"{server} on {plan.forge}" if plan.forge else server


def _uncommitted(root: Path) -> dict[str, str]:
    """On one machine, a shard's report may be from before an edit, and have the same commit."""
    top = root / os.fsdecode(git_output(root, "rev-parse", "--show-cdup")).strip()
    listed = git_output(top, "diff", "--name-only", "--no-renames", "-z", "HEAD", "--")
    return {
        printable(name): _digest(_lines_of(top / name))
        for name in os.fsdecode(listed).split("\0")
        if name
        and Path(name).name != DURATIONS_FILE  # joining checks what other durations can cause
    }


def _lines_of(file: Path) -> list[bytes]:
    # Git may check the same file out with other line endings on another system.
    return file.read_bytes().splitlines() if file.is_file() else []


def _digest(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(ascii(part).encode())
    return digest.hexdigest()


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(
    fixturedef: pytest.FixtureDef[object], request: Any
) -> Generator[None, object, object]:
    stash, started = request.config.stash, time.perf_counter()
    before = stash[_SESSION_SECONDS]  # it may set up others, which must not count twice
    try:
        return (yield)
    finally:
        if fixturedef.scope == "session":
            stash[_SESSION_SECONDS] = before + time.perf_counter() - started


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> ReportHook:
    report = yield
    stash = item.config.stash
    seconds, stash[_SESSION_SECONDS] = report.duration - stash[_SESSION_SECONDS], 0
    # Teardowns are left out, because the last one includes that of every session fixture.
    if report.when != "teardown":
        is_finished = report.when == "call" or not report.passed
        entry = {"test": _id_of(item), "seconds": max(0, seconds), "is_finished": is_finished}
        run_of(item.config).journal("shard tests").append(entry)
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    config = session.config
    if compat.is_worker(config) or is_dry_run(config):
        return
    part, run = config.stash[SHARD], run_of(config)
    part.selection = Selection(**next(iter(run.journal("shard selection").read()), {}))
    index_of = {test: index for index, test in enumerate(part.selection.tests)}
    seconds = dict.fromkeys(index_of, 0.0)
    for entry in run.journal("shard tests").read():
        if (test := entry["test"]) in index_of:
            seconds[test] += entry["seconds"]
            if entry["is_finished"]:
                part.finished[index_of[test]] = seconds[test]
    if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and index_of:
        session.exitstatus = pytest.ExitCode.OK  # the other shards have them all
