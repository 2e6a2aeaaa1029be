"""The drivers for Gitea 1.25 and its Actions: where they differ from GitHub's."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, ClassVar

import httpx

from trivet.forge.client import Client, segment
from trivet.forge.github import GitHub, GitHubActions, GitHubRepository
from trivet.forge.host import Repository, quoted_path
from trivet.forge.model import Issue, WorkflowRun

_EVENT_NAMES = """
    create delete fork gollum issue_comment issues pull_request pull_request_review
    pull_request_review_comment pull_request_target push registry_package release schedule
    workflow_dispatch workflow_run
"""
_TRIGGERS = {
    **{f"issue_{change}": "issues" for change in ("assign", "label", "milestone")},
    **{
        f"pull_request_{change}": "pull_request"
        for change in ("assign", "label", "milestone", "review_request", "sync")
    },
    "pull_request_comment": "issue_comment",
}
"""A run has its webhook's event, which can be narrower than the one that its workflow names."""


class GiteaActions(GitHubActions):
    _EVENTS = frozenset(_EVENT_NAMES.split())
    _PAGE: ClassVar[dict[str, Any]] = {"limit": 50, "page": 1}

    def _search(self, query: dict[str, Any]) -> Iterator[Any]:
        return self._found_runs(query)

    def _is_archive(self, download: httpx.Response) -> bool:
        return True

    def _run(self, found: Any) -> WorkflowRun:
        return super()._run(found | {"event": _TRIGGERS.get(found["event"], found["event"])})


@dataclass(frozen=True)
class GiteaRepository(GitHubRepository):
    _organisation: Client = field(repr=False)

    _PAGE: ClassVar[dict[str, Any]] = {"limit": 50, "page": 1}
    _FILE_PAGES = "src/branch"
    _CREATE_FILE = "POST"

    def add_label(self, issue: Issue, label: str) -> None:
        # Gitea ignores a label that does not exist, where the others create it.
        known = chain(
            self._api.items("labels", **self._PAGE),
            self._organisation.items("labels", empty_if=404, **self._PAGE),
        )
        found = next((each for each in known if each["name"] == label), None)
        found = found or self._api.json("POST", "labels", {"name": label, "color": "#ededed"})
        self._api.request("POST", f"issues/{issue.number}/labels", {"labels": [found["id"]]})

    def read_file(self, path: str) -> str:
        # `ref` stops Gitea from taking the path's first folder for a branch.
        return self._api.text(f"raw/{quoted_path(path)}", ref=self.default_branch)

    def _label_key(self, label: Any) -> str:
        return str(label["id"])


class Gitea(GitHub):
    kind = "gitea"
    api_path = "api/v1"

    def _driver(self, api: Client, **fields: Any) -> Repository:
        organisation = self._api.under(f"orgs/{segment(self.owner)}")
        return GiteaRepository(**fields, ci=GiteaActions(api), _api=api, _organisation=organisation)

    def _means_name_is_taken(self, response: httpx.Response) -> bool:
        # Gitea deletes a repository's row before its files, and in between responds with a 500.
        return response.status_code in (409, 500)
