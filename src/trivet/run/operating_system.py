"""What differs between Linux, macOS and Windows when a run handles processes and files.

`supervisor.py` has its own share, because it can import only the standard library.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import psutil

ADOPTS_ORPHANS = sys.platform == "linux"
"""Whether a supervisor can become the parent of a process whose own parent has exited."""
HAS_SIGNALS = sys.platform != "win32"
"""Whether a process can handle the request to terminate. Windows ends it at once."""
LISTS_ORPHANS = sys.platform != "win32"
"""Whether `started_by` includes a process whose parent has exited."""

if sys.platform == "win32":
    from filelock import FileLock

    DETACHED: dict[str, Any] = {
        "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    }

    def locked(path: Path) -> AbstractContextManager[object]:
        # Windows can neither read a locked file nor delete an open one.
        return FileLock(f"{path}.lock")

    def appending(path: Path) -> AbstractContextManager[object]:
        # O_APPEND is a seek and then a write here, so two writers could overwrite each other.
        return FileLock(f"{path}.append")

    def is_own_file(path: Path) -> bool:
        # Each user has a temporary folder of their own, unless TEMP names a shared one.
        return Path.home().resolve() in path.resolve().parents

    def after_fork(action: Callable[[], object]) -> None:
        """Windows has no fork."""

    def _session_members(leader: int) -> list[psutil.Process]:
        return []  # the supervisor's job object ends them

else:
    import fcntl

    DETACHED: dict[str, Any] = {"start_new_session": True}
    """Arguments of `Popen` for a process that outlives this one, and that Ctrl-C does not reach."""

    @contextmanager
    def locked(path: Path) -> Iterator[None]:
        """Lock a file that exists. FileLock would empty it, or leave a second file behind."""
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def appending(path: Path) -> AbstractContextManager[object]:
        return nullcontext()

    def is_own_file(path: Path) -> bool:
        return path.lstat().st_uid == os.getuid()

    def after_fork(action: Callable[[], object]) -> None:
        os.register_at_fork(after_in_child=action)

    def _session_members(leader: int) -> list[psutil.Process]:
        members = []
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                if pid not in (0, leader) and os.getsid(pid) == leader:
                    members.append(psutil.Process(pid))
        return members


def started_by(parent: psutil.Process) -> set[psutil.Process]:
    """Return a process's descendants, and the orphans that are still in its session."""
    found = set(_session_members(parent.pid))
    descendants: set[psutil.Process] = set()
    for process in (parent, *found):
        if process not in descendants:
            with suppress(psutil.Error):
                descendants.update(process.children(recursive=True))
    return found | descendants


def listening_pids(port: int) -> set[int]:
    """Return the processes that listen on a TCP port, as far as this user may know."""
    try:
        sockets: list[tuple[int | None, Any]] = [(s.pid, s) for s in psutil.net_connections("tcp")]
    except psutil.AccessDenied:  # macOS shows the whole table only to root
        sockets = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                sockets += [(process.pid, each) for each in process.net_connections("tcp")]
    return {
        pid
        for pid, each in sockets
        if pid and each.status == psutil.CONN_LISTEN and each.laddr and each.laddr.port == port
    }


def identify(pid: int) -> dict[str, Any]:
    return {"pid": pid, "started": _started(pid)}


def find(identity: Mapping[str, Any]) -> psutil.Process | None:
    """Return the process that `identify` described, if it is still running."""
    try:
        process = psutil.Process(identity["pid"])
        same = abs(_started(process.pid) - identity["started"]) < 0.005
    except psutil.Error:
        return None
    if same and is_running(process):
        return process
    return None


def is_running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _started(pid: int) -> float:
    """When the clock is set, psutil moves every start time. So count from one that moves too."""
    origin = 0.0
    if psutil.LINUX:
        origin = psutil.boot_time()
    elif psutil.MACOS:
        origin = psutil.Process(1).create_time()
    return psutil.Process(pid).create_time() - origin
