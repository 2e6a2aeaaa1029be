"""Ends the processes and removes the files that a run's record lists, and nothing else.

Each run starts this module as its clean-up process. Its standard input is a pipe that only the
run's owner holds, so it wakes up when the owner ends, even by SIGKILL.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import psutil

from trivet.run import operating_system
from trivet.run.operating_system import DETACHED, locked, started_by
from trivet.run.record import Entry, Record
from trivet.support import shell

GRACE_SECONDS = 5
STOP_SECONDS = 120


@dataclass(frozen=True)
class Command:
    line: str
    cwd: str
    env: dict[str, str] = field(default_factory=dict)
    words: list[str] | None = None
    """The program and its arguments, if the command needs no shell. `line` is then for display."""

    @classmethod
    def without_shell(cls, words: list[str], cwd: str, env: dict[str, str] | None = None) -> Self:
        """Use this for Trivet's own commands. cmd.exe cannot pass on every argument."""
        return cls(shell.join(words), cwd, env or {}, words)

    def environment(self) -> dict[str, str]:
        """Add `env` to this process's environment, and put this Python first on PATH."""
        merged = {"PYTHONUNBUFFERED": "1", **os.environ, **self.env}
        path = os.pathsep.join([str(Path(sys.executable).parent), merged.get("PATH", os.defpath)])
        return {**merged, "PATH": path}


def clean_up(record: Record) -> list[str]:
    """End the workers, then the processes, then remove the work folder. Return any problems."""
    # The clean-up process and `trivet clean` may both get here, and `stop` must run only once.
    try:
        with locked(record.path):
            return _clean_up_locked(record)
    except OSError as error:
        if not record.path.exists():  # the other one has finished
            return []
        return [f"The clean-up could not finish: {error}. Run `trivet clean` to try again."]


def _clean_up_locked(record: Record) -> list[str]:
    problems = []
    # Before the workers are killed, so that a browser can remove its own temporary files.
    for entry in record.outstanding("playwright"):
        driver = operating_system.find(entry)
        if driver:
            _end_descendants(driver, exits_by_itself=False)
        record.mark_done(entry["id"])
    # Workers go before the servers, because a running one may still start a process.
    for entry in record.outstanding("worker"):
        worker = operating_system.find(entry)
        if worker:
            _kill_with_descendants(worker)
        record.mark_done(entry["id"])
    for entry in reversed(record.outstanding("process")):
        problems += end_process(record, entry)
    for entry in record.outstanding("unsearched"):
        _remove_unsearched(entry)
        record.mark_done(entry["id"])
    workdir = record.header.get("workdir")
    if workdir:
        shutil.rmtree(workdir, ignore_errors=True)
    record.remove_if_settled()
    return problems


def _remove_unsearched(entry: Entry) -> None:
    """The run was killed before it could remove the secrets from these traces or HAR files."""
    for pattern in entry["patterns"]:
        for file in Path(entry["folder"]).glob(pattern):
            with suppress(OSError):
                if file.stat().st_mtime_ns != entry["earlier"]:  # or else the run did not write it
                    file.unlink()


def end_process(record: Record, entry: Entry) -> list[str]:
    """Run a supervised command's `stop`, if it has one, then end whatever is left of it."""
    problems = []
    if entry["stop"]:
        problems = _run_stop(Command(**entry["stop"]))
    supervisor = operating_system.find(entry)
    if supervisor:
        _end_descendants(supervisor)
    record.mark_done(entry["id"])
    return problems


def _run_stop(stop: Command) -> list[str]:
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        try:
            process = subprocess.Popen(
                stop.words or stop.line,
                shell=not stop.words,
                cwd=stop.cwd,
                env=stop.environment(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                **DETACHED,
            )
            if process.wait(STOP_SECONDS) == 0:
                return []
            outcome = f"exited with {process.returncode}"
        except subprocess.TimeoutExpired:
            _kill_with_descendants(psutil.Process(process.pid))
            process.wait()
            outcome = f"did not finish in {STOP_SECONDS} s"
        except OSError as error:
            outcome = f"could not run: {error}"
        output.seek(0)
        return [f"The stop command `{stop.line}` {outcome}.\n{output.read()[-2000:]}".rstrip()]


def _end_descendants(parent: psutil.Process, *, exits_by_itself: bool = True) -> None:
    """Terminate the descendants, then kill any that remain. A supervisor exits with the last."""
    deadline = time.monotonic() + GRACE_SECONDS
    awaited = {parent} if exits_by_itself else started_by(parent)
    terminated: set[psutil.Process] = set()
    while _any_running(awaited | terminated) and time.monotonic() < deadline:
        for process in started_by(parent) - terminated:
            terminated.add(process)
            with suppress(psutil.Error):
                process.terminate()
        time.sleep(0.01)
    _kill([*terminated, *started_by(parent), parent])


def _kill_with_descendants(parent: psutil.Process) -> None:
    _kill([*started_by(parent), parent])


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
    deadline = time.monotonic() + GRACE_SECONDS
    while _any_running(processes) and time.monotonic() < deadline:
        time.sleep(0.01)


def _any_running(processes: Collection[psutil.Process]) -> bool:
    return any(map(operating_system.is_running, processes))


if __name__ == "__main__":
    sys.stdin.read()
    problems = clean_up(Record(Path(sys.argv[1])))
    with suppress(OSError):  # the owner may have gone
        print(json.dumps(problems), flush=True)
