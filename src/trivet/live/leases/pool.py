"""What a user tells Trivet about one kind of server-side state."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Slot(Generic[T]):
    """A repository, a tenant or an account, as the server describes it."""

    name: str
    identity: str | int
    """What the server never gives twice, even to a later slot of the same name."""
    stamp: str
    """The text that `Pool.create` was given, as the server now holds it."""
    value: T
    """Whatever a test needs in order to use the slot."""
    shared: Any = None
    """What `Pool.deploy_shared` returned for this slot's group. Trivet fills it in."""


class Pool(ABC, Generic[T]):
    """How to create, find and delete the slots of one pool.

    The constructor may ask for `api`, `base_url`, `services`, `surface` and `keys` by name.
    """

    @abstractmethod
    def create(self, name: str, stamp: str) -> Slot[T] | None:
        """Create the slot with its stamp in one atomic request. None if the name is taken."""

    @abstractmethod
    def find(self, name: str) -> Slot[T] | None:
        """The slot that has this name now, whoever made it. None if there is none."""

    @abstractmethod
    def delete(self, slot: Slot[T]) -> None:
        """Delete the slot, and return once it is gone."""

    def cleanup_steps(self, slot: Slot[T]) -> Iterable[Callable[[], object]]:
        """What must happen before `delete`. The slot's identity is confirmed before each step."""
        return ()

    def diagnose(self, slot: Slot[T]) -> str:
        """Text for a failed test's report, gathered while the slot still exists."""
        return ""

    def deploy_shared(self, group: str) -> Any:
        """Deploy what a group's slots share, and return JSON about it. `group` is unique."""
        return None

    def remove_shared(self, group: str) -> None:
        """Remove what `deploy_shared` made, or began to make, for this group."""
        return
