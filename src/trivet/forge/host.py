"""The interfaces of a code host and its repositories, and the choice of their driver."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import ClassVar

from trivet.errors import ForgeError
from trivet.forge.ci import CI
from trivet.forge.client import Client, segment
from trivet.forge.model import Commit, Issue

_DRIVERS = {"gitea": "gitea:Gitea", "github": "github:GitHub", "gitlab": "gitlab:GitLab"}


@dataclass(frozen=True)
class Repository(ABC):
    """A repository on a code host. `url` is its page, and `ci` has its workflow runs."""

    name: str
    id: int
    url: str
    description: str = field(repr=False)
    default_branch: str = field(repr=False)
    ci: CI = field(repr=False)
    _api: Client = field(repr=False)

    _FILE_PAGES: ClassVar[str]
    """The part of a file's URL between the repository and the branch."""

    @abstractmethod
    def open_issue(self, title: str, body: str = "") -> Issue:
        """Open an issue, and return it."""

    @abstractmethod
    def close_issue(self, issue: Issue) -> None:
        """Close an issue."""

    @abstractmethod
    def issues(self) -> list[Issue]:
        """Return the open and the closed issues, oldest first, without pull requests."""

    @abstractmethod
    def add_comment(self, issue: Issue, text: str) -> None:
        """Comment on an issue."""

    @abstractmethod
    def comments(self, issue: Issue) -> list[str]:
        """Return an issue's comments, oldest first, without the code host's own notes."""

    @abstractmethod
    def add_label(self, issue: Issue, label: str) -> None:
        """Put a label on an issue. The label is created if it does not exist."""

    @abstractmethod
    def remove_label(self, issue: Issue, label: str) -> None:
        """Take a label off an issue, if it has that label."""

    @abstractmethod
    def commit_file(self, path: str, text: str, message: str) -> Commit:
        """Create or replace a file on the default branch, and return the commit."""

    @abstractmethod
    def read_file(self, path: str) -> str:
        """Return the text of a file on the default branch."""

    def file_url(self, path: str) -> str:
        """Return the URL of the page that shows a file on the default branch."""
        return f"{self.url}/{self._FILE_PAGES}/{quoted_path(f'{self.default_branch}/{path}')}"

    @abstractmethod
    def commits(self) -> list[Commit]:
        """Return the commits of the default branch, newest first."""


class Forge(ABC):
    """A code host. `kind` names its vendor, and `owner` the organisation or group in use."""

    kind: ClassVar[str]
    api_path: ClassVar[str]
    """Where the API is on a server that the user hosts."""

    def __init__(self, api: Client, owner: str) -> None:
        self._api = api
        self.owner = owner

    def repository(self, name: str) -> Repository:
        """Return the owner's repository of this name. Raise if there is none."""
        __tracebackhide__ = True
        found = self.find_repository(name)
        if found:
            return found
        raise ForgeError(
            f"{self._api.url} has no repository {self.owner}/{name}, or the token may not see it."
        )

    @abstractmethod
    def find_repository(self, name: str) -> Repository | None:
        """Return the repository that has this name now, or None. A former name does not count."""

    @abstractmethod
    def create_repository(self, name: str, description: str = "") -> Repository | None:
        """Create an empty, private repository. Return None if the name is taken."""

    @abstractmethod
    def delete_repository(self, repository: Repository) -> None:
        """Delete a repository, and return once its name is free."""


def driver_for(kind: str) -> type[Forge]:
    driver: type[Forge] = resolve_name(f"trivet.forge.{_DRIVERS[kind]}")
    return driver


def quoted_path(path: str) -> str:
    return "/".join(map(segment, path.split("/")))
