"""The run record: a file that lists what a run has created and not yet removed.

It is stored beside the work folder, and is kept for as long as anything remains to clean up.
"""

import secrets
import tempfile
from pathlib import Path
from typing import Any, Self

from trivet.run.journal import Entry, Journal
from trivet.run.operating_system import is_own_file

VERSION = 1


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
