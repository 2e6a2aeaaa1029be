"""The base class for a driver that the user writes."""

from abc import ABC, abstractmethod


class Driver(ABC):
    """Starts and stops one deployment, in a process of its own that outlives any worker.

    The constructor may ask for `port`, `run_id`, `workdir` and `surface` by name.
    """

    @classmethod
    def check(cls) -> None:
        """Raise if something that `start` needs is missing. It runs before any test."""
        return

    @abstractmethod
    def start(self) -> str:
        """Deploy, and return the base URL. Trivet then waits for the suite's `ready` path."""

    @abstractmethod
    def stop(self) -> None:
        """Undo `start`, even one that failed half-way. It runs once, however the run ends."""
