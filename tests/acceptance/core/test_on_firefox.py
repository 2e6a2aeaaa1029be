"""A suite on the system's Firefox, with the guard and without. Run it with `make test-firefox`."""

from contextlib import closing
from pathlib import Path

import pytest
from support import faulty_server, verdict_cases
from support.listener import Listener
from support.project import Project
from support.verdict_cases import BLOCKED, CASES, OTHER

ON_FIREFOX = ("--browser=firefox", "--browser-channel=moz-firefox")
SUITE = "[tool.trivet.suites.app]\nkind = 'fixed'\ntests = 'e2e'\nserve = 'site'\n"
FILES = {
    "site/index.html": "<!doctype html><title>Shop</title>",
    "site/broken.html": "<!doctype html><script>basket.open()</script>",
    "site/missing.html": "<!doctype html><img src=logo.png>",
    "e2e/test_app.py": """
        def test_sound(page): page.goto("/")
        def test_error(page): page.goto("/broken.html")
        def test_missing(page): page.goto("/missing.html")
    """,
}
VERDICTS = """
    import pytest
    from verdict_cases import CASES

    @pytest.fixture(scope="module")
    def tab(browser):
        with browser.new_page() as page:
            yield page

    # After `window.stop()`, Playwright waits in vain for this Firefox to finish loading.
    @pytest.mark.parametrize("name", [name for name in CASES if name != "stopped"])
    def test_page(tab, name):
        at = f"/pages/{name}/"
        tab.request.put(at, data=f"<!doctype html>{CASES[name].html}")
        tab.request.put(f"{at}app.js", data=CASES[name].script or " ")
        tab.goto(at)
        tab.evaluate("window.ready")

    def test_cancelled_download(tab):
        tab.goto("/html/")
        tab.set_content("<a href=/held/a.csv download>Export</a>")
        with tab.expect_download() as started:
            tab.evaluate("document.links[0].click()")
        started.value.cancel()
        with tab.expect_event("requestfailed"):  # this Firefox cannot cancel it
            tab.request.get("/hang-up")
"""
# This Firefox tells nothing of these.
UNSEEN = {
    "bad-path",
    "csp-eval-in-a-worker",
    "csp-eval-thrown-in-a-worker",
    "csp-in-a-worker",
    "service-worker-throws",
    "shared-worker-gets-500",
    "shared-worker-logs",
    "shared-worker-rejects",
}


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    """Firefox refuses the port 1 of the cases without a word, so they get one of our own."""
    with closing(Listener()) as listener:
        blocked, other = (f"{url.removesuffix(':1')}:{listener.port}" for url in (BLOCKED, OTHER))
        cases = Path(verdict_cases.__file__).read_text()
        settings = f"""
            [tool.trivet.suites.app]
            kind = "live"
            tests = "e2e"
            start = "python server.py {{port}}"
            block = ["{blocked}"]
            long_polls = ["/never"]
        """
        files = {
            "pyproject.toml": settings,
            "server.py": Path(faulty_server.__file__).read_text(),
            "e2e/verdict_cases.py": cases.replace(BLOCKED, blocked).replace(OTHER, other),
            "e2e/test_app.py": VERDICTS,
        }
        return Project(tmp_path_factory.mktemp("verdicts")).write(files).pytest(*ON_FIREFOX)


@pytest.mark.parametrize("name", [name for name in CASES if name not in {*UNSEEN, "stopped"}])
def test_a_broken_page_fails_and_a_sound_one_passes(verdicts, name):
    test = f"test_page[firefox-{name}]"
    if CASES[name].codes:
        assert "help: " in verdicts.failure(test)
    else:
        verdicts.assert_passed(test)


def test_a_download_that_the_test_cancelled_may_break_off_later(verdicts):
    verdicts.assert_passed("test_cancelled_download[firefox]")


def test_an_engine_that_is_not_listed_is_watched_and_counted(user_project):
    user_project.write({**FILES, "pyproject.toml": SUITE + "guard = ['chromium']"})

    outcome = user_project.pytest(*ON_FIREFOX)

    outcome.assert_passed("test_sound[firefox]")
    assert "basket is not defined" in outcome.failure("test_error[firefox]")
    assert "responded with 404" in outcome.failure("test_missing[firefox]")
    assert 'that ran unguarded (guard = ["chromium"]): 3' in outcome.output


def test_a_firefox_that_goes_around_the_proxy_is_refused(user_project):
    conftest = """
        from trivet.browser.guard import firefox

        firefox._PREFERENCES["network.proxy.allow_hijacking_localhost"] = False
    """
    user_project.write({**FILES, "pyproject.toml": SUITE, "conftest.py": conftest})

    outcome = user_project.pytest(*ON_FIREFOX)

    failure = outcome.failure("test_sound[firefox]", "error")
    assert "did not stop the request" in failure
    assert 'To run firefox unguarded, add guard = ["chromium"]' in failure
    assert "test_error[firefox]" not in outcome.tests
