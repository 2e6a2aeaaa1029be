"""The plugins that Trivet brings in give way to a project that did not ask for them."""

import subprocess
import sys
from importlib.metadata import version

import pytest

SUITE = """
    [tool.trivet.suites.app]
    kind = "live"
    tests = "tests"
    own_servers = true
"""
FIXTURE = "import pytest\n@pytest.fixture({options})\ndef {name}({takes}): return {value}\n"
BOTH = ["chromium", "webkit"]


def fixture(name, value, takes="", options=""):
    return FIXTURE.format(name=name, value=value, takes=takes, options=options)


@pytest.mark.parametrize("settings", ["", SUITE])
def test_a_projects_own_browser_fixtures_keep_their_tests_and_their_names(user_project, settings):
    test = "def test_{}({}): pass\n".format
    files = {
        "pyproject.toml": settings,
        "tests/test_params.py": fixture(
            "browser_name", "request.param", "request", f"params={BOTH}"
        )
        + test("params", "browser_name"),
        "tests/test_marker.py": f"import pytest\n@pytest.mark.parametrize('browser_name', {BOTH})\n"
        + test("marker", "browser_name"),
        "tests/test_hook.py": "def pytest_generate_tests(metafunc):\n"
        f"    metafunc.parametrize('browser_name', {BOTH})\n" + test("hook", "browser_name"),
        "tests/test_constant.py": fixture("browser_name", "'edge'")
        + "def test_constant(browser_name): assert browser_name == 'edge'",
        "tests/test_context.py": fixture("context", "{}") + test("context", "context"),
        "tests/test_plugins.py": test("plugins", "browser_name"),
    }

    outcome = user_project.write(files).pytest_in_process("-v")

    passed = {
        line.split("::")[1].split()[0] for line in outcome.output.splitlines() if "PASS" in line
    }
    twice = {f"test_{how}[{name}]" for how in ("params", "marker", "hook") for name in BOTH}
    assert passed == {*twice, "test_constant", "test_context", "test_plugins[chromium]"}


def test_a_run_with_no_page_leaves_the_projects_test_results(user_project):
    files = {"test-results/junit.xml": "<testsuites/>", "test_it.py": "def test_it(): pass"}

    user_project.write(files).pytest_in_process().assert_passed("test_it")

    assert user_project.lines("test-results/junit.xml") == ["<testsuites/>"]


def test_a_projects_own_browser_flags_stay_its_own(user_project):
    conftest = """
        def pytest_addoption(parser):
            parser.addoption("--browser", default="chrome")
            parser.addoption("--screenshot", action="store_true")
            parser.getgroup("shop").addoption("--base-url", dest="address")
    """
    test = """
        from playwright.sync_api import sync_playwright

        def test_flags(pytestconfig):
            assert pytestconfig.getoption("--browser") == "edge"
            assert pytestconfig.getoption("--base-url") == "http://shop.localhost"

        def test_fault():
            with sync_playwright() as playwright:
                playwright.chromium.launch().new_page().set_content("<script>basket</script>")
    """
    files = {"pyproject.toml": SUITE, "tests/conftest.py": conftest, "tests/test_it.py": test}

    flags = "--browser=edge", "--screenshot", "--base-url=http://shop.localhost"
    outcome = user_project.write(files).pytest(*flags)

    outcome.assert_passed("test_flags")
    assert "basket is not defined" in outcome.failure("test_fault")


PLUGIN = "def pytest_addoption(parser): parser.addoption('--browser')"
ENTRY_POINT = {
    "shop-1.dist-info/METADATA": "Name: shop\nVersion: 1",
    "shop-1.dist-info/entry_points.txt": "[pytest11]\nshop = shop.flags",
}


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"conftest.py": "pytest_plugins = ['shop.all']"}, []),
        ({}, ["-p", "shop.flags"]),
        (ENTRY_POINT, []),
    ],
)
def test_a_flag_that_a_plugin_adds_stays_its_own(user_project, files, options):
    plugins = {"shop/flags.py": PLUGIN, "shop/all.py": "pytest_plugins = 'shop.flags'"}
    test = "def test_it(pytestconfig): assert pytestconfig.getoption('browser') == 'edge'"
    user_project.write({**files, **plugins, "test_it.py": test})

    user_project.pytest(*options, "--browser=edge").assert_passed("test_it")


def test_only_pytest_is_shown_trivet_twice():
    script = (
        "import pytest, importlib.metadata as metadata\n"
        "print([one.name for one in metadata.distributions()].count('pytest-trivet'))"
    )

    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "1"


ASYNC_SUITE = """
    [tool.pytest.ini_options]
    asyncio_mode = "auto"
    asyncio_default_test_loop_scope = "session"

    [tool.trivet.suites.app]
    kind = "live"
    tests = "tests"
    serve = "site"
    login.buyer = "roles:buyer"
"""
ASYNC_PROJECT = {
    "site/index.html": "<title>Shop</title><link rel=icon href=data:,>",
    "roles.py": """
        def buyer(page):
            page.goto("/")
            page.evaluate("sessionStorage.user = 'Jo'")
    """,
    "tests/test_shop.py": """
        import asyncio

        async def test_signed_in(page, page_as, new_context):
            contexts = await asyncio.gather(new_context(), new_context())
            for one in [page, await page_as("buyer"), *[await c.new_page() for c in contexts]]:
                await one.goto("/")
                assert await one.evaluate("sessionStorage.user") == "Jo"

        async def test_fault(page):
            await page.goto("/typo")
    """,
}


@pytest.mark.slow
def test_pytest_playwright_asyncio_takes_the_place_of_pytest_playwright(user_project, tmp_path):
    """It is no development dependency, since every other test needs the synchronous fixtures."""
    packages = tmp_path / "packages"
    install = ["pip", "install", "--quiet", "--no-deps", "--python", sys.executable]
    wanted = f"pytest-playwright-asyncio=={version('pytest-playwright')}"
    subprocess.run([sys.executable, "-m", "uv", *install, "--target", packages, wanted], check=True)
    user_project.env["PYTHONPATH"] = str(packages)

    without_suite = user_project.write({"test_it.py": "def test_it(): pass"}).pytest()
    switched_off = user_project.pytest("-p", "no:trivet")
    user_project.write({**ASYNC_PROJECT, "pyproject.toml": ASYNC_SUITE})
    outcome = user_project.pytest(
        "tests", "--tracing=retain-on-failure", "--screenshot=only-on-failure"
    )

    without_suite.assert_passed("test_it")
    switched_off.assert_passed("test_it")
    assert "trivet_first" not in without_suite.output
    outcome.assert_passed("test_signed_in")
    assert "responded with 404" in outcome.failure("test_fault")
    traces = user_project.root.glob("test-results/*/*.zip")
    assert [trace.parent.name for trace in traces] == ["tests-test-shop-py-test-fault-chromium"]
    assert len(list(user_project.root.glob("test-results/*/*.png"))) == 1
