"""A suite works with the fixtures, hooks, routes and contexts that a project brings."""

import zipfile

import pytest
from support.plain_suite import GOODBYE, PASSWORD, SUITE, project_in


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
