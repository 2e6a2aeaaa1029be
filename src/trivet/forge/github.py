"""The drivers for GitHub and GitHub Actions. Gitea's, whose API is modelled on it, extend them."""

import base64
from collections.abc import Iterator
from itertools import islice
from typing import Any, ClassVar

import httpx

from trivet.errors import ForgeError
from trivet.forge.ci import CI, RunFilter, workflow_name
from trivet.forge.client import Client, body_of, refusal, segment
from trivet.forge.host import Forge, Repository, quoted_path
from trivet.forge.model import Commit, Issue, Job, WorkflowRun

_EVENT_NAMES = """
    branch_protection_rule check_run check_suite create delete deployment deployment_status
    discussion discussion_comment dynamic fork gollum image_version issue_comment issues label
    merge_group milestone page_build public pull_request pull_request_review
    pull_request_review_comment pull_request_target push registry_package release
    repository_dispatch schedule status watch workflow_dispatch workflow_run
"""
_ZIP_TYPES = ("application/zip", "application/x-zip-compressed", "application/zip-compressed")
_RUNS_IN_A_SEARCH = 900
"""A filtered list ends at 1,000, some of which are repeats if runs begin while it is read."""


class GitHubActions(CI):
    _EVENTS = frozenset(_EVENT_NAMES.split())
    _PAGE: ClassVar[dict[str, Any]] = {"per_page": 100}

    def _runs(self, wanted: RunFilter) -> Iterator[WorkflowRun]:
        filters = {"head_sha": wanted.commit, "event": wanted.event}
        query: dict[str, Any] = self._PAGE | {key: value for key, value in filters.items() if value}
        if wanted.commit or wanted.event:
            return map(self._run, self._search(query))
        return map(self._run, self._found_runs(query))

    def _found_runs(self, query: dict[str, Any]) -> Iterator[Any]:
        return self._api.items("actions/runs", "workflow_runs", **query)

    def _search(self, query: dict[str, Any]) -> Iterator[Any]:
        """Read a filtered list to its end, by searching again from the oldest run so far."""
        seen = set()
        while True:
            count = 0
            for found in islice(self._found_runs(query), _RUNS_IN_A_SEARCH):
                count += 1
                if found["id"] not in seen:
                    seen.add(found["id"])
                    yield found
            if count < _RUNS_IN_A_SEARCH:
                return
            older = f"<={found['created_at']}"
            if query.get("created") == older:
                raise ForgeError(f"Too many runs began at {found['created_at']} to list them all.")
            query = query | {"created": older}

    def _run(self, found: Any) -> WorkflowRun:
        status = found["status"] if found["status"] in ("in_progress", "completed") else "queued"
        return WorkflowRun(
            id=found["id"],
            url=found["html_url"],
            workflow=workflow_name(found["path"]),
            commit=found["head_sha"],
            event=found["event"],
            status=status,
            conclusion=found.get("conclusion") if status == "completed" else None,
        )

    def _jobs(self, run: WorkflowRun) -> list[Job]:
        return [
            Job(
                id=job["id"],
                name=job["name"],
                # A skipped job has neither, and no log. Gitea lists no steps for any job.
                has_begun=bool(job.get("steps") or job.get("runner_id")),
                is_completed=job["status"] == "completed",
                has_failed=job.get("conclusion") in ("failure", "timed_out"),
            )
            for job in self._api.items(f"actions/runs/{run.id}/jobs", "jobs", **self._PAGE)
        ]

    def _log(self, job: Job) -> str:
        return self._api.text(f"actions/jobs/{job.id}/logs").removeprefix("\ufeff")

    def _artifact_paths(self, run: WorkflowRun) -> dict[str, str]:
        found = self._api.items(f"actions/runs/{run.id}/artifacts", "artifacts", **self._PAGE)
        # Each attempt at a run may upload the same name. The last one counts.
        return {
            each["name"]: f"actions/artifacts/{each['id']}/zip"
            for each in sorted(found, key=lambda each: each["id"])
            if not each["expired"]
        }

    def _is_archive(self, download: httpx.Response) -> bool:
        """With `archive: false`, an artifact is a plain file. A wheel must not be unpacked."""
        media_type = download.headers.get("Content-Type", "").partition(";")[0].strip().lower()
        return media_type in _ZIP_TYPES or download.url.path.lower().endswith(".zip")

    def _require_commit(self, sha: str) -> None:
        self._api.request("GET", f"git/commits/{sha}")

    def _workflows(self) -> list[str]:
        found = self._api.items("actions/workflows", "workflows", **self._PAGE)
        return [workflow_name(each["path"]) for each in found]


class GitHubRepository(Repository):
    _PAGE: ClassVar[dict[str, Any]] = {"per_page": 100}
    _FILE_PAGES = "blob"
    _CREATE_FILE: ClassVar[str] = "PUT"

    def open_issue(self, title: str, body: str = "") -> Issue:
        return _issue(self._api.json("POST", "issues", {"title": title, "body": body}))

    def close_issue(self, issue: Issue) -> None:
        self._api.request("PATCH", f"issues/{issue.number}", {"state": "closed"})

    def issues(self) -> list[Issue]:
        found = self._api.items("issues", state="all", **self._PAGE)
        issues = (_issue(each) for each in found if not each.get("pull_request"))
        return sorted(issues, key=lambda issue: issue.number)

    def add_comment(self, issue: Issue, text: str) -> None:
        self._api.request("POST", f"issues/{issue.number}/comments", {"body": text})

    def comments(self, issue: Issue) -> list[str]:
        found = self._api.items(f"issues/{issue.number}/comments", **self._PAGE)
        return [each["body"] for each in found]

    def add_label(self, issue: Issue, label: str) -> None:
        self._api.request("POST", f"issues/{issue.number}/labels", {"labels": [label]})

    def remove_label(self, issue: Issue, label: str) -> None:
        for each in self._api.json("GET", f"issues/{issue.number}")["labels"]:
            if each["name"] == label:
                self._api.request("DELETE", f"issues/{issue.number}/labels/{self._label_key(each)}")

    def commit_file(self, path: str, text: str, message: str) -> Commit:
        address = f"contents/{quoted_path(path)}"
        method = self._CREATE_FILE
        change = {"message": message, "content": base64.b64encode(text.encode()).decode()}
        old = self._api.request("GET", address, allow=[404])
        if old.is_success and isinstance(body_of(old), dict):  # a folder is a list
            method = "PUT"
            change["sha"] = body_of(old)["sha"]
        made = self._api.json(method, address, change)["commit"]
        return Commit(made["sha"], made["message"].strip(), made["html_url"])

    def read_file(self, path: str) -> str:
        raw = "application/vnd.github.raw+json"
        return self._api.text(f"contents/{quoted_path(path)}", accept=raw)

    def commits(self) -> list[Commit]:
        return [
            Commit(each["sha"], each["commit"]["message"].strip(), each["html_url"])
            for each in self._api.items("commits", empty_if=409, **self._PAGE)
        ]

    def _label_key(self, label: Any) -> str:
        return segment(label["name"])


class GitHub(Forge):
    kind = "github"
    api_path = "api/v3"

    def find_repository(self, name: str) -> Repository | None:
        # A repository that was renamed leaves a redirect under its old name.
        response = self._api_of(name).request("GET", "", allow=[301, 307, 404])
        if response.is_success:
            return self._repository(response)
        return None

    def create_repository(self, name: str, description: str = "") -> Repository | None:
        wanted = {"name": name, "description": description, "private": True}
        path = f"orgs/{segment(self.owner)}/repos"
        response = self._api.request("POST", path, wanted, allow=[409, 422, 500])
        if response.is_success:
            return self._repository(response)
        if not self._means_name_is_taken(response):
            raise refusal(response)
        return None

    def delete_repository(self, repository: Repository) -> None:
        self._api_of(repository.name).request("DELETE", "")

    def _means_name_is_taken(self, response: httpx.Response) -> bool:
        return response.status_code == 422 and "already exists" in response.text

    def _api_of(self, name: str) -> Client:
        return self._api.under(f"repos/{segment(self.owner)}/{segment(name)}")

    def _repository(self, response: httpx.Response) -> Repository:
        found = body_of(response)
        return self._driver(
            self._api_of(found["name"]),
            name=found["name"],
            id=found["id"],
            url=found["html_url"],
            description=found["description"] or "",
            default_branch=found["default_branch"],
        )

    def _driver(self, api: Client, **fields: Any) -> Repository:
        return GitHubRepository(**fields, ci=GitHubActions(api), _api=api)


def _issue(found: Any) -> Issue:
    return Issue(
        number=found["number"],
        url=found["html_url"],
        title=found["title"],
        body=found.get("body") or "",
        labels=sorted(label["name"] for label in found["labels"]),
        is_open=found["state"] == "open",
    )
