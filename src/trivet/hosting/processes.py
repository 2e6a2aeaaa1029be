"""Starts commands under a supervisor, and records them so that the run's clean-up ends them."""

import json
import subprocess
import sys
import threading
import time
from dataclasses import asdict
from pathlib import Path

import psutil
from pydantic import BaseModel

from trivet.errors import SetupError
from trivet.run import operating_system, supervisor
from trivet.run.cleanup import Command
from trivet.run.run import Run
from trivet.support.text import printable, without_colours

_TAIL_BYTES = 8000
_TAIL_LINES = 30


class Process(BaseModel, frozen=True):
    """A handle that any worker can use, even if another worker started the command."""

    name: str
    line: str
    pid: int
    started: float
    log: Path
    exit_file: Path
    has_stop: bool
    entry_id: str

    def exit_code(self) -> int | None:
        if not self.exit_file.exists():
            return None
        text = self.exit_file.read_text()  # empty while it is being written
        return int(text) if text else None

    def supervisor(self) -> psutil.Process | None:
        return operating_system.find({"pid": self.pid, "started": self.started})

    def has_died(self) -> bool:
        """Whether it died. A launcher may exit with 0 and leave children, or work for `stop`."""
        has_no_processes = self.supervisor() is None
        code = self.exit_code()
        return bool(code) or (has_no_processes and not (self.has_stop and code == 0))

    def output(self) -> str:
        """Return the last lines of the command's standard output and standard error."""
        with self.log.open("rb") as log:
            log.seek(max(0, self.log.stat().st_size - _TAIL_BYTES))
            text = without_colours(log.read().decode(errors="replace"))
        return printable("\n".join(text.splitlines()[-_TAIL_LINES:]))

    def lines_between(self, start: int, end: int) -> str:
        """Return the output between two offsets, less a line that began before the first."""
        with self.log.open("rb") as log:
            if start:
                log.seek(start - 1)
                log.readline()
            content = log.read(max(0, end - log.tell()))
        return without_colours(content.decode(errors="replace"))

    def describe(self) -> str:
        code = self.exit_code()
        state = "" if code is None else f" exited with {code}"
        lines = "".join(f"\n  | {line}" for line in self.output().splitlines())
        return f"{self.name} `{self.line}`{state}. Its last output:{lines or ' (none)'}"


def start(
    run: Run, name: str, command: Command, stop: Command | None = None, *, is_server: bool = True
) -> Process:
    """Start a command. `name` must be unique in the run, and appears in messages."""
    log, exit_file = run.file(f"{name}.log"), run.file(f"{name}.exit")
    if not Path(command.cwd).is_dir():
        raise SetupError(f"{name} cannot start in {command.cwd}: there is no such folder.")
    with log.open("ab") as output:
        parent = subprocess.Popen(
            [sys.executable, "-I", "-S", supervisor.__file__],
            cwd=command.cwd,
            env=command.environment(),
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            **operating_system.DETACHED,
        )
    identity = operating_system.identify(parent.pid)
    entry_id = run.record.add("process", **identity, stop=asdict(stop) if stop else None)
    order = {
        "line": command.line,
        "words": command.words,
        "exit_file": str(exit_file),
        "is_server": is_server,
        "adopts_orphans": operating_system.ADOPTS_ORPHANS,
    }
    message = json.dumps(order).encode()
    threading.Thread(target=parent.communicate, args=[message], daemon=True).start()
    return Process(
        name=name,
        line=command.line,
        log=log,
        exit_file=exit_file,
        has_stop=stop is not None,
        entry_id=entry_id,
        **identity,
    )


def run_to_end(run: Run, name: str, command: Command, *, check: bool = True) -> Process:
    """Run a command and wait for it. Anything that it leaves running ends with the run."""
    process = start(run, name, command, is_server=False)
    while process.exit_code() is None and process.supervisor():
        time.sleep(0.01)
    if check and process.exit_code() != 0:
        raise SetupError(process.describe())
    return process
