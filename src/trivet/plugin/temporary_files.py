"""Keeps Playwright's temporary files in the work folder, which goes however the run ends."""

import tempfile

import psutil
import pytest

from trivet.plugin.state import State, Wrapper
from trivet.plugin.step_aside import is_from_playwright_plugin
from trivet.run.operating_system import identify


class TemporaryFilesPlugin:
    def __init__(self, state: State) -> None:
        self._state = state

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: pytest.FixtureDef[object], request: pytest.FixtureRequest
    ) -> Wrapper:
        is_shared = fixturedef.scope == "session" and is_from_playwright_plugin(fixturedef)
        if not is_shared or not any(map(self._state.suite_of, request.session.items)):
            return (yield)
        run = self._state.run
        folder = run.file("tmp")
        folder.mkdir(exist_ok=True)
        with pytest.MonkeyPatch.context() as changes:
            changes.setattr(tempfile, "tempdir", str(folder))
            if fixturedef.argname != "playwright":
                return (yield)
            earlier = psutil.Process().children()
            with run.temporary_files_inside():
                playwright = yield
        # The clean-up ends the driver and its browsers first, or they would write there again.
        for driver in set(psutil.Process().children()).difference(earlier):
            run.record.add("playwright", **identify(driver.pid))
        return playwright
