"""The tests of the inner runs. Each holds a repository, and some come to a bad end."""

import json
import os
import signal
import time
from pathlib import Path

import pytest


@pytest.fixture
def slot(lease):
    return lease("repositories")


@pytest.fixture(scope="session")
def log():
    """Neither run begins until both are there, so that they do compete."""
    folder = Path(os.environ["LOGS"])
    own = folder / Path.cwd().name
    own.touch()
    deadline = time.monotonic() + 60
    while len(list(folder.iterdir())) < 2:
        assert time.monotonic() < deadline, "the other run never came"
        time.sleep(0.02)
    return own


@pytest.mark.parametrize("turn", range(6))
def test_competing(log, slot, turn):
    began, title = time.time(), f"Turn {turn} of {log.name}"
    slot.value.open_issue(title)
    assert [issue.title for issue in slot.value.issues()] == [title]
    with log.open("a") as file:
        file.write(json.dumps([slot.name, began, time.time(), slot.identity]) + "\n")


def test_ordinary(slot):
    Path("leased").write_text(slot.name)


def test_replaced(slot, api):
    api.delete(f"/api/v1/repos/journeys/{slot.name}").raise_for_status()
    lookalike = {"name": slot.name, "description": slot.stamp}
    made = api.post("/api/v1/orgs/journeys/repos", json=lookalike).raise_for_status().json()
    Path("made").write_text(str(made["id"]))


def test_killed(slot):
    os.kill(os.getpid(), signal.SIGKILL)


def test_cut_off_with_two(slot, lease):
    lease("repositories")
    os.kill(os.getpid(), signal.SIGKILL)
