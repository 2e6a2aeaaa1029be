"""Shards that ran different tests, or against different deployments, are not joined."""

import pytest
from support.project import Project, copy_of
from support.stories import shop

SURFACES = """
[tool.trivet.suites.live]
kind = "live"
tests = "live"
start = "never"
surfaces.full.capabilities = []
surfaces.lite.capabilities = []
"""
FORGES = """
[tool.trivet.suites.live]
kind = "live"
tests = "live"
start = "python -m http.server --bind 127.0.0.1 {port}"
forges.gitea.owner = "shop"
forges.gitlab.owner = "shop"
"""
DRIVER = """
    import trivet

    class Own(trivet.Driver):
        def start(self): ...
        def stop(self): ...
"""


@pytest.fixture(scope="module")
def first_of_journeys(tmp_path_factory):
    files = {f"journeys/test_{name}.py": f"def test_{name}(): 1" for name in "ab"}
    project = Project(tmp_path_factory.mktemp("journeys"))
    shop(project, {**files, "live/test_c.py": ""}, SURFACES)
    project.pytest("journeys", "--trivet-shard=1/2")
    return project


@pytest.fixture(scope="module")
def first_of_live(tmp_path_factory):
    files = {"live/test_c.py": "def test_c(): ...", "journeys/conftest.py": "", "own.py": DRIVER}
    project = shop(Project(tmp_path_factory.mktemp("live")), files, FORGES)
    project.pytest("live", "--trivet-shard=1/2")
    return project


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edit", "flags", "reason"),
    [
        ({"journeys/test_a.py": "def test_a(): 2"}, [], "different versions of the tests"),
        ({}, ["--trivet-surface=lite"], "different surfaces: lite and the default"),
        ({}, ["-k", "test_a.py"], "Only one of them has:\njourneys/test_b.py::test_b"),
    ],
)
def test_a_shard_records_what_the_others_must_agree_with(
    first_of_journeys, user_project, edit, flags, reason
):
    project = copy_of(first_of_journeys, user_project)
    project.write(edit).pytest("journeys", "--trivet-shard=2/2", *flags)

    done = project.trivet("report", "reports/shards")

    assert done.returncode == 2
    assert reason in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variables", "flags", "reason"),
    [
        ({"TRIVET_FORGE": "gitlab"}, [], "with its own server on gitlab, and with its own server"),
        ({"TRIVET_DRIVER": "own:Own"}, [], "with the driver own:Own on gitea, and"),
        ({}, ["--base-url=http://unused.invalid"], "with --base-url on gitea, and"),
        ({"TRIVET_FORGE": "gitea", "TRIVET_DRIVER": "commands"}, [], ""),
    ],
)
def test_shards_must_test_the_same_kind_of_deployment(
    first_of_live, user_project, variables, flags, reason
):
    project = copy_of(first_of_live, user_project)
    project.env |= variables
    project.pytest("live", "--trivet-shard=2/2", *flags)

    done = project.trivet("report", "reports/shards")

    assert done.returncode == (2 if reason else 0)
    assert reason in done.stderr
