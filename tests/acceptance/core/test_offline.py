"""`make test-offline` proves its isolation before it runs anything."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TOOL = Path(__file__).parents[3] / "tools/offline.py"


def offline(folder, unshare):
    """With a script in place of `unshare`, as on a machine where that refuses or does nothing."""
    (folder / "unshare").write_text(f"#!/bin/sh\n{unshare}")
    (folder / "unshare").chmod(0o755)
    env = {**os.environ, "PATH": f"{folder}:{os.environ['PATH']}"}
    command = [sys.executable, TOOL, "touch", folder / "ran"]
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("unshare", "reason"),
    [
        ("echo 'Operation not permitted' >&2; exit 1", "not allowed here: Operation not permitted"),
        ('shift 2; exec "$@"', "the listener outside can still be reached"),
    ],
)
def test_without_real_isolation_nothing_runs(tmp_path, unshare, reason):
    result = offline(tmp_path, unshare)

    assert (result.returncode, reason in result.stderr) == (2, True), result.stderr
    assert not (tmp_path / "ran").exists()
