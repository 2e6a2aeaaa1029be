"""Divides a pool's slots into the groups that each share one resource."""

from collections.abc import Callable, Sequence

from trivet.errors import ConfigError


def pack(
    names: Sequence[str], value_of: Callable[[list[str]], str], max_bytes: int, max_slots: int
) -> list[list[str]]:
    """Return the fewest groups, in order, for which `value_of(group)` is within `max_bytes`."""

    def size(group: list[str]) -> int:
        return len(value_of(group).encode())

    groups: list[list[str]] = []
    for name in names:
        if groups and len(groups[-1]) < max_slots and size([*groups[-1], name]) <= max_bytes:
            groups[-1].append(name)
        elif (alone := size([name])) <= max_bytes:
            groups.append([name])
        else:
            raise ConfigError(
                f"The slot {name} alone makes a shared value of {alone:,} bytes, and the pool's "
                f"`group_bytes` allows {max_bytes:,}."
            )
    return groups
