"""The built-in pool of repositories. It is apart from `pool.py`, because it imports httpx."""

from collections.abc import Iterator

from trivet.errors import ForgeError
from trivet.forge.host import Forge, Repository
from trivet.live.leases.pool import Pool, Slot


class Repositories(Pool[Repository]):
    """A pool of empty repositories on the suite's code host: `slots = "trivet:Repositories"`."""

    def __init__(self, forge: Forge) -> None:
        self.forge = forge

    def create(self, name: str, stamp: str) -> Slot[Repository] | None:
        """Create a private repository, whose description is the stamp."""
        return _slot(self.forge.create_repository(name, stamp))

    def find(self, name: str) -> Slot[Repository] | None:
        """Return the repository that has this name now, or None."""
        return _slot(self.forge.find_repository(name))

    def delete(self, slot: Slot[Repository]) -> None:
        """Delete the repository."""
        self.forge.delete_repository(slot.value)

    def diagnose(self, slot: Slot[Repository]) -> str:
        """List the repository's issues and its recent workflow runs."""
        lines = [str(issue) for issue in slot.value.issues()] or ["No issues."]
        try:
            lines += [str(run) for run in slot.value.ci.recent_runs()] or ["No workflow runs."]
        except ForgeError as error:  # CI may be switched off
            lines.append(str(error))
        return "\n".join(lines)

    def failure_logs(self, slot: Slot[Repository]) -> Iterator[tuple[str, str]]:
        """Yield the log of each job of the repository's recent workflow runs."""
        for run in slot.value.ci.recent_runs():
            try:
                logs = slot.value.ci.logs(run)
            except ForgeError as error:  # the other runs' logs are still worth having
                logs = {"unreadable": str(error)}
            yield from ((f"run-{run.id}-{job}", text) for job, text in logs.items())


def _slot(found: Repository | None) -> Slot[Repository] | None:
    if found is None:
        return None
    return Slot(found.name, found.id, found.description, found)
