"""What the GitLab driver does with behaviour that the other code hosts do not have."""

from contextlib import closing

import httpx
import pytest
from support.forge.gitlab import GitLabMock
from support.forge.mock import OWNER, TOKEN, Run

from trivet import CheckFailed
from trivet.forge.client import Client
from trivet.forge.gitlab import GitLab

WITH_A_CHILD = "{workflow: {name: ci}, deploy: {trigger: {include: deploy.yml}}}"


@pytest.fixture
def host():
    with closing(GitLabMock()) as mock:
        yield mock


@pytest.fixture
def api(host):
    with httpx.Client(trust_env=False) as http:
        yield Client(http, host.url, {"Authorization": f"Bearer {TOKEN}"})


@pytest.fixture
def repository(api):
    return GitLab(api, OWNER).create_repository("kettle")


def test_a_checkpoint_leaves_out_the_child_pipelines_that_exist(repository):
    ci = repository.ci
    first = repository.commit_file(".gitlab-ci.yml", WITH_A_CHILD, "Deploy")
    assert ci.wait_for_run(commit=first).event == "push"
    old = ci.wait_for_run(commit=first, event="parent_pipeline")

    before = ci.checkpoint()

    assert ci.find_completed_run(event="parent_pipeline", after=before) is None
    ci.assert_no_run(event="parent_pipeline", after=old.id, within=0)
    second = repository.commit_file("notes.txt", "tea", "Deploy again")
    assert ci.wait_for_run(event="parent_pipeline", after=before).commit == second.sha


def test_a_pipeline_is_found_by_each_of_gitlabs_rarer_sources(host, repository):
    sources = [
        "container_registry_push",
        "dependency_management_security_update",
        "duo_workflow",
        "external_pull_request_event",
        "ondemand_dast_scan",
        "ondemand_dast_validation",
        "pipeline_execution_policy_schedule",
        "security_orchestration_policy",
    ]
    host.named("kettle").runs = [
        Run(number, "ci", "a" * 40, source, [], True) for number, source in enumerate(sources, 1)
    ]

    for number, source in enumerate(sources, 1):
        with pytest.raises(CheckFailed, match=rf"ci run {number} \({source} at"):
            repository.ci.assert_no_run(event=source, within=0)


@pytest.mark.parametrize("ref", ["merge", "train"])
def test_a_pipeline_on_the_result_of_a_merge_is_a_run_of_the_merged_commit(host, repository, ref):
    first, second, third = (repository.commit_file(name, "tea", name) for name in "abc")
    repo, ci = host.named("kettle"), repository.ci
    repo.merge_requests = {4: {10: first.sha, 30: second.sha, 50: third.sha}}
    ref = f"refs/merge-requests/4/{ref}"
    repo.runs = [
        Run(number, "ci", digit * 40, "merge_request_event", [], True, ref=ref)
        for number, digit in [(20, "1"), (40, "2")]
    ]

    with pytest.raises(CheckFailed, match=r"ci run 20 \(pull_request at"):
        ci.assert_no_run(commit=first, within=0)
    assert ci.wait_for_run(commit=second, event="pull_request", timeout=5).id == 40
    ci.assert_no_run(commit=second, event="push", within=0)
    ci.assert_no_run(commit=third, within=0)


def test_comments_are_read_past_a_page_of_notes_that_the_user_may_not_see(host, repository):
    issue = repository.open_issue("The kettle is cold")
    for text in ("one", "two", "hidden", "hidden", "three", "hidden"):
        repository.add_comment(issue, text)
    for note in host.named("kettle").issue(1)["notes"]:
        note["is_hidden"] = note["body"] == "hidden"

    assert repository.comments(issue) == ["one", "two", "three"]


def test_commits_end_at_the_empty_page_that_follows_a_full_one(host, repository):
    for name in ("one", "two"):
        repository.commit_file(name, "tea", name)

    assert [commit.message for commit in repository.commits()] == ["two", "one"]
    assert host.exchanges[-1][-1] == []


def test_the_redirect_from_a_projects_former_name_is_not_followed(host, api, repository):
    api.request("DELETE", f"projects/{repository.id}")

    assert GitLab(api, OWNER).find_repository("kettle") is None
    assert host.exchanges[-1][-2] == 301
