"""The base class for a user's pool, and its slots."""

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
    """An id that the server never reuses, even for a later slot of the same name."""
    stamp: str
    """The text that `Pool.create` was given, as the server now holds it."""
    value: T
    """Whatever a test needs in order to use the slot."""
    shared: Any = None
    """What `Pool.deploy_shared` returned for this slot's group. Trivet fills it in."""


class Pool(ABC, Generic[T]):
    """How to create, find and delete the slots of one pool.

    The constructor may ask for `api`, `base_url`, `services`, `surface`, `keys` and `forge`.
    On a server that the run starts, a pool may define only `create`. Its slots then have new
    names, and last until that server ends.
    """

    @abstractmethod
    def create(self, name: str, stamp: str) -> Slot[T] | None:
        """Create the slot with its stamp in one atomic request. Return None if it exists."""

    def find(self, name: str) -> Slot[T] | None:
        """Return the slot that has this name now, whoever created it, or None."""
        raise NotImplementedError

    def delete(self, slot: Slot[T]) -> None:
        """Delete the slot, and return once it is gone."""
        raise NotImplementedError

    def cleanup_steps(self, slot: Slot[T]) -> Iterable[Callable[[], object]]:
        """Return the steps to run before `delete`. The slot's identity is checked before each."""
        return ()

    def diagnose(self, slot: Slot[T]) -> str:
        """Return text for a failed test's report. This is called while the slot still exists."""
        return ""

    def failure_logs(self, slot: Slot[T]) -> Iterable[tuple[str, str]]:
        """Return the name and text of each log to save with a failed test's other files."""
        return ()

    def shared_value(self, slots: list[str]) -> str:
        """Return the text that lists these slots in a shared resource, if its size is limited.

        Trivet makes as few groups as it can while keeping this within `group_bytes`.
        """
        return ""

    def deploy_shared(self, group: str) -> Any:
        """Deploy what a group's slots share, and return JSON about it. `group` is unique.

        If it has a parameter `slots`, that receives the names of the group's slots.
        """
        return None

    def remove_shared(self, group: str) -> None:
        """Remove what `deploy_shared` made, or began to make, for this group."""
        return


def defines(pool: Any, method: str) -> bool:
    """Whether a pool's class has its own version of a method."""
    return getattr(pool, method) is not getattr(Pool, method)
