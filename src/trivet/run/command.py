"""A command with the folder and environment that it runs in."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from trivet import shell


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
