"""Clean-up ends the very processes that a record lists, however stubborn, and no others."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from trivet.run.cleanup import clean_up
from trivet.run.operating_system import identify
from trivet.run.record import Record

STUBBORN = """
import signal, sys
signal.signal(signal.SIGTERM, signal.SIG_IGN)
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture
def record(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("trivet.run.cleanup.GRACE_SECONDS", 0.1)
    return Record.create("abc")


@pytest.fixture
def process():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", STUBBORN], **pipes) as process:
        process.stdout.readline()
        yield process


@pytest.mark.parametrize("kind", ["worker", "process"])
def test_one_that_will_not_leave_is_killed(record, process, kind):
    record.add(kind, **identify(process.pid), stop=None)

    assert clean_up(record) == []
    process.stdin.close()
    assert process.wait() == -signal.SIGKILL


@pytest.mark.parametrize("kind", ["worker", "process"])
def test_one_that_has_only_inherited_the_id_is_left_alone(record, process, kind):
    earlier = identify(process.pid)["started"] - 1
    record.add(kind, pid=process.pid, started=earlier, stop=None)

    assert clean_up(record) == []
    process.stdin.close()
    assert process.wait() == 0
    assert not record.path.exists()


def test_another_users_record_is_not_this_ones_to_act_on(record, monkeypatch):
    assert [found.path for found in Record.on_this_machine()] == [record.path]
    monkeypatch.setattr("os.getuid", lambda: record.path.stat().st_uid + 1)
    assert Record.on_this_machine() == []


def test_a_record_of_another_project_or_version_is_not_listed(record):
    ours = Record.create("ours", root="/shop")
    Record.create("theirs", root="/blog")
    record.path.write_text('{"version": 1, "run_id": "abc", "root": "/shop"}\n')

    assert [found.path for found in Record.of_project(Path("/shop"))] == [ours.path]
