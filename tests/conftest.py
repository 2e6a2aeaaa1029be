import signal

import pytest
from hypothesis import settings
from support.project import Project

from trivet.browser.launch import launch

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would each process that a test interrupts.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def chromium(playwright):
    """A browser for tests that are outside any suite."""
    with launch(playwright) as browser:
        yield browser


@pytest.fixture(autouse=True)
def inner_runs_stand_alone(monkeypatch):
    """A pytest that a test starts is not one of this run's workers."""
    for name in ("PYTEST_XDIST_WORKER", "PYTEST_XDIST_WORKER_COUNT", "PYTEST_XDIST_TESTRUNUID"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def user_project(tmp_path):
    return Project(tmp_path)
