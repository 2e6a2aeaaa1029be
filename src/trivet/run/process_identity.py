"""Identifies a process by its id and its start time, because ids are reused."""

from collections.abc import Mapping
from typing import Any

import psutil


def identify(pid: int) -> dict[str, Any]:
    return {"pid": pid, "started": _started(psutil.Process(pid))}


def find(identity: Mapping[str, Any]) -> psutil.Process | None:
    """Return the process that `identify` described, if it is still running."""
    try:
        process = psutil.Process(identity["pid"])
        same = abs(_started(process) - identity["started"]) < 0.005
    except psutil.Error:
        return None
    return process if same and is_running(process) else None


def is_running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _started(process: psutil.Process) -> float:
    # Linux counts from boot, and its boot time moves whenever the clock is set.
    return process.create_time() - (psutil.boot_time() if psutil.LINUX else 0)
