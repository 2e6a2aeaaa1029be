"""Ends the processes and removes the work folder that a run's record lists, and nothing else.

Each run starts this module as its clean-up process. Its standard input is a pipe that only the
run's owner holds, so it wakes up when the owner ends, even by SIGKILL.
"""

import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from trivet.run import process_identity
from trivet.run.command import Command
from trivet.run.journal import Entry
from trivet.run.record import Record

GRACE_SECONDS = 5
STOP_SECONDS = 120


def clean_up(record: Record) -> list[str]:
    """End the workers, then the processes, then remove the work folder. Return any problems."""
    # The clean-up process and `trivet clean` may both get here, and `stop` must run only once.
    try:
        with record.path.open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return _clean_up_locked(record)
    except OSError as error:
        if not record.path.exists():  # the other one has finished
            return []
        return [f"The clean-up could not finish: {error}. Run `trivet clean` to try again."]


def _clean_up_locked(record: Record) -> list[str]:
    problems = []
    # Workers go first, because a running one may still start a process.
    for entry in record.outstanding("worker"):
        if worker := process_identity.find(entry):
            _kill_with_descendants(worker)
        record.mark_done(entry["id"])
    for entry in reversed(record.outstanding("process")):
        problems += end_process(record, entry)
    if workdir := record.header.get("workdir"):
        shutil.rmtree(workdir, ignore_errors=True)
    record.remove_if_settled()
    return problems


def end_process(record: Record, entry: Entry) -> list[str]:
    """Run a supervised command's `stop`, if it has one, then end whatever is left of it."""
    problems = _run_stop(Command(**entry["stop"])) if entry["stop"] else []
    if supervisor := process_identity.find(entry):
        _end_descendants(supervisor)
    record.mark_done(entry["id"])
    return problems


def _run_stop(stop: Command) -> list[str]:
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        try:
            process = subprocess.Popen(
                stop.line,
                shell=True,
                cwd=stop.cwd,
                env=stop.environment(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            if process.wait(STOP_SECONDS) == 0:
                return []
            outcome = f"exited with {process.returncode}"
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            outcome = f"did not finish in {STOP_SECONDS} s"
        except OSError as error:
            outcome = f"could not run: {error}"
        output.seek(0)
        return [f"The stop command `{stop.line}` {outcome}.\n{output.read()[-2000:]}".rstrip()]


def _end_descendants(supervisor: psutil.Process) -> None:
    """Terminate the descendants, then kill any that remain. The supervisor exits with the last."""
    deadline = time.monotonic() + GRACE_SECONDS
    terminated: set[psutil.Process] = set()
    while process_identity.is_running(supervisor) and time.monotonic() < deadline:
        for process in set(_descendants(supervisor)) - terminated:
            terminated.add(process)
            with suppress(psutil.Error):
                process.terminate()
        time.sleep(0.01)
    _kill_with_descendants(supervisor)
    # Where orphans are not adopted (macOS), the supervisor's process group still contains them.
    if not psutil.LINUX:
        with suppress(OSError):
            os.killpg(supervisor.pid, signal.SIGKILL)


def _kill_with_descendants(parent: psutil.Process) -> None:
    processes = [*_descendants(parent), parent]
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
    deadline = time.monotonic() + GRACE_SECONDS
    while any(map(process_identity.is_running, processes)) and time.monotonic() < deadline:
        time.sleep(0.01)


def _descendants(parent: psutil.Process) -> list[psutil.Process]:
    try:
        return parent.children(recursive=True)
    except psutil.Error:
        return []


if __name__ == "__main__":
    sys.stdin.read()
    problems = clean_up(Record(Path(sys.argv[1])))
    with suppress(BrokenPipeError):
        print(json.dumps(problems), flush=True)
