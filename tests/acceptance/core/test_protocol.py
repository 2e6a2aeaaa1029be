"""In a suite, pytest reports and tears down each test just as it does outside one."""

import zipfile
from importlib.metadata import version
from xml.etree import ElementTree

import pytest
from packaging.version import Version
from support.project import Project

PASSWORD = "k9Zr4pQx7Tb2"
SUITE = """
    [tool.trivet.suites.app]
    kind = "fixed"
    tests = "e2e"
    serve = "."
    known = "known.yml"
    secrets = ["PASSWORD"]
"""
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
GOODBYE = "<body onpagehide=\"navigator.sendBeacon('http://127.0.0.1:9/bye')\">"


def project_in(folder, files):
    project = Project(folder).write({"pyproject.toml": SUITE, **files})
    project.env["PASSWORD"] = PASSWORD
    return project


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


def test_a_persistent_context_is_watched_and_left_open(tmp_path):
    tests = """
        from trivet.browser.launch import launch_with

        opened = []

        def test_opens(browser_type, base_url, tmp_path):
            def launch(**options):
                return browser_type.launch_persistent_context(tmp_path, **options)

            opened.append(launch_with(launch, browser_type.executable_path))
            opened[0].pages[0].goto(base_url)

        def test_reuses(browser_type): opened[0].new_page()
    """
    files = {"pyproject.toml": SUITE + "guard = false", "e2e/test_app.py": tests}
    project = project_in(tmp_path, {**files, "index.html": "<script>basket</script>"})

    outcome = project.pytest()

    assert "basket is not defined" in outcome.failure("test_opens")
    outcome.assert_passed("test_reuses")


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


def test_a_shards_file_holds_no_part_of_a_secret_that_has_digits(tmp_path):
    tests = """
        import os

        def test_it(page):
            page.set_content(f"<script>throw Error('{os.environ['PASSWORD']}')</script>")
    """
    project = project_in(tmp_path, {"e2e/test_app.py": tests})
    project.env["PASSWORD"] = "correct-horse-42"

    project.pytest("--trivet-shard=1/1")

    [file] = project.root.rglob("shard-1-of-1.json")
    assert "The page threw Error: ***" in file.read_text()
    assert "correct-horse" not in file.read_text()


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


def test_files_are_kept_in_an_output_path_of_any_scope(tmp_path):
    tests = """
        import pytest

        @pytest.fixture(scope="session")
        def output_path(): return "artifacts"

        @pytest.mark.parametrize("number", [1, 2])
        def test_it(browser, number):
            browser.new_page().set_content("Hello")
            assert False
    """
    project = project_in(tmp_path, {"e2e/test_app.py": tests})

    project.pytest("--tracing=retain-on-failure", "--screenshot=only-on-failure")

    kept = {file.name for file in project.root.glob("artifacts/*")}
    assert kept == {"trace.zip", "trace-1.zip", "test-failed-1.png", "test-failed-2.png"}


def test_a_status_that_the_tests_own_route_supplies_last_is_no_fault(tmp_path):
    tests = """
        import pytest

        @pytest.mark.parametrize("number", range(10))
        def test_it(page, number):
            page.route("**/api", lambda route: route.fulfill(status=500))
            page.goto("/")
            page.evaluate("Promise.all(Array.from({length: 30}, () => fetch('/api')))")
    """
    project = project_in(tmp_path, {"e2e/test_app.py": tests, "index.html": "Hello"})

    outcome = project.pytest()

    assert (outcome.code, len(outcome.tests)) == (0, 10), outcome.output


AMONG_OTHERS = """
    import os, shutil, pytest

    @pytest.fixture
    def failing():
        yield
        pytest.fail("first")

    @pytest.fixture
    def raising():
        yield
        raise RuntimeError("second")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(item):
        report = yield
        for name, path in report.user_properties:
            if name == "playwright_trace" and "password" in item.name:
                shutil.copy(path, "attached.zip")
        return report
"""
NEIGHBOURS = """
    import os, pytest

    attempts = []

    def test_two_teardowns_fail(page, failing, raising): page.goto("/goodbye.html")
    def test_after_them(page): page.goto("/")

    def test_password(page):
        page.set_content("<input>")
        page.fill("input", os.environ["PASSWORD"])

    @pytest.mark.xfail(reason="known")
    def test_xpass_then_fault(page): page.goto("/goodbye.html")

    @pytest.mark.flaky(reruns=1)
    def test_passes_on_retry():
        attempts.append(1)
        assert len(attempts) > 1, os.environ["PASSWORD"]
"""
OWN_NEW_CONTEXT = """
    import pytest

    @pytest.fixture
    def new_context(browser):
        return lambda locale: browser.new_context(locale=locale)
"""


@pytest.fixture(scope="module")
def among_others(tmp_path_factory):
    files = {
        "e2e/conftest.py": AMONG_OTHERS,
        "e2e/test_app.py": NEIGHBOURS,
        "goodbye.html": GOODBYE,
        "index.html": "Hello",
    }
    project = project_in(tmp_path_factory.mktemp("others"), files)
    return project, project.pytest("--tracing=on")


def test_a_fault_stays_with_its_test_however_the_teardown_fails(among_others):
    _, outcome = among_others

    assert "127.0.0.1:9/bye" in outcome.failure("test_two_teardowns_fail", "error")
    outcome.assert_passed("test_after_them")


def test_an_unexpected_pass_with_a_fault_on_closing_is_not_counted_as_a_pass(among_others):
    _, outcome = among_others

    assert "xpassed" not in outcome.output.splitlines()[-1]


def test_a_suites_own_hook_gets_a_trace_without_secrets(among_others):
    project, _ = among_others

    with zipfile.ZipFile(project.root / "attached.zip") as archive:
        actions = archive.read("trace.trace").decode()
    assert (PASSWORD in actions, "***" in actions) == (False, True)


def test_a_retrys_first_attempt_is_shown_without_secrets(among_others):
    project, outcome = among_others

    assert "AssertionError: ***" in outcome.failure("test_passes_on_retry")
    assert PASSWORD not in project.junit.read_text()


def test_a_projects_own_new_context_fixture_is_traced_and_left_as_it_is(tmp_path):
    files = {
        "conftest.py": OWN_NEW_CONTEXT,
        "e2e/test_app.py": "def test_it(new_context): new_context('de-DE').new_page().goto('/')",
        "index.html": "Hello",
    }
    project = project_in(tmp_path, files)

    project.pytest("--tracing=on").assert_passed("test_it")

    assert len(list(project.root.glob("test-results/*/trace.zip"))) == 1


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
