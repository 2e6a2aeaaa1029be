"""What every code host's driver must do.

By default this runs against the mocks of GitHub and GitLab. `make test-gitea` sets
FORGE_CONTRACT=gitea, and runs the same tests against a real Gitea.
"""

import itertools
import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
import yaml
from support.forge.github import GitHubMock
from support.forge.gitlab import GitLabMock
from support.forge.mock import OWNER, TOKEN
from support.waiting import wait_until

from trivet import CheckFailed, ConfigError, ForgeError
from trivet.forge.client import Client
from trivet.forge.host import driver_for
from trivet.hosting.readiness import free_port

EXAMPLE = Path(__file__).parents[3] / "examples/gitea"
MOCKS = {"github": GitHubMock, "gitlab": GitLabMock}
NAMES = (f"contract-{number}" for number in itertools.count())


@contextmanager
def mock(kind):
    with closing(MOCKS[kind]()) as host:
        yield host.url, TOKEN
    assert [each for each in host.storage_requests if TOKEN in str(each)] == []
    if file := os.environ.get("FORGE_EXCHANGES"):
        Path(file).write_text(json.dumps(host.exchanges))


@contextmanager
def real_gitea(http):
    url = f"http://127.0.0.1:{(port := free_port())}/api/v1"
    account = ("member", "only-for-a-throwaway-server")

    def is_seeded():
        assert server.poll() is None, "Gitea ended"
        try:
            return http.get(f"{url}/orgs/{OWNER}").is_success
        except httpx.TransportError:
            return False

    # As with the mocks, every list then has several pages.
    command = [sys.executable, "-m", "server", str(port), "[api]\nMAX_RESPONSE_ITEMS = 2"]
    with subprocess.Popen(command, cwd=EXAMPLE) as server:
        try:
            wait_until(is_seeded, "Gitea", 60)
            wanted = {"name": "contract", "scopes": ["all"]}
            yield (
                url,
                http.post(f"{url}/users/member/tokens", json=wanted, auth=account).json()["sha1"],
            )
        finally:
            server.terminate()


@pytest.fixture(scope="module", params=os.environ.get("FORGE_CONTRACT", "github gitlab").split())
def api(request):
    kind = request.param
    with (
        httpx.Client(trust_env=False, timeout=30) as http,
        real_gitea(http) if kind == "gitea" else mock(kind) as (url, token),
    ):
        yield kind, Client(http, url, {"Authorization": f"Bearer {token}"})


@pytest.fixture
def forge(api):
    return driver_for(api[0])(api[1], OWNER)


@pytest.fixture
def repository(forge):
    return forge.create_repository(next(NAMES))


@pytest.fixture
def commit_workflow(forge, repository):
    """Commits a workflow named `ci`, in the code host's own syntax. Each job is its commands."""

    def commit(jobs, *, on="push", runner="example", upload=None):
        if forge.kind == "gitlab":
            written = {name: {"script": lines, "tags": [runner]} for name, lines in jobs.items()}
            if upload:
                written[upload[0]]["artifacts"] = {"paths": [upload[1]]}
            path, workflow = ".gitlab-ci.yml", {"workflow": {"name": "ci"}, **written}
        else:
            written = {
                name: {"runs-on": runner, "steps": [{"run": line} for line in lines]}
                for name, lines in jobs.items()
            }
            if upload:
                inputs = {"name": upload[0], "path": upload[1]}
                step = {"uses": "actions/upload-artifact@v4", "with": inputs}
                written[upload[0]]["steps"].append(step)
            path, workflow = ".github/workflows/ci.yml", {"on": [on], "jobs": written}
        return repository.commit_file(path, yaml.safe_dump(workflow), "Add a workflow")

    return commit


def test_a_name_is_created_once_and_has_a_new_id_after_deletion(forge):
    assert forge.find_repository("kettle") is None
    first = forge.create_repository("kettle", "A stamp")
    assert forge.create_repository("kettle", "Another") is None
    found = forge.repository("kettle")
    assert (found.id, found.name, found.description) == (first.id, "kettle", "A stamp")
    assert found.url.endswith("/journeys/kettle")
    assert (found.issues(), found.commits(), found.ci.recent_runs()) == ([], [], [])

    forge.delete_repository(found)

    with pytest.raises(ForgeError, match="has no repository journeys/kettle"):
        forge.repository("kettle")
    assert forge.create_repository("kettle").id != first.id


def test_issues_and_comments_are_read_whole_and_oldest_first(repository):
    first = repository.open_issue('Té & "toast" #1?', "Since\nTuesday.")
    second, third = (repository.open_issue(title) for title in ("Second", "Third"))
    for text in ("one", "<b>two</b>", "three"):
        repository.add_comment(first, text)
    repository.close_issue(first)

    assert [(i.number, i.title, i.body, i.is_open) for i in repository.issues()] == [
        (1, 'Té & "toast" #1?', "Since\nTuesday.", False),
        (2, "Second", "", True),
        (3, "Third", "", True),
    ]
    assert repository.comments(first) == ["one", "<b>two</b>", "three"]
    assert repository.comments(second) == []
    assert third.url.startswith(repository.url)
    assert third.url.endswith(("/issues/3", "/-/work_items/3"))


def test_labels_are_created_added_and_removed(repository):
    first, second = repository.open_issue("First"), repository.open_issue("Second")
    for label in ("kind/bug?", "cold", "cold"):
        repository.add_label(first, label)
    repository.add_label(second, "cold")
    assert [issue.labels for issue in repository.issues()] == [["cold", "kind/bug?"], ["cold"]]

    repository.remove_label(first, "kind/bug?")
    repository.remove_label(second, "never there")

    assert [issue.labels for issue in repository.issues()] == [["cold"], ["cold"]]


def test_a_file_is_created_then_replaced(repository):
    path = "main/año #1?.txt"
    made = [
        repository.commit_file(path, "tea", "Add notes"),
        repository.commit_file(path, "té\r\nand toast\n", "Add toast\n\nFor two."),
        repository.commit_file("empty", "", "Add nothing"),
    ]

    assert (repository.read_file(path), repository.read_file("empty")) == ("té\r\nand toast\n", "")
    assert repository.commits() == made[::-1]
    assert [each.message for each in made] == ["Add notes", "Add toast\n\nFor two.", "Add nothing"]
    assert made[0].url.endswith(f"/commit/{made[0].sha}")
    assert repository.file_url(path).endswith("/main/main/a%C3%B1o%20%231%3F.txt")
    with pytest.raises(ForgeError, match="got a 404 response"):
        repository.read_file("missing.txt")
    with pytest.raises(ConfigError, match=r"cannot be '\.\.'"):
        repository.commit_file("../other/notes.txt", "tea", "Leave the repository")


def test_a_run_has_its_logs_and_its_artifact(repository, commit_workflow, tmp_path):
    repository.commit_file("out/menu.txt", "tea", "Add a menu")
    jobs = {"boil": ["echo bubbling", "echo hot"], "pour": ["echo poured"], "serve": ["echo né"]}
    commit = commit_workflow(jobs, upload=("serve", "out/menu.txt"))
    ci = repository.ci

    run = ci.wait_for_run(commit=commit, timeout=30)

    assert (run.commit, run.workflow, run.event) == (commit.sha, "ci", "push")
    assert (run.status, run.conclusion) == ("completed", "success")
    assert run.url.startswith(repository.url)
    assert ci.find_completed_run(commit=commit.sha.upper(), event="push", workflow="ci.yml") == run
    assert ci.find_completed_run(commit=commit, workflow="other") is None
    assert ci.find_completed_run(commit=commit, event="schedule") is None
    last_words = {
        job: [line.split()[-1] for line in log.splitlines()] for job, log in ci.logs(run).items()
    }
    assert last_words == {"boil": ["bubbling", "hot"], "pour": ["poured"], "serve": ["né"]}
    assert ci.artifacts(run) == ["serve"]
    assert ci.download_artifact(run, "serve", tmp_path) == [tmp_path / "out/menu.txt"]
    assert (tmp_path / "out/menu.txt").read_text() == "tea"
    with pytest.raises(ForgeError, match=r"no artifact 'serv'\. Did you mean 'serve'"):
        ci.download_artifact(run, "serv", tmp_path)


def test_a_later_run_that_passed_does_not_hide_a_commits_failure(repository, commit_workflow):
    ci = repository.ci
    broken = commit_workflow({"boil": ["echo the kettle is cold", "exit 1"]})
    failed = ci.wait_for_run(commit=broken, conclusion="failure", timeout=30)
    later = [
        ci.wait_for_run(commit=commit_workflow({"boil": [f"echo {word}"]}), timeout=30)
        for word in ("warm", "hot")
    ]

    with pytest.raises(CheckFailed, match=r"(?s)not 'success'.*'boil' ends:.*the kettle is cold"):
        ci.wait_for_run(commit=broken)
    with pytest.raises(CheckFailed, match="More than one run has event='push'"):
        ci.wait_for_run(event="push")
    assert ci.wait_for_run(commit=broken, conclusion=None) == failed
    assert ci.wait_for_run(event="push", after=later[0].id) == later[1]
    assert ci.recent_runs() == [later[1], later[0], failed]
    assert ci.recent_runs(1) == [later[1]]


def test_a_run_that_never_starts_or_never_ends_is_a_failure(repository, commit_workflow):
    ci = repository.ci
    quiet = repository.commit_file("notes.txt", "tea", "Add notes")
    stuck = commit_workflow({"boil": ["echo never"]}, runner="nobody")

    with pytest.raises(CheckFailed, match=r"(?s)was expected, but there is:.*queued"):
        ci.assert_no_run(commit=stuck, within=30)
    with pytest.raises(CheckFailed, match=r"(?s)not completed in 0\.1 s.*queued"):
        ci.wait_for_run(commit=stuck, timeout=0.1)
    with pytest.raises(CheckFailed, match=r"(?s)No run with commit=.* Recent runs:.*ci run"):
        ci.wait_for_run(commit=quiet, timeout=0)
    with pytest.raises(ForgeError, match="got a 404 response"):
        ci.assert_no_run(commit="0123" * 10, within=0)
    ci.assert_no_run(commit=quiet, within=0.1)
    ci.assert_no_run(event="push", after=ci.checkpoint(), within=0)
    assert ci.find_completed_run(commit=stuck) is None
    assert ci.logs(ci.recent_runs()[0]) == {}


def test_a_run_is_found_by_the_event_that_caused_it(forge, repository, commit_workflow):
    ci = repository.ci
    if forge.kind == "gitlab":
        with pytest.raises(ConfigError, match="No run on this code host has the event 'issues'"):
            ci.assert_no_run(event="issues", within=0)
        return
    commit_workflow({"greet": ["echo hello"]}, on="issues")
    with pytest.raises(ConfigError, match=r"no workflow 'cii'\. Did you mean 'ci'"):
        ci.assert_no_run(event="issues", workflow="cii", within=0)
    ci.assert_no_run(event="issues", workflow="ci", within=0)

    issue = repository.open_issue("The kettle is cold")
    opened = ci.wait_for_run(event="issues", timeout=30)
    before = ci.checkpoint()
    repository.add_label(issue, "cold")
    labelled = ci.wait_for_run(event="issues", after=before, timeout=30)

    assert labelled.id != opened.id
    assert (opened.event, labelled.event) == ("issues", "issues")


def test_a_wrong_token_is_named_as_the_cause_and_not_shown(api):
    client = replace(api[1], headers={"Authorization": "Bearer not-the-right-token"})

    with pytest.raises(ForgeError, match=r"(?s)401.*Check the token") as raised:
        driver_for(api[0])(client, OWNER).create_repository("kettle")

    assert "not-the-right-token" not in str(raised.value)
