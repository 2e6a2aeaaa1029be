"""Timing whole processes in paired rounds, and writing the figures down."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from benchmarks.machine import environment

T = TypeVar("T")
Command = Sequence[str | Path]


class Invalid(Exception):
    """A contender failed, or did less than the whole job, so that no figure can be given."""


@dataclass(frozen=True)
class Options:
    scratch: Path
    rounds: int | None
    size: int | None
    only: Sequence[str] = ()


def timed(
    command: Command, folder: Path, statuses: Sequence[int] = (0,), says: str = "", **variables: str
) -> float:
    """Seconds from starting the process to its exit, which must have one of `statuses`.

    Its output must hold `says`.
    """
    env = environment(**variables)
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    if done.returncode not in statuses or says not in done.stdout:
        words = " ".join(map(str, command))
        raise Invalid(f"`{words}` exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return seconds


def in_rounds(contenders: Mapping[str, Callable[[], T]], rounds: int) -> dict[str, list[T]]:
    """Run each contender once a round. The order alternates, so that drift favours none."""
    results: dict[str, list[T]] = {name: [] for name in contenders}
    for number in range(rounds):
        print(f"round {number + 1} of {rounds}", file=sys.stderr)
        for name in list(contenders)[:: -1 if number % 2 else 1]:
            results[name].append(contenders[name]())
    return results


def ratios(numerators: Sequence[float], denominators: Sequence[float]) -> list[float]:
    return [above / below for above, below in zip(numerators, denominators, strict=True)]


def spread(values: Sequence[float], unit: str = "", places: int = 2) -> str:
    """The median, then the lowest and highest."""
    median = f"{statistics.median(values):.{places}f} {unit}".strip()
    extremes = f"{min(values):.{places}f} to {max(values):.{places}f}"
    return f"{median} ({extremes})" if len(values) > 1 else median


def table(header: Sequence[str], *rows: Sequence[str]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
