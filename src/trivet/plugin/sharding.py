"""`--trivet-shard K/N`: runs one part of the selected tests, and records what joining needs."""

import hashlib
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pytest

from trivet.config.live import COMMANDS, LiveSuite
from trivet.config.project import Suite
from trivet.errors import SetupError, TrivetError
from trivet.live.leases.pool import Pool
from trivet.plugin import compat
from trivet.plugin.completeness import CompletenessPlugin
from trivet.plugin.docs_suite import PageCheck
from trivet.plugin.exit_status import AT_EXIT
from trivet.plugin.failed_start import shard_file
from trivet.plugin.servers import ServersPlugin
from trivet.plugin.state import RunningTest, State, Wrapper
from trivet.report.model import parse_shard
from trivet.report.shard_file import Selection, ShardReport, record_exit_status
from trivet.report.split import DURATIONS_FILE, read_durations, split
from trivet.support.files import git_commit, git_output
from trivet.support.text import printable

_REFUSED = {
    "lf": "--last-failed, which selects by what one machine remembers",
    "stepwise": "--stepwise, which selects by what one machine remembers",
    "trivet_evidence": "--trivet-evidence, which needs every capture in one run",
}


class ShardPlugin:
    def __init__(
        self, state: State, servers: ServersPlugin, completeness: CompletenessPlugin
    ) -> None:
        self._state, self._config = state, state.config
        self._servers, self._completeness = servers, completeness
        for option, reason in _REFUSED.items():
            if self._config.getoption(option, False):
                raise pytest.UsageError(f"--trivet-shard cannot be combined with {reason}.")
        self._shard = parse_shard(self._config.getoption("trivet_shard"), "--trivet-shard")
        self._durations = read_durations(state.project.root)
        self._part = state.shard = ShardReport(shard=self._shard, exit_status=None)
        self._has_split = False
        self._session_seconds = 0.0
        """The time spent on session fixtures since the last report. It is no one test's own."""

    def pytest_report_header(self) -> str:
        how = f"the durations in {DURATIONS_FILE}" if self._durations else "the number of tests"
        return f"trivet: shard {self._shard.index}/{self._shard.count}, balanced by {how}"

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Wrapper:
        yield
        shares = {_id_of(item): list(self._what_it_shares(item)) for item in items}
        shard_of, index = split(shares, self._durations, self._shard.count), self._shard.index
        self._state.in_other_shards = [item for item in items if shard_of[_id_of(item)] != index]
        items[:] = [item for item in items if shard_of[_id_of(item)] == index]
        self._config.hook.pytest_deselected(items=self._state.in_other_shards)
        self._has_split = True

    def _what_it_shares(self, item: pytest.Item) -> Iterator[str]:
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
        suite = self._state.suite_of(item)
        if suite and isinstance(item, PageCheck):
            yield f"scan {suite.name}"
        # Which pool a test leases from is not known until it runs.
        takes_leases = "lease" in getattr(item, "fixturenames", ())
        if isinstance(suite, LiveSuite) and takes_leases and self._shares_resources(suite):
            yield f"leases {suite.name}"

    def _shares_resources(self, suite: LiveSuite) -> bool:
        plan = self._servers.plan_for(suite)
        try:
            pools: list[Any] = [plan.pool(name).target for name in plan.suite.pools]
        except TrivetError as error:
            raise pytest.UsageError(str(error)) from None
        return any(pool.deploy_shared is not Pool.deploy_shared for pool in pools)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if self._has_split and not self._state.is_dry_run:
            self._state.run.once("The shard's selection", lambda: self._record_selection(session))

    def _record_selection(self, session: pytest.Session) -> None:
        project = self._state.project
        items = self._state.tests_of_every_shard(session)
        tests = sorted(set(map(_id_of, items)))
        files = sorted({project.file, *(item.path for item in items)}, key=Path.as_posix)
        commit, uncommitted = "", {}
        try:
            commit = git_commit(project.root)
            if commit:
                uncommitted = _uncommitted(project.root)
        except SetupError as error:
            self._state.fail_run(f"This shard cannot be compared with the others, as {error}")
        left_out = self._completeness.paths_left_out
        selection = Selection(
            commit=commit or os.environ.get("GITHUB_SHA") or os.environ.get("CI_COMMIT_SHA", ""),
            sources=_digest(map(_lines_of, files)),
            uncommitted=uncommitted,
            surface=self._config.getoption("trivet_surface") or "",
            targets={one.name: self._target_of(one) for one in self._state.suites_of(items)},
            tests=tests,
            tests_digest=_digest(tests),
            durations_digest=_digest(sorted(self._durations.items())),
            whole_suites=[n for n, one in project.suites.items() if not left_out(session, one)],
        )
        self._state.run.journal("shard selection").append(selection.model_dump())

    def _target_of(self, suite: Suite) -> str:
        is_attached = bool(self._servers.attached_url)
        server = "--base-url" if is_attached else "its own server"
        if not isinstance(suite, LiveSuite):
            return server
        plan = self._servers.plan_for(suite)
        if plan.suite.driver not in (None, COMMANDS) and not is_attached:
            server = f"the driver {plan.suite.driver}"
        return f"{server} on {plan.forge}" if plan.forge else server

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[object]) -> Wrapper:
        started = time.perf_counter()
        before = self._session_seconds  # it may set up others, which must not count twice
        try:
            return (yield)
        finally:
            if fixturedef.scope == "session":
                self._session_seconds = before + time.perf_counter() - started

    def pytest_trivet_report(self, test: RunningTest, report: pytest.TestReport) -> None:
        seconds, self._session_seconds = report.duration - self._session_seconds, 0
        # Teardowns are left out, because the last one includes that of every session fixture.
        if report.when != "teardown":
            test.send("timing", {"test": _id_of(test.item), "seconds": max(0, seconds)})

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        state, part = self._state, self._part
        if state.is_worker or state.is_dry_run:
            return
        part.selection = Selection(**next(iter(state.run.journal("shard selection").read()), {}))
        index_of = {test: index for index, test in enumerate(part.selection.tests)}
        for result in state.results.values():
            timings = result.received["timing"]
            if result.is_finished and timings and timings[0]["test"] in index_of:
                part.finished[index_of[timings[0]["test"]]] = sum(t["seconds"] for t in timings)
        if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and index_of:
            session.exitstatus = pytest.ExitCode.OK  # the other shards have them all
        self._config.stash.setdefault(AT_EXIT, []).append(self._record_exit)

    def _record_exit(self, status: int) -> None:
        config = self._config
        file = shard_file(config.getoption("trivet_shard_dir"), config.getoption("trivet_shard"))
        try:
            record_exit_status(config.invocation_params.dir / file, status)
        except TrivetError as error:
            print(error, file=sys.stderr)  # the report stays unfinished, which fails the join


def _id_of(item: pytest.Item) -> str:
    # Under `--dist loadgroup`, some versions of xdist append `@group`.
    if item.get_closest_marker("xdist_group") and not item.nodeid.endswith(item.name):
        return re.sub(r"@[^\]]*$", "", item.nodeid)
    return item.nodeid


def _uncommitted(root: Path) -> dict[str, str]:
    """On one machine, a shard's report may be from before an edit, and have the same commit."""
    top = root / os.fsdecode(git_output(root, "rev-parse", "--show-cdup")).strip()
    listed = git_output(top, "diff", "--name-only", "--no-renames", "-z", "HEAD", "--")
    # Joining checks what other durations can cause.
    names = [n for n in os.fsdecode(listed).split("\0") if n and Path(n).name != DURATIONS_FILE]
    return {printable(name): _digest(_lines_of(top / name)) for name in names}


def _lines_of(file: Path) -> list[bytes]:
    # Git may check the same file out with other line endings on another system.
    return file.read_bytes().splitlines() if file.is_file() else []


def _digest(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(ascii(part).encode())
    return digest.hexdigest()
