"""Divides tests among shards, and keeps the file of durations by which they are balanced."""

import heapq
import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from statistics import median
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from trivet.errors import ConfigError
from trivet.support.files import write_file

DURATIONS_FILE = "trivet-durations.json"


class _Durations(BaseModel):
    version: Literal[1]
    seconds: dict[str, Annotated[float, Field(ge=0, le=1e9)]]


def split(
    shares: Mapping[str, Collection[str]], seconds: Mapping[str, float], count: int
) -> dict[str, int]:
    """Return each test's shard, from 1. `shares` names what each test shares with others.

    Every shard works this out for itself, so it depends on nothing but the arguments' contents.
    """
    # Whole milliseconds add up to the same in any order.
    recorded = {test: max(1, round(seconds[test] * 1000)) for test in shares if test in seconds}
    usual = round(median(recorded.values() or [1]))
    groups = [(sum(recorded.get(test, usual) for test in g), g) for g in _groups(shares)]
    loads = [(0, shard) for shard in range(1, min(count, len(groups)) + 1)]
    shard_of: dict[str, int] = {}
    for weight, group in sorted(groups, key=lambda each: (-each[0], min(each[1]))):
        load, shard = loads[0]
        heapq.heapreplace(loads, (load + weight, shard))
        shard_of |= dict.fromkeys(group, shard)
    return shard_of


def _groups(shares: Mapping[str, Collection[str]]) -> list[list[str]]:
    """Put two tests together if they share something, directly or through other tests."""
    users = defaultdict(list)
    for test, things in shares.items():
        for thing in things:
            users[thing].append(test)
    groups, placed = [], set()
    for first in shares:
        if first in placed:
            continue
        group = [first]
        placed.add(first)
        for test in group:  # it grows as we go
            for thing in shares[test]:
                others = set(users.pop(thing, ())) - placed
                placed |= others
                group += others
        groups.append(group)
    return groups


def read_durations(root: Path) -> dict[str, float]:
    file = root / DURATIONS_FILE
    try:
        return _Durations.model_validate(json.loads(file.read_bytes())).seconds
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise ConfigError(f"Cannot read {file}: {error.strerror}.") from None
    except (ValueError, RecursionError):
        raise ConfigError(
            f"{file} is not a file of durations that this Trivet can read. Delete it, and write "
            "it again with `trivet report --save-durations`."
        ) from None


def save_durations(root: Path, measured: Mapping[str, float]) -> None:
    """Keep the entries of other test files that still exist, since another job may run those."""
    files = {_file_of(test) for test in measured}
    kept = {
        test: seconds
        for test, seconds in read_durations(root).items()
        if _file_of(test) not in files and _exists(root / _file_of(test))
    }
    seconds = kept | {test: round(value, 2) for test, value in measured.items()}
    text = json.dumps({"version": 1, "seconds": dict(sorted(seconds.items()))}, indent=2)
    write_file(root / DURATIONS_FILE, text + "\n")


def _file_of(test: str) -> str:
    return test.partition("::")[0]


def _exists(path: Path) -> bool:
    # A docs suite's generated tests may be named after a file that its folder does not have.
    return path.exists() or (path.name == "site" and path.parent.exists())
