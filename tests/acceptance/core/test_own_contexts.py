"""A context that the project opens itself gets a trace and a screenshot when a test fails."""

import zipfile

import pytest
from support.project import Project

pytestmark = pytest.mark.slow


PASSWORD = "the-shared-password"
SUITES = """
    [tool.trivet.suites.app]
    kind = "fixed"
    tests = "app"
    serve = "."

    [tool.trivet.suites.open]
    kind = "fixed"
    tests = "open"
    serve = "."
    guard = false
"""
GUARDED = f"""
    import pytest
    from playwright.sync_api import Browser

    close_unseen = Browser.close  # taken before Trivet patches it, so it is like a crash

    @pytest.fixture(scope="session")
    def shared(browser):
        password = "-".join({PASSWORD.split("-")})
        page = browser.new_page(http_credentials={{"username": "me", "password": password}})
        page.goto("/")
        return page, password

    @pytest.fixture(scope="module")
    def broken(browser):
        browser.new_page().goto("/?in-the-fixture")
        assert False

    def test_passes(shared):
        shared[0].goto("/?first-test")

    def test_shared(shared):
        page, password = shared
        page.goto("/?second-test")
        page.fill("input", password)
        assert False, password

    def test_with_block(browser, page):
        page.goto("/")
        with browser.new_context() as context:
            context.new_page().goto("/?in-the-block")
            assert False

    def test_own_trace(browser):
        context = browser.new_context()
        context.tracing.start()
        context.new_page().goto("/?traced-by-the-project")
        context.tracing.stop(path="own.zip")

    def test_set_up(broken):
        pass

    def test_browser_closed(launch_browser):
        with launch_browser() as browser:
            browser.new_page().goto("/?before-closing")
            assert False

    def test_browser_lost(launch_browser):
        browser = launch_browser()
        browser.new_page()
        close_unseen(browser)
        assert False
"""
UNGUARDED = """
    from trivet.browser.launch import launch_with

    def test_persistent(browser_type, base_url, tmp_path):
        def launch(**options):
            return browser_type.launch_persistent_context(tmp_path, **options)

        with launch_with(launch, browser_type.executable_path) as context:
            context.pages[0].goto(f"{base_url}/?persistent")
            assert False
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {
        "pyproject.toml": SUITES,
        "index.html": "<input type=password>",
        "app/test_app.py": GUARDED,
        "open/test_open.py": UNGUARDED,
    }
    return Project(tmp_path_factory.mktemp("own")).write(files)


@pytest.fixture(scope="module", autouse=True)
def outcome(project):
    return project.pytest("--tracing=retain-on-failure", "--screenshot=only-on-failure")


def files_of(project, test):
    return sorted(project.root.glob(f"test-results/*-test-{test}-chromium/*"))


def text_of(*files):
    traces = [zipfile.ZipFile(file) for file in files if file.suffix == ".zip"]
    return "".join(
        t.read(name).decode("latin-1") for t in traces for name in t.namelist() if "src" not in name
    )


def test_a_shared_context_has_a_trace_of_the_failed_test_alone(project):
    files = files_of(project, "shared")

    assert [file.name for file in files] == ["test-failed-1.png", "trace.zip"]
    assert files[0].read_bytes().startswith(b"\x89PNG")
    assert '"url": "/?second-test"' in text_of(*files)
    assert '"url": "/?first-test"' not in text_of(*files)
    assert str(files[1].relative_to(project.root)) in project.junit.read_text()


def test_its_password_is_hidden_in_a_later_test(project, outcome):
    assert "AssertionError: ***" in outcome.failure("test_shared")
    assert PASSWORD not in text_of(*files_of(project, "shared")) + outcome.output


def test_a_test_that_passes_leaves_nothing(project, outcome):
    outcome.assert_passed("test_passes")
    assert files_of(project, "passes") == []


def test_each_context_of_a_test_is_recorded_once(project):
    files = files_of(project, "with-block")

    assert [file.suffix for file in files] == [".png"] * 3 + [".zip"] * 3
    assert "in-the-block" in text_of(*files)


@pytest.mark.parametrize(
    ("test", "url"), [("set-up", "in-the-fixture"), ("persistent", "?persistent")]
)
def test_a_failed_fixture_and_a_persistent_context_are_recorded(project, test, url):
    files = files_of(project, test)

    assert files[0].name == "test-failed-1.png"
    assert url in text_of(*files)


def test_a_project_can_still_trace_a_context_itself(project, outcome):
    outcome.assert_passed("test_own_trace")
    assert "traced-by-the-project" in text_of(project.root / "own.zip")


def test_a_context_is_recorded_before_the_test_closes_its_browser(project):
    assert "before-closing" in text_of(*files_of(project, "browser-closed"))


def test_a_context_that_could_not_be_recorded_gets_one_notice(outcome):
    assert "no trace or screenshot of a context whose browser had closed: 1\n" in outcome.output
