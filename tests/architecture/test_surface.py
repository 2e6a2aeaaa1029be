"""What users can write against is on record, and none of it goes or changes."""

import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
COMMAND = "python -m tests.architecture.surface"


@pytest.fixture(scope="module")
def surface():
    words = [sys.executable, *COMMAND.split()[1:], "--print"]
    return set(subprocess.check_output(words, cwd=HERE.parents[1], text=True).splitlines())


@pytest.fixture(scope="module")
def record():
    return set((HERE / "surface.txt").read_text().splitlines())


def test_nothing_on_record_has_gone_or_changed(surface, record):
    assert sorted(record - surface) == []


def test_what_is_new_is_on_record(surface, record):
    assert sorted(surface - record) == [], f"Run `{COMMAND}`."
