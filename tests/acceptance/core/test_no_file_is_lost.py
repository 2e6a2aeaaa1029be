"""No flag, failed write or run without tests costs the user a file."""

import resource
import subprocess
import sys
from pathlib import Path

import pytest
from support import plain_suite
from support.stories import feature

FILES = {
    "e2e/test_a.py": "def test_a(): pass",
    "e2e/test_b.py": "def test_b(): assert False",
    "e2e/shop.feature": feature({"open": "Given a shop\nWhen I look\nThen it is open"}),
    "e2e/steps.py": """
        from trivet import given, then, when

        @given("a shop")
        def shop(): pass

        @when("I look")
        def look(): pass

        @then("it is open")
        def is_open(): pass
    """,
    "out/shard-1-of-1.json": '{"version": 1, "mine": true}',
}
OUTPUTS = ["--trivet-html=reports/r.html", "--trivet-messages=reports/m.ndjson", "--trivet-accept"]
SHARD, EVIDENCE = "--trivet-shard=1/1", "--trivet-evidence=reports/evidence"


def contents(project):
    files = (file for file in project.root.rglob("*") if "__pycache__" not in file.parts)
    return {file: file.read_bytes() for file in files if file.is_file()}


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("--trivet-html e2e/test_b.py e2e/test_a.py", "not an HTML report"),
        ("--trivet-html e2e/test_b.py::test_b e2e/test_a.py", "it is a test's id"),
        ("--trivet-messages e2e/test_b.py e2e/test_a.py", "not a file of Cucumber Messages"),
        ("--trivet-shard=1/1 --trivet-shard-dir=out", "not a shard's report"),
        ("--trivet-messages=r --junitxml=./r", "--trivet-messages and --junitxml both name"),
        ("--trivet-messages=r --log-file=r/log", "--log-file needs r as a folder"),
    ],
)
def test_a_flag_that_names_a_users_file_stops_the_run(tmp_path, arguments, reason):
    project = plain_suite.project_in(tmp_path, FILES)
    before = contents(project)

    outcome = project.pytest_in_process(*arguments.split())

    assert (outcome.code, outcome.tests) == (4, {})
    assert reason in outcome.output
    assert contents(project) == before


def test_a_link_that_leads_to_itself_is_no_output(user_project):
    (user_project.write({"a.md": "# A"}).root / "loop").symlink_to("loop")

    done = user_project.trivet_in_process("mermaid", "a.md", "--json", "loop")

    assert done.returncode == 2
    assert "Cannot write loop: its symbolic links form a loop." in done.stderr


@pytest.fixture(scope="module")
def after_a_failed_run(tmp_path_factory):
    project = plain_suite.project_in(tmp_path_factory.mktemp("failed"), FILES)
    for _ in range(2):  # the second replaces what the first wrote
        assert project.pytest_in_process(*OUTPUTS, SHARD).code == 1
    traces = ["reports/r-files/trace-0123456789abcdef.zip", "test-results/test-b/trace.zip"]
    return project.write(dict.fromkeys(traces, "a trace"))


@pytest.mark.parametrize("more", [SHARD, EVIDENCE])
@pytest.mark.parametrize(
    "flag",
    ["--fixtures", "--fixtures-per-test", "--setup-plan", "--setup-only", "--cache-show", "--co"],
)
def test_a_run_without_tests_keeps_every_output_of_the_last_one(after_a_failed_run, flag, more):
    project = after_a_failed_run
    before = contents(project)
    cache = "-p", "cacheprovider", f"-ocache_dir={project.temp}"

    outcome = project.pytest_in_process(*OUTPUTS, *cache, flag, more)

    assert outcome.code == 0, outcome.output
    assert b"<title>Failed" in before[project.root / "reports/r.html"]
    assert contents(project) == before


def test_an_accepting_run_leaves_nothing_in_the_temporary_folder(tmp_path):
    project = plain_suite.project_in(tmp_path, {"e2e/test_a.py": FILES["e2e/test_a.py"]})

    assert project.pytest_in_process("--trivet-accept").code == 0
    assert (project.root / "known.yml").exists()
    assert list(project.temp.iterdir()) == []


def test_ready_refuses_to_put_its_keys_in_a_users_file(user_project):
    suite = '[tool.trivet.suites.app]\nkind = "live"\ntests = "e2e"\nstart = "echo {port} > ran"'
    before = contents(user_project.write({"pyproject.toml": suite, **FILES}))

    done = user_project.trivet_in_process("ready", "--keys", "pyproject.toml")

    assert done.returncode == 2
    assert "not a file of keys" in done.stderr
    assert contents(user_project) == before


def test_init_on_a_full_disk_leaves_the_settings_whole(user_project):
    before = contents(user_project.write({"pyproject.toml": "# A comment\n" * 85, **FILES}))

    done = subprocess.run(
        [Path(sys.executable).with_name("trivet"), "init", "--existing", "e2e"],
        cwd=user_project.root,
        env={**user_project.env, "PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024)),
        capture_output=True,
        text=True,
        check=False,
    )

    assert done.returncode == 2
    assert "pyproject.toml: File too large." in done.stderr
    assert contents(user_project) == before
