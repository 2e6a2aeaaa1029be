"""The parent of one command, and of every process that the command leaves behind.

It is a script that needs only the standard library. The command arrives on standard input only
after this process is in the run's record, so that nothing starts unrecorded.
"""

import ctypes
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

_PR_SET_CHILD_SUBREAPER = 36


def supervise(order: dict[str, Any]) -> None:
    if sys.platform == "linux":
        # Daemons that detach from their launcher become our children, not init's.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    # Some servers quit when their input ends, whereas a build must not wait for input.
    stdin = subprocess.PIPE if order["is_server"] else subprocess.DEVNULL
    command = subprocess.Popen(order["line"], shell=True, stdin=stdin)
    with suppress(ChildProcessError):
        while True:
            pid, status = os.wait()
            if pid == command.pid:
                Path(order["exit_file"]).write_text(str(os.waitstatus_to_exitcode(status)))


if __name__ == "__main__" and (message := sys.stdin.read()):
    supervise(json.loads(message))
