"""What journeys may ask of a code host. Another host needs another driver, and nothing else."""

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Issue:
    number: int
    url: str
    title: str
    body: str
    labels: list[str]


@dataclass(frozen=True)
class Commit:
    message: str
    url: str
    """The page of the file that it changed."""


class Repository(Protocol):
    url: str

    def open_issue(self, title: str, body: str = "") -> Issue: ...
    def issues(self) -> list[Issue]: ...
    def comments(self, issue: Issue) -> list[str]: ...
    def add_file(self, path: str, text: str, message: str) -> Commit: ...
    def read_file(self, path: str) -> str: ...
    def commit_messages(self) -> list[str]:
        """Newest first."""
