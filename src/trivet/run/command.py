"""A shell command with the folder and environment that it runs in."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Command:
    line: str
    cwd: str
    env: dict[str, str] = field(default_factory=dict)

    def environment(self) -> dict[str, str]:
        """Add `env` to this process's environment, and put this Python first on PATH."""
        merged = {"PYTHONUNBUFFERED": "1", **os.environ, **self.env}
        path = os.pathsep.join([str(Path(sys.executable).parent), merged.get("PATH", os.defpath)])
        return {**merged, "PATH": path}
