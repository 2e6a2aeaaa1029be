"""Gives each test of a suite with `replay` its recording, and writes or checks the recordings."""

from __future__ import annotations

import hashlib
import inspect
import os
import re
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest
from filelock import FileLock
from playwright.sync_api import Error

from trivet.browser.guard.policy import OriginPolicy
from trivet.browser.watched_context import WatchedContext
from trivet.config.fixed import FixedSuite
from trivet.errors import SetupError
from trivet.hosting.readiness import origin_of
from trivet.live.plan import Plan, live_suite
from trivet.plugin import compat
from trivet.plugin.browsers import BrowsersPlugin
from trivet.plugin.completeness import CompletenessPlugin
from trivet.plugin.matrix import start_clock
from trivet.plugin.pages import PagesPlugin
from trivet.plugin.screenshots import module_in_suite
from trivet.plugin.servers import ServersPlugin
from trivet.plugin.state import RunningTest, State, Wrapper, without_browser
from trivet.replay import har
from trivet.replay.exchange import Globs, Matching
from trivet.replay.placeholders import Placeholders
from trivet.replay.responder import Responder
from trivet.replay.sessions import Relay, Replay, Session, Setting, save_recordings
from trivet.support import shell
from trivet.support.files import relative_path

if TYPE_CHECKING:
    from trivet.replay.back_end import BackEnd

_FIXTURES = "_fixtures"


class ReplayPlugin:
    """One for each suite that has `replay`."""

    def __init__(
        self,
        state: State,
        suite: FixedSuite,
        servers: ServersPlugin,
        browsers: BrowsersPlugin,
        pages: PagesPlugin,
        completeness: CompletenessPlugin,
    ) -> None:
        assert suite.replay
        self._state, self._suite, self._settings = state, suite, suite.replay
        self._servers, self._browsers, self._pages = servers, browsers, pages
        self._completeness = completeness
        self._folder = suite.folder / "recordings"
        self._is_recording: bool = state.config.getoption("trivet_record")
        self._is_checking: bool = state.config.getoption("trivet_check_recordings")
        self._paths = Globs(suite.replay.paths)
        self._current: Session | None = None
        """That of the running test or fixture."""
        self._live = live_suite(state.project, suite.replay.suite) if suite.replay.suite else None
        self._back_end: BackEnd | None = None
        self._sessions: dict[Path, Session] = {}
        """Those of the running test, and then of the shared fixtures that were set up for it."""
        self._fixture_teardowns: list[Callable[[], None]] = []
        self._turn = ExitStack()

    @pytest.hookimpl(wrapper=True, specname="pytest_runtest_setup")
    def pytest_runtest_setup_afresh(self) -> Wrapper:
        self._sessions = {}
        return (yield)

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if self._state.suite_of(item) is not self._suite or not self._pages.findings:
            return
        if (self._is_recording or self._is_checking) and not self._state.is_dry_run:
            self._take_back_end()
        file = relative_path(item.path, item.config.invocation_params.dir)
        test = f"{file}::{item.nodeid.partition('::')[2]}"
        command = shell.join(["pytest", "--trivet-record", test])
        setting = Setting(
            self._suite, Matching(self._settings), self._placeholders(), command, self._pause
        )
        self._open(self._file_of(item), setting)
        sessions = self._sessions.values()
        self._pages.findings.from_replay = lambda: [f for one in sessions for f in one.findings()]

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[object], request: Any) -> Wrapper:
        """A shared fixture has its own recording, since any of its tests may be the first."""
        outer = self._current
        if fixturedef.scope == "function" or not self._sessions or not outer:
            return (yield)
        file = self._file_of_fixture(fixturedef, request)
        session = self._open(file, outer.setting)
        after_teardown = ExitStack()
        request.addfinalizer(after_teardown.close)
        try:
            value = yield
            if session.is_used or session.recorded:
                session.settle()
        finally:
            self._current = outer
        if session.is_used:
            request.addfinalizer(partial(self._resume, file, session, after_teardown))
            if self._back_end:
                self._fixture_teardowns.append(partial(compat.tear_down, fixturedef, request))
        return value

    def _resume(self, file: Path, session: Session, undo: ExitStack) -> None:
        """Give a fixture's teardown that fixture's recording, whichever test it follows."""
        undo.callback(setattr, self, "_current", self._current)
        self._current = session
        session.closed.clear()
        if self._sessions:
            self._sessions[file] = session

    @pytest.hookimpl(trylast=True)
    def pytest_trivet_context_args(self, args: dict[str, Any]) -> None:
        if self._sessions:
            own = origin_of(self._servers.deployment_of(self._suite).url)
            trusts_all = bool(args.get("ignore_https_errors"))
            responder = Responder(lambda: self._current, self._paths, own, trusts_all)
            args["responder"] = responder
            if responder.checks_certificates:  # the browser sees only the responder's own
                args["ignore_https_errors"] = True

    def pytest_trivet_context_created(self, watched: WatchedContext) -> None:
        if not self._sessions:
            return
        if not watched.guard:
            reason = "the network guard responds from the recordings, and this browser has none"
            raise SetupError(f"{self._suite.heading} replay: {reason}.")
        opened = self._browsers.opened[-1]  # the test answers for a recorded origin's errors too
        recorded_origins = [(pattern, True) for pattern in self._paths.origins]
        opened.own = OriginPolicy((*opened.own.rules, *recorded_origins))
        if self._suite.has_clock_of_recordings and self._suite.clock and not self._is_recording:
            recordings = (session.recorded for session in self._sessions.values())
            times = (recorded[0].started for recorded in recordings if recorded)
            start_clock(watched.context, next(times, self._suite.clock))

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Wrapper:
        yield
        if self._sessions:
            next(iter(self._sessions.values())).settle()

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Wrapper:
        try:
            return (yield)
        finally:
            # A sign-in does not outlive a reset, so the next test must make it again.
            while self._fixture_teardowns:
                self._fixture_teardowns.pop()()

    def pytest_trivet_report(self, test: RunningTest, report: pytest.TestReport) -> None:
        if report.when != "teardown" or test.suite is not self._suite:
            return
        if not test.has_passed:  # it may have stopped before it came to any of these
            test.send("recording", str(self._file_of(test.item)))
            test.send("recording", _FIXTURES)
        for file, session in self._sessions.items():
            if isinstance(session, Relay):
                session.let_responses_arrive()
            session.closed.set()
            if session.is_used:
                test.send("recording", str(file))
        try:
            with self._turn:
                if self._is_recording and test.has_passed:
                    self._save()
        except SetupError as error:
            self._state.fail_run(f"{test.item.nodeid}: {error}")
            test.item.session.shouldfail = "Recording cannot go on."
        self._sessions = {}

    def pytest_sessionfinish(self) -> None:
        state = self._state
        if self._back_end:
            try:
                with self._turn:  # a test that was interrupted still has it
                    pass
                self._back_end.stop()
            except SetupError as error:
                state.fail_run(str(error))
        if not state.owns_a_run:
            return
        if self._is_recording and not state.shard and not state.is_dry_run:
            har.remove_unused_bodies(self._folder)
        if state.shard:
            state.shard.unused_recordings[self._suite.name] = self._unused()
        elif self._completeness.ran_whole_suite(self._suite):
            for file in self._unused():
                from trivet.report.join import UNUSED_RECORDING  # imports Jinja and Pillow

                state.add_notice(UNUSED_RECORDING.format(file))

    def _unused(self) -> list[str]:
        results = self._state.results_in(self._suite)
        used = {self._folder / one for result in results for one in result.received["recording"]}
        files = sorted(self._folder.rglob("*.har"))
        unused = (file for file in files if used.isdisjoint([file, *file.parents]))
        ours = filter(har.RECORDING.matches, unused)
        return [relative_path(file, self._suite.root.resolve()) for file in ours]

    def _placeholders(self) -> Placeholders:
        names = (name for suite in self._state.project.suites.values() for name in suite.secrets)
        return Placeholders({name: os.environ.get(name, "") for name in names})

    def _file_of(self, item: pytest.Item) -> Path:
        test, _, case = item.nodeid.partition("::")[2].partition("[")
        case = self._placeholders().replace_known(without_browser(item, case.removesuffix("]")))
        name = har.file_name(f"{test}[{case}]" if case else test)
        return self._folder / module_in_suite(item, self._suite) / name

    def _file_of_fixture(self, fixture: pytest.FixtureDef[object], request: Any) -> Path:
        """Fixtures may share a name, and one may be set up for each module, class or parameter."""
        assert self._state.test
        name, node = fixture.argname, request.node
        home = Path(inspect.getfile(inspect.unwrap(fixture.func))).with_suffix("")
        folder = Path(home.name)
        if home.is_relative_to(self._suite.folder):
            folder = home.relative_to(self._suite.folder)
        if isinstance(node, pytest.Module | pytest.Class):
            folder /= module_in_suite(node, self._suite)
        if isinstance(node, pytest.Class):
            name = f"{node.name}::{name}"
        given = compat.parameters_of(self._state.test.item)
        names = {fixture.argname, *fixture.argnames} - {"browser_name"}
        values = [given[one] for one in sorted(names) if one in given]
        if values:  # as a digest, since one may be a password
            text = re.sub(r" at 0x\w+", "", self._placeholders().replace_known(repr(values)))
            name += f"[{hashlib.sha256(text.encode()).hexdigest()[:8]}]"
        return self._folder / _FIXTURES / folder / har.file_name(name)

    def _open(self, file: Path, setting: Setting) -> Session:
        recorded = [] if self._is_recording else har.read(file, self._folder)
        session: Session = Replay(setting, recorded)
        if self._back_end:
            session = Relay(setting, recorded, self._back_end, self._is_checking)
        self._current = self._sessions[file] = session
        return session

    def _take_back_end(self) -> None:
        """Workers take turns, since even back ends on different ports may share a database."""
        from trivet.replay.back_end import BackEnd

        state = self._state
        if not self._back_end:
            surface = state.config.getoption("trivet_surface")
            plan = Plan.choose(self._live, surface, url=None) if self._live else None
            output = self._servers.output[self._suite.name]
            self._back_end = BackEnd(self._suite, self._settings, plan, output)
        self._turn.enter_context(FileLock(state.run.file("back ends.lock")))
        if state.is_worker:
            self._turn.callback(self._back_end.stop)
        self._turn.callback(self._undo_writes, self._back_end)
        self._back_end.start(state.run)

    def _undo_writes(self, back_end: BackEnd) -> None:
        relays = (one for one in self._sessions.values() if isinstance(one, Relay))
        if any(relay.has_written for relay in relays) and not back_end.reset():
            self._state.add_notice(
                f"Tests whose writes stayed in the back end, as {self._suite.heading} has no "
                "replay.reset"
            )

    def _save(self) -> None:
        relays = {file: one for file, one in self._sessions.items() if isinstance(one, Relay)}
        for file in save_recordings(relays, self._folder):
            self._state.add_notice("Recordings changed", about=str(file))

    def _pause(self) -> None:
        time.sleep(0.01)
        for context in self._browsers.open_contexts()[:1]:
            with suppress(Error):  # Playwright calls routes only during one of its own calls
                context.cookies("http://localhost")
