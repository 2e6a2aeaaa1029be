"""What the drivers return, in the same form for every code host."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Issue:
    """An issue on a code host, as it was when it was read. Its `labels` are sorted."""

    number: int
    url: str
    title: str
    body: str
    labels: list[str]
    is_open: bool


@dataclass(frozen=True)
class Commit:
    """A commit on a code host, with the `url` of its page."""

    sha: str
    message: str
    url: str


@dataclass(frozen=True)
class WorkflowRun:
    """A run of a CI workflow (a pipeline, on GitLab), as it was when it was read.

    Its `status` is `queued`, `in_progress` or `completed`. Once it is completed, its `conclusion`
    is `success`, `failure`, `cancelled`, `skipped`, or another that GitHub defines.
    """

    id: int
    url: str
    workflow: str
    commit: str
    event: str
    status: str
    conclusion: str | None

    def __str__(self) -> str:
        name = f"{self.workflow} run {self.id}".strip()
        state = self.conclusion or self.status
        return f"{name} ({self.event} at {self.commit[:10]}): {state}, {self.url}"


@dataclass(frozen=True)
class Job:
    id: int
    name: str
    has_begun: bool
    is_completed: bool
    has_failed: bool
