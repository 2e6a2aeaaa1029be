"""One assertion, for one case of its test."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

NEVER_RUN = "never run"


@dataclass(frozen=True)
class Location:
    """Where an assertion is written."""

    path: str
    line: int
    scope: str
    text: str


@dataclass(frozen=True)
class Value:
    """What a name stands for: an expected value, a locator, or a parameter of the case."""

    text: str
    key: int


@dataclass(frozen=True)
class Condition:
    """Something that can keep an assertion from running, or from failing its test."""

    text: str
    keys: frozenset[object]


@dataclass(frozen=True, eq=False)
class Claim:
    site: Location
    written: int
    """The same for assertions that differ only in layout."""
    resolved: int
    """As `written`, with each name replaced by what was assigned to it."""
    setting: int = 0
    """Stands for the test's whole body, and so tells a renamed test from its neighbours."""
    case: str = ""
    values: Mapping[str, Value] = field(default_factory=dict)
    conditions: tuple[Condition, ...] = ()
    is_in_test: bool = True
    helper: tuple[str, str] | None = None
    """For a call to a helper of the project's own: the helper's path and scope."""
    inlined: Callable[[], list["Claim"]] = list
    """The helper's assertions, as if they were written in place of the call."""

    def conflicts(self, other: "Claim") -> list[str]:
        shared = self.values.keys() & other.values.keys()
        return sorted(name for name in shared if self.values[name].key != other.values[name].key)

    def conditions_beyond(self, other: "Claim") -> list[Condition]:
        known = {key for condition in other.conditions for key in condition.keys}
        return [condition for condition in self.conditions if known.isdisjoint(condition.keys)]


class ParseError(Exception):
    """A file that cannot be parsed. The message says where and why."""
