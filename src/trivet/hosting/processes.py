"""Starting commands that the run's clean-up is sure to find."""

import json
import re
import subprocess
import sys
import threading
import time
from dataclasses import asdict
from pathlib import Path

import psutil
from pydantic import BaseModel

from trivet.errors import SetupError
from trivet.run import process_identity, supervisor
from trivet.run.command import Command
from trivet.run.run import Run
from trivet.text import printable

_TAIL_BYTES = 8000
_TAIL_LINES = 30
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")


class Process(BaseModel, frozen=True):
    """A handle that any worker can use, whichever one started the command."""

    name: str
    line: str
    pid: int
    started: float
    log: Path
    exit_file: Path
    has_stop: bool
    entry_id: str

    def exit_code(self) -> int | None:
        text = self.exit_file.read_text() if self.exit_file.exists() else ""
        return int(text) if text else None

    def supervisor(self) -> psutil.Process | None:
        return process_identity.find({"pid": self.pid, "started": self.started})

    def has_died(self) -> bool:
        """A launcher may exit 0 and leave behind its children, or something for `stop` to end."""
        is_empty = self.supervisor() is None
        code = self.exit_code()
        return bool(code) or (is_empty and not (self.has_stop and code == 0))

    def output(self) -> str:
        """The last lines of its standard output and error."""
        with self.log.open("rb") as log:
            log.seek(max(0, self.log.stat().st_size - _TAIL_BYTES))
            text = _COLOURS.sub("", log.read().decode(errors="replace"))
        return printable("\n".join(text.splitlines()[-_TAIL_LINES:]))

    def describe(self) -> str:
        code = self.exit_code()
        state = "" if code is None else f" exited with {code}"
        lines = "".join(f"\n  | {line}" for line in self.output().splitlines())
        return f"{self.name} `{self.line}`{state}. Its last output:{lines or ' (none)'}"


def start(
    run: Run, name: str, command: Command, stop: Command | None = None, *, is_server: bool = True
) -> Process:
    """`name` is unique in the run, and is what messages call the process."""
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
            start_new_session=True,
        )
    who = process_identity.identify(parent.pid)
    entry_id = run.record.add("process", **who, stop=asdict(stop) if stop else None)
    order = {"line": command.line, "exit_file": str(exit_file), "is_server": is_server}
    threading.Thread(
        target=parent.communicate, args=[json.dumps(order).encode()], daemon=True
    ).start()
    return Process(
        name=name,
        line=command.line,
        log=log,
        exit_file=exit_file,
        has_stop=stop is not None,
        entry_id=entry_id,
        **who,
    )


def run_to_end(run: Run, name: str, command: Command, *, check: bool = True) -> Process:
    """Wait for the command itself; anything that it leaves running ends with the run."""
    process = start(run, name, command, is_server=False)
    while process.exit_code() is None and process.supervisor():
        time.sleep(0.01)
    if check and process.exit_code() != 0:
        raise SetupError(process.describe())
    return process
