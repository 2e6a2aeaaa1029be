"""The Claim type: one assertion, for one case of its test."""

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

    @property
    def function(self) -> tuple[str, str]:
        return self.path, self.scope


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
    """A fingerprint that is the same for assertions that differ only in formatting."""
    resolved: int
    """Like `written`, but with each name replaced by what was assigned to it."""
    test_body: int = 0
    """A fingerprint of the test's whole body, which identifies the test after it is renamed."""
    case: str = ""
    values: Mapping[str, Value] = field(default_factory=dict)
    conditions: tuple[Condition, ...] = ()
    is_in_test: bool = True
    helper: tuple[str, str] | None = None
    """The path and scope of the project's helper function, if the claim is a call to one."""
    inlined: Callable[[], list["Claim"]] = list
    """Returns the helper's assertions, as if they were written in place of the call."""

    @property
    def value_keys(self) -> frozenset[tuple[str, int]]:
        return frozenset((name, value.key) for name, value in self.values.items())

    def conflicts(self, other: "Claim") -> list[str]:
        shared = self.values.keys() & other.values.keys()
        return sorted(name for name in shared if self.values[name].key != other.values[name].key)

    def conditions_beyond(self, other: "Claim") -> list[Condition]:
        known = {key for condition in other.conditions for key in condition.keys}
        return [condition for condition in self.conditions if known.isdisjoint(condition.keys)]


class ParseError(Exception):
    """A file that cannot be parsed. The message says where and why."""
