"""Divides tests among shards. The result depends on nothing but the arguments' contents."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Mapping
from statistics import median


def split(
    shares: Mapping[str, Collection[str]], seconds: Mapping[str, float], count: int
) -> dict[str, int]:
    """Return each test's shard, from 1. `shares` names what each test shares with others."""
    # Whole milliseconds add up to the same in any order.
    recorded = {test: max(1, round(seconds[test] * 1000)) for test in shares if test in seconds}
    usual = round(median(recorded.values())) if recorded else 1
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
