"""The drivers for GitLab and its pipelines."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from typing import Any

from trivet.errors import ConfigError, ForgeError
from trivet.forge.ci import CI, RunFilter, polls
from trivet.forge.client import Client, body_of, refusal, segment
from trivet.forge.host import Forge, Repository, quoted_path
from trivet.forge.model import Commit, Issue, Job, WorkflowRun

_SOURCE_OF = {"pull_request": "merge_request_event", "workflow_dispatch": "web"}
_EVENT_OF = {source: event for event, source in _SOURCE_OF.items()}
_OTHER_SOURCES = """
    api chat container_registry_push dependency_management_security_update duo_workflow external
    external_pull_request_event ondemand_dast_scan ondemand_dast_validation parent_pipeline pipeline
    pipeline_execution_policy_schedule push schedule security_orchestration_policy trigger webide
"""
_CONCLUSIONS = {
    "success": "success",
    "failed": "failure",
    "canceled": "cancelled",
    "skipped": "skipped",
}
_DELETION_TIMEOUT = 60


class GitLabPipelines(CI):
    _EVENTS = frozenset([*_SOURCE_OF, *_OTHER_SOURCES.split()])

    def __init__(self, api: Client, has_merge_requests: bool) -> None:
        super().__init__(api)
        self._has_merge_requests = has_merge_requests

    def checkpoint(self) -> int:
        # GitLab lists child pipelines only on request, and they are newer than their parents.
        child = next(self._runs(RunFilter(event="parent_pipeline")), None)
        return max(super().checkpoint(), child.id if child else 0)

    def _runs(self, wanted: RunFilter) -> Iterator[WorkflowRun]:
        query: dict[str, Any] = {"per_page": 100}
        if wanted.event:
            query["source"] = _SOURCE_OF.get(wanted.event, wanted.event)
        if not wanted.commit:
            return map(_run, self._api.items("pipelines", **query))
        found = chain(
            self._api.items("pipelines", sha=wanted.commit, **query),
            self._on_merged_results(wanted.commit, query),
        )
        by_id = {each["id"]: _run(each) for each in found}
        return (by_id[number] for number in sorted(by_id, reverse=True))

    def _on_merged_results(self, sha: str, query: dict[str, Any]) -> Iterator[Any]:
        """Yield the pipelines that ran on a trial merge of a commit, as pipelines of that commit.

        The API gives only the SHA of the merge, which may also have been squashed or rebased.
        """
        may_be_one = query.get("source") in (None, "merge_request_event", "parent_pipeline")
        if not (may_be_one and self._has_merge_requests):  # or GitLab would refuse to list them
            return
        for request in self._api.items(f"repository/commits/{sha}/merge_requests", empty_if=404):
            refs = [f"refs/merge-requests/{request['iid']}/{name}" for name in ("merge", "train")]
            found = [one for ref in refs for one in self._api.items("pipelines", ref=ref, **query)]
            # These are read last, so that they include the version of each of those pipelines.
            path = f"merge_requests/{request['iid']}/versions"
            versions = sorted(self._api.items(path, per_page=100), key=_created, reverse=True)
            for pipeline in found:
                earlier = (each for each in versions if _created(each) <= _created(pipeline))
                if next(earlier, versions[-1])["head_commit_sha"] == sha:
                    yield pipeline | {"sha": sha}

    def _jobs(self, run: WorkflowRun) -> list[Job]:
        return [
            Job(
                id=job["id"],
                name=job["name"],
                has_begun=bool(job["started_at"]),
                is_completed=job["status"] in _CONCLUSIONS,
                has_failed=job["status"] == "failed",
            )
            for job in self._found_jobs(run)
        ]

    def _log(self, job: Job) -> str:
        return self._api.text(f"jobs/{job.id}/trace")

    def _artifact_paths(self, run: WorkflowRun) -> dict[str, str]:
        # A job has at most one archive, so it goes by the job's name.
        jobs = (job for job in self._found_jobs(run) if job.get("artifacts_file"))
        return {job["name"]: f"jobs/{job['id']}/artifacts" for job in jobs}

    def _found_jobs(self, run: WorkflowRun) -> list[Any]:
        found = self._api.items(f"pipelines/{run.id}/jobs", per_page=100)
        return sorted(found, key=lambda job: job["id"])

    def _require_commit(self, sha: str) -> None:
        self._api.request("GET", f"repository/commits/{sha}")

    def _workflows(self) -> None:
        return None


class GitLabRepository(Repository):
    _FILE_PAGES = "-/blob"

    def open_issue(self, title: str, body: str = "") -> Issue:
        return _issue(self._api.json("POST", "issues", {"title": title, "description": body}))

    def close_issue(self, issue: Issue) -> None:
        self._api.request("PUT", f"issues/{issue.number}", {"state_event": "close"})

    def issues(self) -> list[Issue]:
        found = self._api.items("issues", per_page=100)
        return sorted(map(_issue, found), key=lambda issue: issue.number)

    def add_comment(self, issue: Issue, text: str) -> None:
        self._api.request("POST", f"issues/{issue.number}/notes", {"body": text})

    def comments(self, issue: Issue) -> list[str]:
        found = self._api.items(f"issues/{issue.number}/notes", sort="asc", per_page=100)
        return [note["body"] for note in found if not note["system"]]

    def add_label(self, issue: Issue, label: str) -> None:
        self._api.request("PUT", f"issues/{issue.number}", {"add_labels": _one_label(label)})

    def remove_label(self, issue: Issue, label: str) -> None:
        self._api.request("PUT", f"issues/{issue.number}", {"remove_labels": _one_label(label)})

    def commit_file(self, path: str, text: str, message: str) -> Commit:
        old = self._api.request("HEAD", _file(path), allow=[404], ref=self.default_branch)
        action = "update" if old.is_success else "create"
        change = {"action": action, "file_path": path, "content": text}
        commit = {"branch": self.default_branch, "commit_message": message, "actions": [change]}
        return _commit(self._api.json("POST", "repository/commits", commit))

    def read_file(self, path: str) -> str:
        return self._api.text(f"{_file(path)}/raw", ref=self.default_branch)

    def commits(self) -> list[Commit]:
        return [_commit(each) for each in self._api.items("repository/commits", per_page=100)]


class GitLab(Forge):
    kind = "gitlab"
    api_path = "api/v4"

    def find_repository(self, name: str) -> Repository | None:
        full_path = f"{self.owner}/{name}"
        response = self._api.request("GET", f"projects/{segment(full_path)}", allow=[301, 404])
        if not response.is_success:
            return None
        found = body_of(response)
        # A project that was moved, or marked for deletion, is still found by its old path.
        is_here = found.get("path_with_namespace", "").lower() == full_path.lower()
        if is_here:
            return self._repository(found)
        return None

    def create_repository(self, name: str, description: str = "") -> Repository | None:
        group = self._api.json("GET", f"namespaces/{segment(self.owner)}")["id"]
        wanted = {"path": name, "description": description, "visibility": "private"}
        response = self._api.request(
            "POST", "projects", wanted | {"namespace_id": group}, allow=[400]
        )
        if response.is_success:
            return self._repository(body_of(response))
        if not any(why in response.text for why in ("already been taken", "still being deleted")):
            raise refusal(response)
        return None

    def delete_repository(self, repository: Repository) -> None:
        project = self._api.under(f"projects/{repository.id}")
        project.request("DELETE", "")
        # GitLab may only have marked and renamed it. Not every server lets us finish the job.
        left = project.request("GET", "", allow=[404])
        if left.is_success and body_of(left).get("marked_for_deletion_on"):
            now = {"permanently_remove": True, "full_path": body_of(left)["path_with_namespace"]}
            project.request("DELETE", "", allow=[400, 403, 404], **now)
        for _ in polls(_DELETION_TIMEOUT):
            found = self.find_repository(repository.name)
            if found is None or found.id != repository.id:
                return
        raise ForgeError(f"{repository.url} still exists {_DELETION_TIMEOUT} s after its deletion.")

    def _repository(self, found: Any) -> Repository:
        api = self._api.under(f"projects/{found['id']}")
        return GitLabRepository(
            name=found["path"],
            id=found["id"],
            url=found["web_url"],
            description=found["description"] or "",
            default_branch=found.get("default_branch") or "main",
            ci=GitLabPipelines(api, found.get("merge_requests_enabled", True)),
            _api=api,
        )


def _run(found: Any) -> WorkflowRun:
    conclusion = _CONCLUSIONS.get(found["status"])
    if conclusion:
        status = "completed"
    elif found["status"] in ("running", "canceling", "manual"):
        status = "in_progress"
    else:
        status = "queued"
    return WorkflowRun(
        id=found["id"],
        url=found["web_url"],
        workflow=found.get("name") or "",
        commit=found["sha"],
        event=_EVENT_OF.get(found["source"], found["source"]),
        status=status,
        conclusion=conclusion,
    )


def _created(found: Any) -> datetime:
    return datetime.fromisoformat(found["created_at"])


def _file(path: str) -> str:
    return f"repository/files/{quoted_path(path).replace('/', '%2F')}"


def _one_label(label: str) -> str:
    if "," in label:
        raise ConfigError(f"GitLab would take {label!r} for several labels. Leave out the comma.")
    return label


def _issue(found: Any) -> Issue:
    return Issue(
        number=found["iid"],
        url=found["web_url"],
        title=found["title"],
        body=found["description"] or "",
        labels=sorted(found["labels"]),
        is_open=found["state"] == "opened",
    )


def _commit(found: Any) -> Commit:
    return Commit(found["id"], found["message"].strip(), found["web_url"])
