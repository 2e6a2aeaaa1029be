"""Reads what a deployment's servers have printed since they were last asked."""

import re
import time
from collections.abc import Iterable, Iterator

from trivet.hosting.processes import Process
from trivet.support.text import counted, shortened

_MAX_BYTES = 2**22
_MAX_LINES = 200
_MAX_LINE_LENGTH = 2000
_QUIET_SECONDS = 0.1
_LONGEST_WAIT = 0.5
_SUCCESSFUL_REQUEST = re.compile(r' HTTP/[\d.]+"? [23]\d\d\b')


class ServerOutput:
    def __init__(self) -> None:
        self._read_up_to: dict[Process, int] = {}

    def follow(self, processes: Iterable[Process]) -> None:
        """Add these servers, without what they have printed so far."""
        self._read_up_to |= {process: _size(process) for process in processes}

    def skip(self) -> None:
        self.follow(list(self._read_up_to))

    def wait_until_quiet(self) -> None:
        """Many servers print a traceback only after they have sent the response."""
        deadline = time.monotonic() + _LONGEST_WAIT
        sizes: list[int] = []
        while sizes != list(map(_size, self._read_up_to)) and time.monotonic() < deadline:
            sizes = list(map(_size, self._read_up_to))
            time.sleep(_QUIET_SECONDS)

    def take(self) -> Iterator[tuple[str, str]]:
        """Yield each server's name, with what is new in its output."""
        for process, start in self._read_up_to.items():
            end = self._read_up_to[process] = _size(process)
            if end > start:
                yield process.name, process.lines_between(max(start, end - _MAX_BYTES), end)


def abridged(output: str) -> str:
    """Keep long output's last lines. Requests that succeeded would crowd a traceback out."""
    lines = kept = output.rstrip().splitlines()
    if len(lines) > _MAX_LINES:
        kept = [line for line in lines if not _SUCCESSFUL_REQUEST.search(line)][-_MAX_LINES:]
        kept.insert(0, f"({counted(len(lines) - len(kept), 'line')} left out)")
    return "\n".join(shortened(line, _MAX_LINE_LENGTH) for line in kept)


def _size(process: Process) -> int:
    try:
        return process.log.stat().st_size
    except FileNotFoundError:  # a held server has ended, and its test says so
        return 0
