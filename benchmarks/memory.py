"""Timing a command while sampling the memory of its processes."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import NamedTuple

import psutil

from benchmarks.timing import Invalid


class Sample(NamedTuple):
    seconds: float
    peak_bytes: int


def with_peak_memory(timed_command: Callable[[], float], seconds_between_readings: float) -> Sample:
    if sys.platform != "linux":
        raise Invalid("Only Linux reports proportional set size.")
    peak = 0
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(timed_command)
        while wait([running], seconds_between_readings).not_done:
            peak = max(peak, memory_of_descendants())
    return Sample(running.result(), peak)


def memory_of_descendants() -> int:
    """Proportional set size counts a page that processes share once, as Chromium's do many."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total
