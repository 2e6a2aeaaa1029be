"""A run that cannot start, or is killed, leaves no earlier report behind."""

import pytest

pytestmark = pytest.mark.slow


SUITE = '[tool.trivet.suites.det]\nkind = "fixed"\ntests = "det"\nserve = "det"\n'
YESTERDAY = "<!doctype html><title>Passed: shop · Trivet</title>"


@pytest.fixture
def project(user_project):
    files = {"pyproject.toml": SUITE, "det/test_a.py": "def test_a(): pass"}
    return user_project.write(files | {"r.html": YESTERDAY})


def report_of(project):
    return (project.root / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("conftest", "argument", "reason"),
    [
        ("import nowhere", "det", "ModuleNotFoundError"),
        ("", "--nonsense", "unrecognized arguments: --nonsense"),
        pytest.param("", "absent.py", "not found: absent.py", marks=pytest.mark.slow),
        pytest.param(
            "def pytest_configure(): 1 / 0", "det", "ZeroDivisionError", marks=pytest.mark.slow
        ),
    ],
)
def test_pytest_says_why_it_could_not_start(project, conftest, argument, reason):
    project.write({"conftest.py": conftest}).pytest(argument, "--trivet-html=r.html")

    assert "<title>Could not start" in report_of(project)
    assert reason in report_of(project)


def test_a_run_that_is_killed_did_not_finish(project):
    project.write({"det/test_a.py": "import os\ndef test_a(): os._exit(9)"})

    assert project.pytest("--trivet-html=r.html").code == 9
    assert "<title>Did not finish" in report_of(project)


def test_collecting_leaves_the_report_alone(project):
    project.pytest("--collect-only", "absent.py", "--trivet-html=r.html")

    assert report_of(project) == YESTERDAY


def test_a_failed_start_replaces_no_other_file_than_a_report(project):
    project.pytest("--trivet-html", "det/test_a.py", "--nonsense")

    assert (project.root / "det/test_a.py").read_text().startswith("def test_a")
