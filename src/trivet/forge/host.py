"""The interface of a code host, and the choice of its driver."""

from abc import ABC, abstractmethod
from pkgutil import resolve_name
from typing import ClassVar

from trivet.errors import ForgeError
from trivet.forge.client import Client
from trivet.forge.repository import Repository

_DRIVERS = {"gitea": "gitea:Gitea", "github": "github:GitHub", "gitlab": "gitlab:GitLab"}


class Forge(ABC):
    """A code host. `kind` names its vendor, and `owner` the organisation or group in use."""

    kind: ClassVar[str]
    api_path: ClassVar[str]
    """Where the API is on a server that the user hosts."""

    def __init__(self, api: Client, owner: str) -> None:
        self._api, self.owner = api, owner

    def repository(self, name: str) -> Repository:
        """Return the owner's repository of this name. Raise if there is none."""
        __tracebackhide__ = True
        if found := self.find_repository(name):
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
