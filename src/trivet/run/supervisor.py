"""The parent of one command. It lives for as long as any process that the command leaves behind.

It is a script that needs only the standard library. The command arrives on standard input only
after this process is in the run's record, so that nothing starts unrecorded.
"""

import ctypes
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

_POLL_SECONDS = 0.05


def _start(order: dict[str, Any], **options: Any) -> subprocess.Popen[bytes]:
    # Some servers quit when their input ends, whereas a build must not wait for input.
    stdin = subprocess.PIPE if order["is_server"] else subprocess.DEVNULL
    return subprocess.Popen(
        order["words"] or order["line"], shell=not order["words"], stdin=stdin, **options
    )


def _record_exit(order: dict[str, Any], code: int) -> None:
    Path(order["exit_file"]).write_text(str(code))


if sys.platform == "win32":
    from ctypes.wintypes import DWORD, HANDLE

    _BASIC_ACCOUNTING_INFORMATION, _EXTENDED_LIMIT_INFORMATION = 1, 9
    _LIMIT_KILL_ON_JOB_CLOSE = 0x2000

    class _Limits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with the unused fields grouped."""

        _fields_ = (
            ("time_limits", ctypes.c_int64 * 2),
            ("flags", DWORD),
            ("working_set_sizes", ctypes.c_size_t * 2),
            ("process_limit", DWORD),
            ("affinity", ctypes.c_size_t),
            ("classes", DWORD * 2),
            ("io_counters", ctypes.c_uint64 * 6),
            ("memory", ctypes.c_size_t * 4),
        )

    class _Accounts(ctypes.Structure):
        """JOBOBJECT_BASIC_ACCOUNTING_INFORMATION."""

        _fields_ = (
            ("times", ctypes.c_int64 * 4),
            ("page_faults", DWORD),
            ("total_processes", DWORD),
            ("active_processes", DWORD),
            ("terminated_processes", DWORD),
        )

    def _check(result: int) -> int:
        if not result:
            raise ctypes.WinError(ctypes.get_last_error())
        return result

    def supervise(order: dict[str, Any]) -> None:
        """Join a job object. Windows ends all of its processes when this one ends."""
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        kernel.CreateJobObjectW.restype = kernel.GetCurrentProcess.restype = HANDLE
        job = HANDLE(_check(kernel.CreateJobObjectW(None, None)))
        limits, accounts = _Limits(flags=_LIMIT_KILL_ON_JOB_CLOSE), _Accounts()
        setting = _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
        query = _BASIC_ACCOUNTING_INFORMATION, ctypes.byref(accounts), ctypes.sizeof(accounts)
        _check(kernel.SetInformationJobObject(job, *setting))
        _check(kernel.AssignProcessToJobObject(job, HANDLE(kernel.GetCurrentProcess())))
        command = _start(order)
        _record_exit(order, command.wait())
        while kernel.QueryInformationJobObject(job, *query, None) and accounts.active_processes > 1:
            time.sleep(_POLL_SECONDS)

else:
    _PR_SET_CHILD_SUBREAPER = 36

    def supervise(order: dict[str, Any]) -> None:
        if order["adopts_orphans"]:
            _adopt_orphans(order)
        else:
            _watch_process_group(order)

    def _adopt_orphans(order: dict[str, Any]) -> None:
        # Daemons that detach from their launcher become our children, not init's.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        command = _start(order)
        with suppress(ChildProcessError):
            while True:
                pid, status = os.wait()
                if pid == command.pid:
                    _record_exit(order, os.waitstatus_to_exitcode(status))

    def _watch_process_group(order: dict[str, Any]) -> None:
        # After `server &`, the server is init's child, but it is still in the shell's group.
        command = _start(order, process_group=0)
        _record_exit(order, command.wait())
        with suppress(ProcessLookupError, PermissionError):
            while True:
                os.killpg(command.pid, 0)
                time.sleep(_POLL_SECONDS)


if __name__ == "__main__":
    message = sys.stdin.read()
    if message:
        supervise(json.loads(message))
