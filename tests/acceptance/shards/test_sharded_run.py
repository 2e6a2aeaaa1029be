"""A run that is split among machines gives the verdict and the checks of one that is not."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from support.git import git
from support.project import Project, copy_of
from support.stories import feature, shop

STEPS = """
    from trivet import given

    @given("a till")
    def till(): ...

    @given("a card")
    def card(): ...
"""
IDLE_STEP = """
    @given("nobody needs me")
    def idle(): ...
"""
TESTS = """
    import pytest
    from trivet import Finding
    from trivet.findings.known import WITHOUT_KNOWN

    @pytest.mark.parametrize("n", range(4))
    def test_plain(n): ...

    def test_old_fault():
        assert not WITHOUT_KNOWN.get()([Finding(code="page-error", message="old", subject="old")])

    def test_broken():
        assert 1 == 2
"""
KNOWN = """
    version: 1
    findings:
      - {code: page-error, subject: old, tests: [journeys/*]}
      - {code: page-error, subject: mended, tests: ["journeys/test_shop.py::test_removed"]}
"""
SHARING = """
    import pytest

    @pytest.fixture(scope="module")
    def basket(): ...

    @pytest.fixture(scope="class")
    def till(): ...

    @pytest.mark.parametrize("n", range(3))
    def test_basket(basket, n): ...

    @pytest.mark.xdist_group("mail")
    @pytest.mark.parametrize("n", range(3))
    def test_mail(n): ...

    class TestTill:
        @pytest.mark.parametrize("n", range(3))
        def test_till(self, till, n): ...
"""
OTHER_SUITES = """
[tool.trivet.suites.manual]
kind = "docs"
tests = "manual"
config = "site"
declarations = "manual/diagrams.yml"

[tool.trivet.suites.live]
kind = "live"
tests = "live"
start = "never"
pools.rooms.slots = "rooms:Rooms"
"""
DURATIONS = '{"version": 1, "seconds": {"journeys/test_one.py::test_one": %d}}'
ROOMS = """
    import trivet

    class Rooms(trivet.Pool):
        def create(self, name, stamp): ...
        def find(self, name): ...
        def delete(self, slot): ...
        def deploy_shared(self, group): ...
"""
LEASES = """
    def test_lease_a(lease): ...
    def test_lease_b(lease): ...
"""
PRINT_SPLIT = """
    import json
    from trivet.plugin import sharding

    real = sharding.split

    def split(*arguments):
        with open("split.json", "w") as file:
            json.dump(result := real(*arguments), file)
        return result

    sharding.split = split
"""


@pytest.fixture(scope="module")
def sharded(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("sharded"))
    files = {
        "journeys/shop.feature": feature({"cash": "Given a till", "visa": "Given a card"}),
        "journeys/steps.py": STEPS + IDLE_STEP,
        "journeys/test_shop.py": TESTS,
        "journeys/screenshots/linux/test_gone/home.png": "",
        "known.yml": KNOWN,
    }
    shop(project, files, 'known = "known.yml"')
    git(project.root, "init")
    git(project.root, "commit", "--allow-empty", "-m", "One")
    runs = [project.pytest("--trivet-shard=1/2"), project.pytest("--trivet-shard", "2/2", "-n1")]
    return project, runs


def test_each_test_runs_in_one_shard_and_no_shard_judges_the_whole(sharded):
    _, (first, second) = sharded

    assert (len(first.tests), len(second.tests), len(first.tests | second.tests)) == (4, 4, 8)
    assert [run.code for run in (first, second)] == [
        int("test_broken" in run.tests) for run in (first, second)
    ]
    for text in ("nobody needs me", "test_gone", "mended"):
        assert text not in first.output + second.output


def test_the_shards_join_into_one_report_with_the_checks_of_a_whole_run(sharded):
    project, _ = sharded
    outputs = ["--json=all.json", "--junit=all.xml", "--html=all.html", "--save-durations"]

    done = project.trivet("report", "reports/shards", *outputs, "--format=github")

    assert done.returncode == 1, done.stderr
    assert done.stdout.endswith("Failed: 1 failed, 7 passed in 2 shards.\n")
    assert "::error file=journeys/test_shop.py,line=13,title=FAILED::assert 1 == 2" in done.stdout
    report = json.loads((project.root / "all.json").read_text())
    [problem] = report["problems"]
    assert "No step uses idle" in problem["title"]
    assert report["notices"] == [
        "Findings that known.yml lists as known: 1",
        "warning known-finding-unused (known.yml lists page-error for mended, which no longer "
        "occurs), tests: 1",
        "No test used the baseline journeys/screenshots/linux/test_gone/home.png. Delete it, or "
        "restore its test.",
    ]
    failed = ElementTree.parse(project.root / "all.xml").findall("*/testcase[failure]")
    assert [(case.get("classname"), case.get("name")) for case in failed] == [
        ("journeys.test_shop", "test_broken"),
        ("trivet", "the whole run"),
    ]
    assert "assert 1 == 2" in (project.root / "all.html").read_text()
    durations = json.loads((project.root / "trivet-durations.json").read_text())["seconds"]
    assert durations.keys() == {test["name"] for test in report["tests"]}


@pytest.mark.slow
def test_the_joined_report_cannot_replace_a_shards_own(sharded):
    project, _ = sharded

    done = project.trivet("report", "reports/shards", "--json=reports/shards/shard-1-of-2.json")

    assert done.returncode == 2
    assert "not a JSON report from Trivet. Name another file." in done.stderr


@pytest.mark.slow
def test_an_empty_shard_passes_and_records_its_commit(user_project):
    project = shop(user_project, {"journeys/test_one.py": "def test_one(): ..."})
    git(project.root, "init")
    git(project.root, "commit", "--allow-empty", "-m", "One")
    runs = [project.pytest("journeys", f"--trivet-shard={k}/2") for k in (1, 2)]

    done = project.trivet("report", "reports/shards")

    assert [(run.code, len(run.tests)) for run in runs] == [(0, 1), (0, 0)]
    assert (done.returncode, done.stdout) == (0, "Passed: 1 passed in 2 shards.\n")
    stored = json.loads((project.root / "reports/shards/shard-2-of-2.json").read_text())
    assert stored["selection"]["commit"] == git(project.root, "rev-parse", "HEAD")


def test_a_shard_fails_if_git_does(user_project):
    project = shop(user_project, {"journeys/test_one.py": "def test_one(): ..."})
    git(project.root, "init")
    git(project.root, "commit", "--allow-empty", "-m", "One")
    project.write({".git/index": "damaged"})

    run = project.pytest("journeys", "--trivet-shard=1/1")

    assert run.code == 1
    assert "This shard cannot be compared with the others, as git failed" in run.output


@pytest.mark.slow
def test_a_shard_from_before_an_uncommitted_edit_is_refused(user_project):
    files = {"journeys/test_one.py": "def test_one(): ...", "trivet-durations.json": DURATIONS % 1}
    project = shop(user_project, files)
    git(project.root, "init")
    git(project.root, "add", ".")
    git(project.root, "commit", "-m", "One")
    project.pytest("--trivet-shard=1/2")
    project.write({"site/index.html": "Broken", "trivet-durations.json": DURATIONS % 2})
    project.pytest("--trivet-shard=2/2")

    done = project.trivet("report", "reports/shards")

    assert done.returncode == 2
    assert done.stderr.endswith("different uncommitted changes to:\nsite/index.html\n")


def test_a_test_that_ends_pytest_with_status_0_has_not_run(user_project):
    test = "import pytest\ndef test_leaves(): pytest.exit('enough', 0)"
    project = shop(user_project, {"journeys/test_leaves.py": test})
    project.pytest("--trivet-shard=1/1")

    done = project.trivet("report", "reports/shards")

    assert done.returncode == 1
    assert "1 test ran in no shard." in done.stdout


LATE = "import os, pytest\ndef pytest_unconfigure(): %s"
AFTER_THE_SUMMARY = """
    import pytest

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(session):
        yield
        session.exitstatus = 6
"""


@pytest.mark.parametrize(
    ("conftest", "reason"),
    [
        (AFTER_THE_SUMMARY, "ended with exit status 6"),
        (LATE % "raise OSError('no upload')", "ended with exit status 3"),
        (LATE % "os._exit(9)", "was killed before it ended"),
    ],
    ids=["status", "exception", "killed"],
)
def test_a_shard_that_fails_after_it_has_reported_fails_the_join(user_project, conftest, reason):
    files = {"journeys/test_one.py": "def test_one(): ...", "conftest.py": conftest}
    project = shop(user_project, files)
    assert project.pytest("--trivet-shard=1/1", "--trivet-html=run.html").code != 0

    done = project.trivet_in_process("report", "reports/shards")

    assert done.returncode == 1
    assert f"The tests of shard 1/1 passed, but pytest {reason}." in done.stdout
    if "status" in reason:
        assert f"pytest {reason}" in (project.root / "run.html").read_text()


def test_tests_that_share_something_stay_in_one_shard(user_project):
    files = {
        "conftest.py": PRINT_SPLIT,
        "journeys/test_sharing.py": SHARING,
        "manual/diagrams.yml": "/a/: [[A]]\n/b/: [[B]]\n",
        "live/test_leases.py": LEASES,
        "rooms.py": ROOMS,
    }
    project = shop(user_project, files, OTHER_SUITES)

    run = project.pytest("--trivet-shard=1/20", "--collect-only")

    assert run.code == 0, run.output
    shard_of = json.loads((project.root / "split.json").read_text())
    groups = ("test_basket", "test_mail", "test_till", "manual/", "test_lease_")
    shards = [{shard for test, shard in shard_of.items() if name in test} for name in groups]
    assert len(shard_of) == 14
    assert sorted(map(sorted, shards)) == [[1], [2], [3], [4], [5]]
    assert not (project.root / "reports").exists()


@pytest.mark.slow
def test_a_shard_that_cannot_start_leaves_no_earlier_report(sharded, user_project):
    copy_of(sharded[0], user_project)
    user_project.write({"conftest.py": "import absent"})

    assert user_project.pytest("--trivet-shard=2/2").code == 4
    done = user_project.trivet("report", "reports/shards")

    assert done.returncode == 2
    assert "A shard is missing, so its tests are unchecked: 2/2." in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--trivet-shard=3/2"], "--trivet-shard: '3/2' is not K/N"),
        (["--trivet-shard="], "--trivet-shard: '' is not K/N"),
        (["--trivet-shard=1/2", "--trivet-evidence=out"], "needs every capture in one run"),
    ],
)
def test_a_mistaken_command_is_refused(sharded, user_project, flags, reason):
    copy_of(sharded[0], user_project)

    run = user_project.pytest(*flags)

    assert run.code == 4
    assert reason in run.output


@pytest.mark.slow
def test_a_joined_report_has_the_screenshot_and_trace_of_a_failure(user_project):
    test = "def test_home(page):\n    page.goto('/')\n    assert page.title() == 'Bank'"
    project = shop(user_project, {"journeys/test_home.py": test})
    project.pytest("--trivet-shard=1/1", "--tracing=retain-on-failure")
    shutil.rmtree(project.root / "test-results")

    done = project.trivet("report", "reports/shards/shard-1-of-1.json", "--html=all.html")

    assert done.returncode == 1, done.stderr
    [trace] = (project.root / "all-files").iterdir()
    page = (project.root / "all.html").read_text()
    assert f"all-files/{trace.name}" in page
    assert "data:image/png;base64," in page
