"""A live suite whose tests lease repositories on a code host, through whole runs."""

import re
import signal
from contextlib import closing

import pytest
from support.forge.github import GitHubMock
from support.forge.gitlab import GitLabMock
from support.forge.mock import TOKEN, Server

pytestmark = pytest.mark.slow


SETTINGS = """
    [tool.trivet.suites.live]
    kind = "live"
    tests = "journeys"
    url = "{app}"
    forges.github = {{ owner = "journeys", url = "{github}", token = "HUB_TOKEN" }}
    forges.gitlab = {{ owner = "journeys", url = "{gitlab}", token = "LAB_TOKEN" }}
    pools.repos.slots = "trivet:Repositories"
    pools.keyed = {{ slots = "pools:Keyed", size = 5, group_bytes = 15 }}
"""
POOLS = """
    import trivet

    class Keyed(trivet.Repositories):
        def shared_value(self, slots):
            return ",".join(slots)

        def deploy_shared(self, group, slots):
            return self.shared_value(slots)
"""
TESTS = """
    import os, signal, pytest

    def test_chosen(forge):
        assert forge.kind == "gitlab"

    def test_groups(lease):
        shared = [lease("keyed").shared for _ in range(5)]
        assert shared == 2 * ["keyed-1,keyed-2"] + 2 * ["keyed-3,keyed-4"] + ["keyed-5"]

    def test_broken_pipeline(lease):
        repository = lease("repos").value
        script = f"[echo the key is {os.environ['LAB_TOKEN']}, exit 1]"
        pipeline = "workflow: {name: ci}\\n../boil 1/2: {tags: [], script: %s}" % script
        repository.ci.wait_for_run(commit=repository.commit_file(".gitlab-ci.yml", pipeline, "CI"))

    @pytest.mark.skip_forge("gitea", "gitlab")
    def test_excluded():
        assert False

    @pytest.mark.skip_forge("github")
    def test_excluded_elsewhere():
        pytest.skip("not today")

    def test_killed(lease):
        lease("repos")
        os.kill(os.getpid(), signal.SIGKILL)
"""
STORY = """
    @story:tea
    Feature: Tea
      Tea is made.

      @rule:tea.hot
      Rule: Tea is hot
        Nobody wants it cold.

        @case:tea.not-here @skip:gitlab
        Scenario: Not on GitLab
          Then the code host is "github"

        @case:tea.here @skip:github
        Scenario: Not on GitHub
          Then the code host is "gitlab"
"""
STEPS = """
    from trivet import then

    @then("the code host is {string}")
    def host_is(forge, kind: str):
        assert forge.kind == kind
"""


@pytest.fixture
def hosts(user_project):
    seen = []
    with (
        closing(GitHubMock()) as github,
        closing(GitLabMock()) as gitlab,
        Server(lambda request: seen.append(request) or (200, b"")) as app,
    ):
        settings = SETTINGS.format(app=app.origin, github=github.url, gitlab=gitlab.url)
        user_project.write({"pyproject.toml": settings, "pools.py": POOLS})
        user_project.write({"journeys/test_it.py": TESTS})
        user_project.env |= {"TRIVET_FORGE": "gitlab", "LAB_TOKEN": TOKEN}
        yield github, gitlab
    assert TOKEN not in str(seen)


def test_a_run_on_the_chosen_code_host(user_project, hosts):
    user_project.write({"journeys/tea.feature": STORY, "journeys/steps.py": STEPS})

    result = user_project.pytest("-k", "not killed")

    result.assert_passed("test_chosen", "test_groups", "tea.here")
    assert (result.verdict("test_excluded"), result.verdict("tea.not-here")) == ("skipped",) * 2
    assert re.search(r"exclude the code host gitlab, and were skipped\D+2\b", result.output)
    assert "counts as a failure" in result.failure("test_excluded_elsewhere")
    assert "the key is ***" in result.failure("test_broken_pipeline")
    [log] = user_project.root.rglob("*.log")
    assert re.fullmatch(r"1-run-\d+-boil-1-2\.log", log.name)
    assert log.parent.match("test-results/*test-broken-pipeline/repos-1")
    assert log.read_text() == "the key is ***\n"
    assert f"Saved {log}" in result.output
    assert TOKEN not in result.output + user_project.junit.read_text()
    assert (hosts[0].exchanges, hosts[1].repos) == ([], {})


def test_clean_goes_to_the_code_host_of_the_killed_run(user_project, hosts):
    assert user_project.pytest("-k", "killed").code == -signal.SIGKILL
    assert [repo.name for repo in hosts[1].repos.values()] == ["repos-1"]
    del user_project.env["TRIVET_FORGE"]

    cleaned = user_project.trivet("clean")

    assert cleaned.returncode == 0, cleaned.stdout
    assert (hosts[0].exchanges, hosts[1].repos) == ([], {})


def test_a_misspelt_exclusion_stops_the_run(user_project, hosts):
    user_project.write({"journeys/test_it.py": TESTS.replace('"gitea"', '"gitae"')})

    result = user_project.pytest_in_process("-k", "excluded")

    assert result.code == pytest.ExitCode.USAGE_ERROR
    assert "test_excluded: skip_forge names no code host. Did you mean 'gitea'?" in result.output


def test_a_suite_with_no_code_host_imports_none_of_it(user_project):
    settings = '[tool.trivet.suites.live]\nkind = "live"\ntests = "journeys"\nserve = "."'
    tests = """
        import sys

        def test_imports(api, lease):
            assert "trivet.live.leases.suite_pools" in sys.modules
            assert [name for name in sys.modules if name.startswith("trivet.forge")] == []

        def test_fixture(forge):
            pass
    """
    user_project.write({"pyproject.toml": settings, "journeys/test_it.py": tests, "index.html": ""})

    result = user_project.pytest()

    result.assert_passed("test_imports")
    assert "has no code host. Add one" in result.failure("test_fixture", "error")
