"""One run: its id, its work folder, and the files through which its workers cooperate."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self, TypeVar, cast
from urllib.parse import quote

from filelock import FileLock

from trivet.errors import SetupError, TrivetError
from trivet.run.cleanup import clean_up
from trivet.run.operating_system import DETACHED, after_fork, identify
from trivet.run.record import Journal, Record

T = TypeVar("T")


class Run:
    def __init__(self, record: Record) -> None:
        header = record.header
        self.record = record
        self.id: str = header["run_id"]
        self.workdir = Path(header["workdir"])
        self._cleaner: subprocess.Popen[bytes] | None = None
        self._pid = os.getpid()

    @classmethod
    def begin(cls, root: Path) -> Self:
        """Start a run that this process owns, for the project in `root`."""
        run_id = secrets.token_hex(6)
        workdir = Path(tempfile.gettempdir(), f"trivet-{run_id}")
        owner = identify(os.getpid())
        run = cls(Record.create(run_id, root=str(root), workdir=str(workdir), owner=owner))
        run._cleaner = subprocess.Popen(
            [sys.executable, "-P", "-m", "trivet.run.cleanup", run.record.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            **DETACHED,
        )
        # A forked child that held the pipe, as multiprocessing's do, would keep the run alive.
        assert run._cleaner.stdin
        after_fork(run._cleaner.stdin.close)
        workdir.mkdir(mode=0o700)
        (workdir / ".trivet").mkdir()
        return run

    @classmethod
    def join(cls, record_path: Path) -> Self:
        """Join a run as a worker. The run's clean-up ends this process if it is still running."""
        run = cls(Record(record_path))
        run.record.add("worker", **identify(os.getpid()))
        return run

    def end(self) -> list[str]:
        """Clean up once, if this process owns the run, and return any problems."""
        if self._cleaner is None or os.getpid() != self._pid:
            return []
        cleaner, self._cleaner = self._cleaner, None
        output, _ = cleaner.communicate()
        if not output:  # the clean-up process was killed
            return clean_up(self.record)
        return list(json.loads(output))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception_type: object, *_: object) -> None:
        problems = self.end()
        if problems and exception_type is None:
            raise SetupError("\n".join(problems))

    def file(self, name: str) -> Path:
        """Return a path for Trivet's own use, separate from what users put in `{workdir}`."""
        return self.workdir / ".trivet" / quote(name, safe="")

    @contextmanager
    def temporary_files_inside(self) -> Iterator[None]:
        """Have the processes that start meanwhile keep theirs in the work folder."""
        folder = self.file("tmp")
        folder.mkdir(exist_ok=True)
        tempfile.gettempdir()  # it remembers its answer, so this process's own files do not move
        earlier = {name: os.environ.get(name) for name in ("TMPDIR", "TEMP", "TMP")}
        os.environ.update(dict.fromkeys(earlier, str(folder)))
        try:
            yield
        finally:
            for name, value in earlier.items():
                os.environ.pop(name, None)
                if value is not None:
                    os.environ[name] = value

    def journal(self, name: str) -> Journal:
        return Journal(self.file(f"{name}.jsonl"))

    def once(self, key: str, work: Callable[[], T]) -> T:
        """Do `work` in the first worker that calls. Every worker gets its JSON result or error."""
        outcome_file = self.file(f"{key}.once")
        with FileLock(self.file(f"{key}.lock")):
            if not outcome_file.exists():
                # This remains if the worker dies, so that no other repeats half-done work.
                outcome_file.write_text(json.dumps({"error": f"{key} was interrupted."}))
                try:
                    outcome_file.write_text(json.dumps({"result": work()}))
                except Exception as error:
                    reason = str(error) if isinstance(error, TrivetError) else f"{key}: {error!r}"
                    outcome_file.write_text(json.dumps({"error": reason}))
                    raise
            outcome = json.loads(outcome_file.read_text())
        if "error" in outcome:
            raise SetupError(outcome["error"])
        return cast(T, outcome["result"])
