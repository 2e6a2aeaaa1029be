"""The CI driver: finds a repository's workflow runs, and reads their logs and artifacts."""

import re
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from pathlib import Path
from typing import ClassVar

import httpx

from trivet.checks.eventually import pause
from trivet.errors import CheckFailed, ConfigError, ForgeError
from trivet.findings import Code, Finding
from trivet.forge.artifacts import save_plain, unpack
from trivet.forge.client import Client
from trivet.forge.model import Commit, Job, WorkflowRun
from trivet.support.text import did_you_mean, without_colours

_LONGEST_PAUSE = 5
"""One waiting test then uses 720 of the 5,000 requests that GitHub allows a token in an hour."""
_RUNS_SHOWN = 5
_LOG_LINES_SHOWN = 20


@dataclass(frozen=True)
class RunFilter:
    commit: str | None = None
    event: str | None = None
    workflow: str | None = None
    after: int = 0

    def __str__(self) -> str:
        return ", ".join(f"{name}={value!r}" for name, value in vars(self).items() if value)


class CI(ABC):
    """The workflow runs of one repository.

    A method that looks for a run needs a `commit` or an `event`, or both. `workflow` and `after`
    narrow the search.
    """

    _EVENTS: ClassVar[Collection[str]]

    def __init__(self, api: Client) -> None:
        self._api = api

    def wait_for_run(
        self,
        *,
        commit: Commit | str | None = None,
        event: str | None = None,
        workflow: str | None = None,
        after: int = 0,
        conclusion: str | None = "success",
        timeout: float = 300,
    ) -> WorkflowRun:
        """Wait until the one matching run is completed, and return it.

        It fails unless the run has this `conclusion`. With `conclusion=None`, any will do.
        """
        __tracebackhide__ = True
        wanted = self._filter(commit, event, workflow, after)
        for _ in polls(timeout):
            run = self._only(wanted)
            if run and run.status == "completed":
                if conclusion not in (None, run.conclusion):
                    message = f"The conclusion of this run is not {conclusion!r}:\n  {run}"
                    raise _failure(Code.WORKFLOW_CONCLUSION, wanted, message + self._failures(run))
                return run
        if run:
            message = f"This run was not completed in {timeout:g} s:\n  {run}"
        else:
            recent = _listed(self.recent_runs(_RUNS_SHOWN)) or " none."
            message = f"No run with {wanted} started in {timeout:g} s. Recent runs:{recent}"
        raise _failure(Code.WORKFLOW_TIMEOUT, wanted, message)

    def find_completed_run(
        self,
        *,
        commit: Commit | str | None = None,
        event: str | None = None,
        workflow: str | None = None,
        after: int = 0,
    ) -> WorkflowRun | None:
        """Return the one matching run if it is completed, or else None. This does not wait."""
        __tracebackhide__ = True
        run = self._only(self._filter(commit, event, workflow, after))
        return run if run and run.status == "completed" else None

    def assert_no_run(
        self,
        *,
        commit: Commit | str | None = None,
        event: str | None = None,
        workflow: str | None = None,
        after: int = 0,
        within: float = 30,
    ) -> None:
        """Watch for `within` seconds, and fail as soon as there is a matching run."""
        __tracebackhide__ = True
        wanted = self._without_blind_spots(self._filter(commit, event, workflow, after))
        for _ in polls(within):
            runs = self._matching(wanted)
            if runs:
                message = f"No run with {wanted} was expected, but there is:{_listed(runs)}"
                raise _failure(Code.WORKFLOW_UNEXPECTED, wanted, message)

    def recent_runs(self, limit: int = 20) -> list[WorkflowRun]:
        """Return the newest runs, newest first."""
        return list(islice(self._runs(RunFilter()), limit))

    def checkpoint(self) -> int:
        """Return a value for `after`, which leaves out every run that exists now."""
        return max((run.id for run in self.recent_runs()), default=0)

    def logs(self, run: WorkflowRun) -> dict[str, str]:
        """Return the log of each of a run's jobs that has begun, by the job's name."""
        logs: dict[str, str] = {}
        for job in self._jobs(run):
            if not job.has_begun:
                continue
            name = f"{job.name} ({job.id})" if job.name in logs else job.name
            try:
                logs[name] = self._log(job)
            except ForgeError:
                if job.is_completed:  # until then, a code host may have no log to give
                    raise
        return logs

    def artifacts(self, run: WorkflowRun) -> list[str]:
        """Return the names of a run's artifacts, without those that have expired."""
        return sorted(self._artifact_paths(run))

    def download_artifact(self, run: WorkflowRun, name: str, folder: Path | str) -> list[Path]:
        """Unpack or save one of a run's artifacts in `folder`, and return its files."""
        paths = self._artifact_paths(run)
        if name not in paths:
            raise ForgeError(f"Run {run.id} has no artifact {name!r}. {did_you_mean(name, paths)}")
        with tempfile.TemporaryFile() as file:
            response = self._api.download(paths[name], file)
            if self._is_archive(response):
                return unpack(file, Path(folder), name)
            return [save_plain(file, Path(folder), name)]

    def _is_archive(self, download: httpx.Response) -> bool:
        return True

    def _filter(
        self, commit: Commit | str | None, event: str | None, workflow: str | None, after: int
    ) -> RunFilter:
        sha = commit.sha if isinstance(commit, Commit) else commit
        if sha is None and event is None:
            raise ConfigError("Give `commit` or `event`. The latest run may be someone else's.")
        if sha is not None and not re.fullmatch(r"(?i)[0-9a-f]{40}|[0-9a-f]{64}", sha):
            raise ConfigError(f"`commit` must be a Commit or a whole SHA, not {sha!r}.")
        if event is not None and event not in self._EVENTS:
            advice = did_you_mean(event, self._EVENTS)
            raise ConfigError(f"No run on this code host has the event {event!r}. {advice}")
        if workflow == "":
            raise ConfigError("`workflow` is empty. Give a workflow's name, or leave it out.")
        if not isinstance(after, int):
            raise ConfigError(f"`after` must come from checkpoint(), and cannot be {after!r}.")
        return RunFilter(sha and sha.lower(), event, workflow and workflow_name(workflow), after)

    def _without_blind_spots(self, wanted: RunFilter) -> RunFilter:
        """Refuse or widen a filter that a mistake could keep from ever matching a run."""
        __tracebackhide__ = True
        if wanted.commit:
            self._require_commit(wanted.commit)
        if wanted.after:
            newest = self.checkpoint()
            if wanted.after > newest:
                raise ConfigError(
                    f"`after` is {wanted.after}, but this repository's checkpoint is {newest}."
                )
        if not wanted.workflow:
            return wanted
        known = self._workflows()
        if known is None:
            has_run = any(run.workflow == wanted.workflow for run in self.recent_runs(100))
            if has_run:
                return wanted
            return replace(wanted, workflow=None)
        if wanted.workflow not in known:
            advice = did_you_mean(wanted.workflow, known)
            raise ConfigError(f"The repository has no workflow {wanted.workflow!r}. {advice}")
        return wanted

    def _matching(self, wanted: RunFilter) -> list[WorkflowRun]:
        new = takewhile(lambda run: run.id > wanted.after, self._runs(wanted))
        of_commit = (run for run in new if wanted.commit in (None, run.commit))
        matching = (run for run in of_commit if wanted.workflow in (None, run.workflow))
        return list(islice(matching, _RUNS_SHOWN))

    def _only(self, wanted: RunFilter) -> WorkflowRun | None:
        __tracebackhide__ = True
        runs = self._matching(wanted)
        if len(runs) > 1:
            message = f"More than one run has {wanted}:{_listed(runs)}"
            raise _failure(Code.WORKFLOW_UNEXPECTED, wanted, message)
        return runs[0] if runs else None

    def _failures(self, run: WorkflowRun) -> str:
        """Return the end of each failed job's log."""
        text = ""
        try:
            for job in self._jobs(run):
                if job.has_failed and job.has_begun:
                    lines = without_colours(self._log(job)).splitlines()[-_LOG_LINES_SHOWN:]
                    text += f"\nThe log of the job {job.name!r} ends:{_listed(lines)}"
        except ForgeError as error:
            text += f"\nIts logs could not be read: {error}"
        return text

    @abstractmethod
    def _runs(self, wanted: RunFilter) -> Iterator[WorkflowRun]:
        """Yield the runs that have the filter's commit and event, newest first."""

    @abstractmethod
    def _jobs(self, run: WorkflowRun) -> list[Job]: ...

    @abstractmethod
    def _log(self, job: Job) -> str: ...

    @abstractmethod
    def _artifact_paths(self, run: WorkflowRun) -> dict[str, str]:
        """Return the API's path for each artifact's content, by the artifact's name."""

    @abstractmethod
    def _require_commit(self, sha: str) -> None: ...

    @abstractmethod
    def _workflows(self) -> list[str] | None:
        """Return the workflows' names, or None if the code host does not list them."""


def workflow_name(text: str) -> str:
    """Return `ci` for `.github/workflows/ci.yml@main`. Other text is already a name."""
    file = re.match(r"(?:[^@]*/)?([^/]+?)\.ya?ml(?:@|$)", text)
    return file[1] if file else text


def polls(seconds: float) -> Iterator[None]:
    """Yield at growing intervals, for the last time once `seconds` have passed."""
    deadline = time.monotonic() + seconds
    interval = 0.05
    while time.monotonic() < deadline:
        yield
        pause(max(0, min(interval, deadline - time.monotonic())))
        interval = min(interval * 1.5, _LONGEST_PAUSE)
    yield


def _listed(things: Collection[object]) -> str:
    return "".join(f"\n  {thing}" for thing in things)


def _failure(code: Code, wanted: RunFilter, message: str) -> CheckFailed:
    subject = wanted.workflow or wanted.event or "commit"
    return CheckFailed([Finding(code=code, message=message, subject=subject)])
