"""An append-only file of JSON lines that several processes write at once."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trivet.run.operating_system import appending

Entry = dict[str, Any]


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
