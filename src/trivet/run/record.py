"""Journals, which several processes append to, and the record of what a run has not yet removed.

The record is stored beside the work folder, and is kept for as long as anything remains.
"""

import json
import os
import secrets
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from trivet.run.operating_system import appending, find, is_own_file

Entry = dict[str, Any]

VERSION = 2
"""A record of another version names commands that this Trivet may lack, and is left alone."""


@dataclass(frozen=True)
class Journal:
    path: Path

    def append(self, entry: Entry) -> None:
        descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        # One unbuffered write, so that lines from different processes cannot interleave.
        with appending(self.path), os.fdopen(descriptor, "wb", buffering=0) as file:
            file.write(json.dumps(entry).encode() + b"\n")

    def read(self) -> list[Entry]:
        try:
            *whole_lines, _being_written = self.path.read_bytes().split(b"\n")
        except FileNotFoundError:
            return []
        return [json.loads(line) for line in whole_lines]


class Record:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._journal = Journal(path)

    @classmethod
    def create(cls, run_id: str, **header: Any) -> Self:
        record = cls(Path(tempfile.gettempdir(), f"trivet-{run_id}.record"))
        record.path.touch(mode=0o600, exist_ok=False)
        record._journal.append({"version": VERSION, "run_id": run_id, **header})
        return record

    @classmethod
    def on_this_machine(cls) -> list[Self]:
        """Return only this user's records, since they name commands to run and processes to end."""
        paths = Path(tempfile.gettempdir()).glob("trivet-*.record")
        return [cls(path) for path in sorted(paths) if _is_ours(path)]

    @classmethod
    def of_project(cls, root: Path) -> list[Self]:
        current = [each for each in cls.on_this_machine() if each.header.get("version") == VERSION]
        return [each for each in current if each.header.get("root") == str(root)]

    @property
    def is_running(self) -> bool:
        """Whether the process that began the run still exists."""
        owner = self.header.get("owner")
        return bool(owner and find(owner))

    @property
    def header(self) -> Entry:
        return next(iter(self._journal.read()), {})

    def add(self, kind: str, **data: Any) -> str:
        entry_id = secrets.token_hex(8)
        self._journal.append({**data, "kind": kind, "id": entry_id})
        return entry_id

    def mark_done(self, entry_id: str) -> None:
        self._journal.append({"settled": entry_id})

    def outstanding(self, kind: str | None = None) -> list[Entry]:
        """Return the entries that have not been cleaned up yet, oldest first."""
        lines = self._journal.read()
        settled = {line["settled"] for line in lines if "settled" in line}
        entries = (line for line in lines if "id" in line and line["id"] not in settled)
        return [entry for entry in entries if kind in (None, entry["kind"])]

    def remove_if_settled(self) -> None:
        if not self.outstanding():
            self.path.unlink(missing_ok=True)


def _is_ours(path: Path) -> bool:
    try:
        return is_own_file(path)
    except FileNotFoundError:
        return False
