"""What needs no download: a run with no engine, and a project that uses neither driver."""

import pytest

pytestmark = pytest.mark.slow


SETTINGS = '[tool.trivet.suites.live]\nkind = "live"\ntests = "journeys"\n'


def test_with_no_engine_a_suite_fails_before_any_command_or_test(project):
    settings = SETTINGS + 'driver = "compose"\nbuild = "echo > built"'
    project.write({"pyproject.toml": settings, "journeys/test_a.py": "def test_it(): ..."})

    ready, outcome = project.trivet("ready"), project.pytest()

    assert (ready.returncode, "There is no container engine" in ready.stderr) == (2, True)
    assert (outcome.code, outcome.tests) == (4, {})
    assert "There is no container engine" in outcome.output
    assert not (project.root / "built").exists()
    assert "error suite 'live': There is no container engine" in project.trivet("doctor").stdout


def test_a_project_that_uses_neither_driver_imports_neither(project):
    conftest = """
        import sys

        def pytest_unconfigure():
            names = [name for name in sys.modules if name.startswith("trivet.live.drivers.")]
            open("imported", "w").write("\\n".join(sorted(names)))
    """
    test = "def test_it(base_url): raise OSError('a failure looks for logs to save')"
    files = {"conftest.py": conftest, "journeys/test_a.py": test}
    outcome = project.write(
        {"pyproject.toml": SETTINGS + 'serve = "."\nready = "/conftest.py"', **files}
    ).pytest()

    assert "a failure looks for logs" in outcome.failure("test_it")
    assert project.lines("imported") == [
        "trivet.live.drivers.user_driver",
    ]
