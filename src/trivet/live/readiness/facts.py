"""A fact that the readiness gate waits for, and the values that the facts' checks found."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

from trivet.errors import SetupError
from trivet.live.api import Api

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Fact(Generic[T]):
    """Something that the Product API must show before any test starts.

    `check` returns what it found. The fact is not met yet while that is false, empty or None,
    or while `check` fails an assertion, a look-up or a validation. On a surface without the
    capability in `needs`, the fact is skipped.
    """

    name: str
    check: Callable[[Api], T | None]
    needs: str | None = None


class Found:
    """What each fact's check returned when the readiness gate passed. Read it as `found[fact]`."""

    def __init__(self, values: Mapping[Fact[Any], Any]) -> None:
        self._values = values

    def __getitem__(self, fact: Fact[T]) -> T:
        if fact not in self._values:
            raise SetupError(
                f"The gate did not wait for the fact {fact.name!r}. For a fact that needs a "
                "capability, use found.get(fact), which is None where the fact is skipped."
            )
        return cast(T, self._values[fact])

    def get(self, fact: Fact[T]) -> T | None:
        """Return the fact's value, or None if the fact was skipped on this surface."""
        return self._values.get(fact)
