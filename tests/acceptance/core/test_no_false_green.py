"""A run that proved nothing, or less than it says, is not green."""

import pytest
from support.project import Project

TABLE = "[tool.trivet.suites.app]\nkind = 'fixed'\ntests = 'e2e'\nserve = '.'\n"
DODGES = """
    import pytest

    attempts = []

    def test_sound(): assert not attempts

    @pytest.mark.skip(reason="later")
    def test_marked_skip(): assert False

    def test_skip_in_body(): pytest.skip("not today")

    @pytest.mark.xfail(reason="known")
    def test_xfail(): assert False
"""
MORE_DODGES = """
    async def test_never_awaited(): assert True

    @pytest.mark.flaky(reruns=3)
    def test_second_try():
        attempts.append(1)
        assert len(attempts) > 1, "cold cache"
"""
SKIPPED_FILE = "import pytest\npytest.importorskip('no_such_library')"
UNIT = {"unit/test_unit.py": "def test_unit(): assert True"}


@pytest.fixture(scope="module")
def dodged(tmp_path_factory):
    files = {
        "pyproject.toml": TABLE,
        "e2e/test_app.py": DODGES + MORE_DODGES,
        "unit/test_unit.py": (DODGES + MORE_DODGES).replace("def test_", "def test_outside_"),
    }
    return Project(tmp_path_factory.mktemp("dodges")).write(files).pytest()


@pytest.mark.parametrize(
    ("name", "verdict", "reasons"),
    [
        ("marked_skip", "error", ["skipped (later)", "allow_skips = true"]),
        ("skip_in_body", "failure", ["skipped (not today)", "[tool.trivet.suites.app]"]),
        ("xfail", "failure", ["marked as an expected failure (known)"]),
        ("never_awaited", "failure", ["async def function", "not natively supported"]),
        ("second_try", "failure", ["passed only after a retry", "cold cache"]),
    ],
)
def test_a_dodge_fails_with_its_reason(dodged, name, verdict, reasons):
    failure = dodged.failure(f"test_{name}", verdict)

    assert [reason for reason in reasons if reason not in failure] == []


def test_outside_a_suite_the_same_tests_behave_as_before(dodged):
    dodged.assert_passed("test_outside_second_try", "test_sound")

    assert dodged.verdict("test_outside_marked_skip") == "skipped"
    assert dodged.verdict("test_outside_xfail") == "skipped"


def test_a_retry_alone_fails_the_run_under_xdist(user_project):
    tests = "\n    import pytest\n    attempts = []" + MORE_DODGES
    user_project.write({"pyproject.toml": TABLE, "e2e/test_app.py": tests})

    outcome = user_project.pytest("-n", "1", "-k", "second_try")

    assert (outcome.code, "passed only after a retry" in outcome.output) == (1, True)


def test_allowed_skips_are_counted_once_whatever_the_workers(user_project):
    user_project.write(
        {
            "pyproject.toml": TABLE + "allow_skips = true",
            "e2e/test_app.py": DODGES,
            "e2e/test_optional.py": SKIPPED_FILE,
        }
    )

    outcome = user_project.pytest("-n", "2")

    assert outcome.code == 0, outcome.output
    assert "Skips that suite 'app' allowed (allow_skips = true): 4" in outcome.output


@pytest.mark.parametrize(
    ("table", "files", "args", "reason"),
    [
        ("", {"e2e/app_checks.py": DODGES}, [], "No test ran in suite 'app': pytest found none"),
        ("", {"e2e/test_app.py": DODGES}, ["e2e", "unit", "-k", "unit"], "one was deselected"),
        (
            "allow_skips = true",
            {"e2e/test_app.py": DODGES},
            ["-k", "not sound"],
            "No test ran in suite 'app': every one was skipped",
        ),
        (
            "",
            {"e2e/test_app.py": DODGES, "e2e/test_optional.py": SKIPPED_FILE},
            ["-k", "sound"],
            "e2e/test_optional.py: It was skipped (could not import 'no_such_library'",
        ),
        (
            "",
            {"e2e/test_app.py": "import pytest\ndef test_quit(): pytest.exit('bye', 0)"},
            [],
            "1 of 1 tests of 'app' never ran",
        ),
    ],
)
def test_a_suite_that_did_not_run_fails_the_run(user_project, table, files, args, reason):
    outcome = user_project.write(
        {"pyproject.toml": TABLE + table, **UNIT, **files}
    ).pytest_in_process(*args)

    assert outcome.code == 1, outcome.output
    assert reason in outcome.output


def test_a_worker_that_crashes_between_tests_fails_the_run(user_project):
    crash = """
        import os

        def pytest_sessionfinish(session):
            if getattr(session.config, "workerinput", {}).get("workerid") == "gw0":
                os._exit(3)
    """
    user_project.write({"pyproject.toml": TABLE, "e2e/test_app.py": DODGES, "conftest.py": crash})

    outcome = user_project.pytest("-n", "1", "-k", "sound")

    outcome.assert_passed("test_sound")
    assert (outcome.code, "FAILED Worker gw0 crashed" in outcome.output) == (1, True)
