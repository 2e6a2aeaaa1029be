"""What the GitHub driver does with behaviour that the other code hosts do not have."""

from contextlib import closing

import httpx
import pytest
from support.forge.github import GitHubMock
from support.forge.mock import OWNER, TOKEN, Job, Run

from trivet import ForgeError
from trivet.forge.client import Client
from trivet.forge.github import GitHub

SHA = "a" * 40


@pytest.fixture
def host():
    with closing(GitHubMock()) as mock:
        yield mock


@pytest.fixture
def ci(host):
    with httpx.Client(trust_env=False) as http:
        api = Client(http, host.url, {"Authorization": f"Bearer {TOKEN}"})
        yield GitHub(api, OWNER).create_repository("kettle").ci


@pytest.mark.parametrize("position", [1, 201, 1100])
def test_a_run_is_found_once_among_more_than_one_search_returns(host, ci, position):
    host.page_size = 100
    host.named("kettle").runs = [
        Run(number, "deploy.yml" if number == position else "ci.yml", SHA, "push", [], False, 2)
        for number in range(1, 1101)
    ]

    assert ci.find_completed_run(event="push", workflow="deploy").id == position


def uploaded(host, ci, name, content):
    job = Job(2, "build", [], name, {name: content}, is_plain=True)
    host.named("kettle").runs = [Run(1, "ci.yml", SHA, "push", [job], False, 2)]
    return ci.find_completed_run(commit=SHA)


@pytest.mark.parametrize(
    ("name", "content"),
    [("report.html", b"<h1>Tea"), ("tea.whl", Job(1, "", [], files={"a.py": ""}).archive)],
    ids=["text", "a zip file by its content"],
)
def test_an_artifact_that_is_a_plain_file_is_saved_as_it_is(host, ci, tmp_path, name, content):
    run = uploaded(host, ci, name, content)

    assert ci.download_artifact(run, name, tmp_path / "new") == [tmp_path / "new" / name]
    assert (tmp_path / "new" / name).read_bytes() == content


def test_a_plain_file_is_not_saved_outside_its_folder(host, ci, tmp_path):
    run = uploaded(host, ci, "../menu.txt", b"tea")

    with pytest.raises(ForgeError, match="is outside"):
        ci.download_artifact(run, "../menu.txt", tmp_path / "new")
    assert list(tmp_path.iterdir()) == []
