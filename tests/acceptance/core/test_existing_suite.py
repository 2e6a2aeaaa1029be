"""A project with servers and fixtures of its own switches Trivet on, as the manual describes."""

import re
import shlex
from pathlib import Path

import pytest
import yaml

PAGE = (Path(__file__).parents[3] / "docs/how-to/existing-suite.md").read_text(encoding="utf-8")
[SETTINGS] = re.findall(r"```toml.*?\n(.*?)```", PAGE, re.DOTALL)
OLD_FAULTS = """
    <img src="gone.png"><script src="https://ads.invalid/tag.js"></script>
    <script>throw new Error(`no basket at ${location.href}`)</script>
"""
SERVING = """
    import contextlib, functools, http.server, threading
    import pytest

    @contextlib.contextmanager
    def serving():
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory="site")
        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            yield f"http://localhost:{server.server_port}"
            server.shutdown()

    @pytest.fixture
    def server():
        with serving() as url:
            yield url

    @pytest.fixture(scope="session")
    def base_url():
        with serving() as url:
            yield url
"""
EXISTING = {
    "pytest.ini": "[pytest]\nasyncio_mode = auto\n",
    "conftest.py": SERVING,
    "site/index.html": OLD_FAULTS,
    "site/plain.html": "Plain",
    "tests/test_basket.py": """
        import pytest

        async def test_async(): pass

        @pytest.mark.skip
        def test_skipped(): pass
    """,
    "tests/test_shop.py": """
        import pytest

        def test_base_url(page):
            page.goto("/")

        @pytest.mark.parametrize("query", ["?row=10001", "?row=10002"])
        def test_server(page, server, query):
            page.goto(f"{server}/{'' if query.endswith('1') else 'plain.html'}")
    """,
}


def entries(project):
    stored = yaml.safe_load((project.root / "known.yml").read_text())["findings"]
    return {(one["code"], one["subject"]): one["tests"] for one in stored}


def test_following_the_manual_passes_until_there_is_a_new_fault(user_project):
    init, accept, run = map(shlex.split, re.findall(r"^\$ (.*)", PAGE, re.MULTILINE))
    assert [init[0], accept[0], run[0]] == ["trivet", "pytest", "pytest"]
    project = user_project.write(EXISTING)

    added = project.trivet(*init[1:])
    assert added.stdout.endswith(f"Next: {shlex.join(accept)}\n"), added.stderr
    assert (project.root / "pyproject.toml").read_text() == SETTINGS
    assert len(list((project.root / "tests").iterdir())) == 2

    accepted = project.pytest(*accept[1:])
    assert accepted.code == 0, accepted.output
    tests = ["tests/test_shop.py::test_base_url", "tests/test_shop.py::test_server[?row=10001]"]
    assert entries(project) == {
        ("external-request", "ads.invalid"): tests,
        ("missing-resource", "GET /gone.png"): tests,
        ("page-error", "Error: no basket at / (in /)"): tests,
    }

    outcome = project.write({"site/plain.html": '<img src="gone.png">'}).pytest(*run[1:])
    outcome.assert_passed("test_async", "test_base_url", "test_server[?row=10001]")
    assert "responded with 404" in outcome.failure("test_server[?row=10002]")
    assert outcome.code == 1


OWN_PLAYWRIGHT = {
    "conftest.py": SERVING
    + """
    from playwright.sync_api import sync_playwright

    @pytest.fixture(scope="module")
    def browser():
        with sync_playwright() as playwright:
            yield playwright.chromium.launch()

    @pytest.fixture
    def page(browser):
        return browser.new_page()
    """,
    "site/index.html": OLD_FAULTS,
    "settings.py": """
        from django.http import HttpResponse
        from django.urls import path

        SECRET_KEY, ROOT_URLCONF, STATIC_URL = "key", "settings", "/static/"
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
        urlpatterns = [path("", lambda _: HttpResponse('<img src="gone.png">'))]
    """,
    "tests/test_fixtures.py": """
        import os

        def test_own_page(page, server):
            page.goto(server)

        def test_live_server(live_server, page):
            page.goto(live_server.url)

        def test_secret(page, server, token):
            page.goto(server)

        def pytest_generate_tests(metafunc):
            if "token" in metafunc.fixturenames:
                metafunc.parametrize("token", [os.environ["TOKEN"]])
    """,
    "tests/test_inline.py": """
        from pathlib import Path
        from django.test import LiveServerTestCase
        from playwright.sync_api import sync_playwright

        def test_left_open(server):
            with sync_playwright() as playwright:
                playwright.chromium.launch().new_page().goto(server)

        def test_file():
            with sync_playwright() as playwright, playwright.chromium.launch() as browser:
                browser.new_page().goto(Path("site/index.html").resolve().as_uri())

        class Case(LiveServerTestCase):
            def test_case(self):
                with sync_playwright() as playwright, playwright.chromium.launch() as browser:
                    browser.new_page().goto(self.live_server_url)
    """,
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["live", "fixed"])
def test_a_projects_own_playwright_is_watched(user_project, kind):
    settings = SETTINGS.replace("live", kind) + 'secrets = ["TOKEN"]\n'
    project = user_project.write({**OWN_PLAYWRIGHT, "pyproject.toml": settings})
    project.env |= {"TOKEN": "swordfish", "DJANGO_ALLOW_ASYNC_UNSAFE": "1"}

    run = project.pytest("--trivet-accept", "-p", "django", "--ds=settings", "--tracing=on")

    assert run.code == 0, run.output
    found = {
        subject: {test.rpartition("::")[2] for test in tests}
        for (_, subject), tests in entries(project).items()
    }
    static = {"test_own_page", "test_secret[***]", "test_left_open"}
    assert found == {
        "ads.invalid": {*static, "test_file"},
        "GET /gone.png": {"tests/*"},
        "GET file:gone.png": {"test_file"},
        "Error: no basket at / (in /)": static,
        "Error: no basket at file:index.html (in file:index.html)": {"test_file"},
    }


@pytest.mark.slow
def test_each_refusal_says_what_to_set(user_project):
    servers = {
        "narrow": 'fixture = "server"',
        "overridden": 'fixture = "server"',
        "second": 'serve = "site"',
    }
    settings = "".join(
        f'[tool.trivet.suites.{name}]\nkind = "fixed"\ntests = "{name}"\n{line}\n'
        for name, line in servers.items()
    )
    files = {
        "narrow/test_narrow.py": "def test_narrow(page): pass",
        "overridden/conftest.py": SERVING,
        "overridden/test_overridden.py": "def test_overridden(page): pass",
        "second/test_second.py": "def test_second(page, server): page.goto(server)",
    }
    shared = {"conftest.py": SERVING, "site/index.html": "Hello", "pyproject.toml": settings}

    run = user_project.write({**files, **shared}).pytest()

    advice = "set own_servers = true in place of"
    assert advice in run.failure("test_narrow", "error")
    assert "has a base_url fixture of its own" in run.failure("test_overridden", "error")
    assert advice in run.failure("test_second")


def test_a_browser_that_an_earlier_test_launched_is_replaced_for_the_suite(user_project):
    conftest = """
    from trivet.browser.launch import launch

    @pytest.fixture(scope="session")
    def launch_browser(playwright):
        return lambda: launch(playwright)
    """
    files = {
        "pyproject.toml": SETTINGS,
        "conftest.py": SERVING + conftest,
        "site/index.html": OLD_FAULTS,
        "other/test_outside.py": "def test_outside(browser): browser.new_page()",
        "tests/test_inside.py": "def test_inside(page): page.goto('/')",
    }

    run = user_project.write(files).pytest()

    run.assert_passed("test_outside")
    assert "was aborted: https://ads.invalid/tag.js" in run.failure("test_inside")
