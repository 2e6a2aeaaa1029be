"""In a suite, pytest reports and tears down each test just as it does outside one."""

from importlib.metadata import version
from xml.etree import ElementTree

import pytest
from packaging.version import Version
from support.plain_suite import GOODBYE, PASSWORD, SUITE, project_in

LOG_EVENTS = """
    import json, pytest

    def log(text):
        with open("events", "a") as file:
            print(text, file=file)

    def pytest_runtest_logreport(report):
        log(f"{report.nodeid.partition('/')[0]} {report.when} {report.outcome}")
        with open("reports", "a") as file:
            print(vars(report), file=file)

    @pytest.fixture
    def resource(request):
        yield
        log(f"{request.node.nodeid.partition('/')[0]} fixture ends")
"""
ORDINARY = """
    def test_passes(resource): pass
    def test_fails(resource): assert False
"""
DATABASE = """
    import os, pytest

    @pytest.fixture(scope="session")
    def database():
        yield
        print("dropping", os.environ["PASSWORD"])
        raise RuntimeError(f"cannot drop shop:{os.environ['PASSWORD']}@db")

    @pytest.fixture
    def rows():
        yield
        raise RuntimeError("rows are locked")
"""


def test_each_report_comes_when_it_would_outside_a_suite(tmp_path):
    files = {"conftest.py": LOG_EVENTS, "e2e/test_in.py": ORDINARY, "unit/test_out.py": ORDINARY}
    project = project_in(tmp_path, files)

    project.pytest("--trivet-html=report.html")

    expected = ["setup passed", "call passed", "fixture ends", "teardown passed"]
    expected += ["setup passed", "call failed", "fixture ends", "teardown passed"]
    assert project.lines("events") == [f"{at} {e}" for at in ("unit", "e2e") for e in expected]
    assert "trivet_sent" not in "".join(project.lines("reports"))


@pytest.mark.parametrize(
    ("first_test", "status", "shown"),
    [
        ("def test_a(database): assert 2 + 2 == 5", 1, "1 failed, 1 error"),
        ("def test_a(database, rows): pass", 1, "rows are locked"),
        ("def test_a(database, page): page.goto('/goodbye.html')", 1, "1 failed in"),
        ("def test_a(database): raise KeyboardInterrupt", 2, "KeyboardInterrupt"),
    ],
    ids=["failure", "teardown-error", "fault-on-closing", "interrupted"],
)
def test_a_run_that_stops_early_shows_a_teardown_error_without_its_secret(
    tmp_path, first_test, status, shown
):
    tests = f"{first_test}\ndef test_b(database): pass"
    files = {"conftest.py": DATABASE, "e2e/test_app.py": tests, "goodbye.html": GOODBYE}

    outcome = project_in(tmp_path, files).pytest("-x")

    assert (outcome.code, shown in outcome.output) == (status, True), outcome.output
    assert "cannot drop shop:***@db" in outcome.output
    assert PASSWORD not in outcome.output


@pytest.mark.parametrize("workers", ["0", "1"])
def test_a_fault_on_closing_is_one_failure_in_every_total(tmp_path, workers):
    tests = """
        def test_leaks(page): page.goto("/goodbye.html")
        def test_sound(page): page.goto("/")
    """
    files = {"e2e/test_app.py": tests, "goodbye.html": GOODBYE, "index.html": "Hello"}
    project = project_in(tmp_path, files)

    outcome = project.pytest("-n", workers, "--tracing=retain-on-failure")

    assert "127.0.0.1:9/bye" in outcome.failure("test_leaks")
    assert (outcome.code, "= 1 failed, 1 passed in" in outcome.output) == (1, True)
    [totals] = ElementTree.parse(project.junit).iter("testsuite")
    assert [totals.get(name) for name in ("tests", "failures", "errors")] == ["2", "1", "0"]
    # An earlier one discards the trace of a passed test as its own fixture is torn down.
    if Version(version("pytest-playwright")) >= Version("0.10"):
        [trace] = project.root.glob("test-results/*/trace.zip")
        assert "test-leaks" in trace.parent.name


@pytest.mark.skipif(not hasattr(pytest, "Subtests"), reason="pytest has subtests from version 9")
@pytest.mark.parametrize("workers", ["0", "1"])
def test_a_test_with_a_failed_subtest_is_torn_down_as_a_failed_one(tmp_path, workers):
    known = "version: 1\nfindings:\n  - code: missing-resource\n    subject: /gone.png\n"
    known += "    tests:\n      - e2e/test_app.py::test_pages\n"
    tests = """
        def test_sound(): pass

        def test_pages(browser, subtests):
            page = browser.new_page()
            page.goto("/")
            with subtests.test("old"):
                assert False
                page.goto("/old.html")
            with subtests.test("new"):
                pass
    """
    files = {"e2e/test_app.py": tests, "known.yml": known, "index.html": "Hello"}
    project = project_in(tmp_path, files)

    outcome = project.pytest("-n", workers, "--trivet-accept", "--tracing=retain-on-failure")

    assert outcome.code == 1, outcome.output
    assert (project.root / "known.yml").read_text() == known
    assert len(list(project.root.glob("test-results/*test-pages*/trace.zip"))) == 1


@pytest.mark.parametrize("workers", ["0", "1"])
def test_junit_hides_a_credential_that_is_first_used_in_teardown(tmp_path, workers):
    tests = """
        import os, pytest

        @pytest.fixture
        def token(browser):
            token = os.environ["TOKEN"]
            yield token
            browser.new_context(extra_http_headers={"Authorization": f"Bearer {token}"}).close()

        def test_it(token): raise ValueError(f"refused {token}")
    """
    project = project_in(tmp_path, {"e2e/test_app.py": tests})
    project.env["TOKEN"] = token = "Zm4hT8wq2LxV"

    outcome = project.pytest("-n", workers)

    assert "refused ***" in outcome.failure("test_it")
    assert token not in project.junit.read_text() + outcome.output


def test_a_teardown_that_skips_hides_no_fault_and_accepts_none(tmp_path):
    tests = """
        import pytest

        @pytest.fixture
        def skipping():
            yield
            pytest.skip("no database")

        def test_it(skipping, page, faults):
            page.goto("/gone.html")
            faults.expect_page_error("never")

        def test_otherwise_sound(skipping, page): page.goto("/gone.html")
    """
    files = {"pyproject.toml": SUITE + "allow_skips = true", "e2e/test_app.py": tests}
    project = project_in(tmp_path, files)

    outcome = project.pytest("--trivet-accept")

    assert "expected-fault-absent" in outcome.failure("test_it")
    assert project.lines("known.yml") == []


@pytest.mark.skipif(not hasattr(pytest, "Subtests"), reason="pytest has subtests from version 9")
def test_a_passing_test_with_an_allowed_skip_in_a_subtest_is_accepted(tmp_path):
    tests = """
        import pytest

        def test_it(page, subtests):
            page.goto("/")
            with subtests.test("later"):
                pytest.skip("later")
    """
    files = {"pyproject.toml": SUITE + "allow_skips = true", "e2e/test_app.py": tests}
    project = project_in(tmp_path, {**files, "index.html": "<img src=gone.png>"})

    assert project.pytest("--trivet-accept").code == 0
    assert "/gone.png" in (project.root / "known.yml").read_text()
