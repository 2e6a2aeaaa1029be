"""A copy of the repository that can be broken, and pytest run inside it."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from defects.defect import CannotRun, Defect
from defects.watcher import FAILURES

REPOSITORY = Path(__file__).resolve().parents[1]
_OUTPUTS = {"dist", "reports", "site", FAILURES}  # at the top only
_NEVER_COPIED = shutil.ignore_patterns(
    ".git", ".venv", ".*_cache", ".coverage*", "__pycache__", "node_modules", "test-results"
)
_WHERE = """
from importlib.util import find_spec
print(find_spec("fleet").origin, find_spec("scenario").origin, sep="\\n")
"""


@dataclass(frozen=True)
class Outcome:
    status: int
    output: str
    failures: dict[str, str]  # each failed test's id, and its message


class Scratch:
    def __init__(self, root: Path, source: Path = REPOSITORY) -> None:
        def left_out(folder: str, names: list[str]) -> set[str]:
            return _NEVER_COPIED(folder, names) | (_OUTPUTS if Path(folder) == source else set())

        self.root = root.resolve()
        shutil.copytree(source, root, ignore=left_out)
        # Fleet and the scenario are installed from the repository. PYTHONPATH comes before that.
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
        self._environment = inherited | {"PYTHONPATH": str(self.root / "demo")}
        self._require_own_demo()

    def plant(self, defect: Defect) -> None:
        (self.root / defect.file).write_text(defect.applied_to(self.root), "utf-8")

    def pytest(self, *arguments: str) -> Outcome:
        record = self.root / FAILURES
        record.unlink(missing_ok=True)
        done = self._python("-m", "pytest", "-q", "-p", "defects.watcher", *arguments)
        failures = json.loads(record.read_text()) if record.exists() else {}
        return Outcome(done.returncode, done.stdout, failures)

    def _require_own_demo(self) -> None:
        for line in self._python("-c", _WHERE).stdout.splitlines():
            if not Path(line).is_relative_to(self.root):
                raise CannotRun(f"The scratch copy would not run its own demo/, but: {line}")

    def _python(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [sys.executable, *arguments],
            cwd=self.root,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
