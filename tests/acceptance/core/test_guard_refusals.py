"""Where the guard cannot hold, the run is refused, unless the table says to go without it."""

import pytest
from pytest_playwright import pytest_playwright

from trivet.hosting.static_server import serve
from trivet.hosting.static_site import StaticSite

TABLE = "[tool.trivet.suites.app]\nkind = 'fixed'\ntests = 'e2e'\nserve = '.'\n"
WAY_OUT = "To run unguarded, add guard = false to [tool.trivet.suites.app]."
FILES = {
    "pyproject.toml": TABLE,
    "index.html": "<title>home</title>",
    "e2e/test_app.py": "def test_first(page): page.goto('/')\ndef test_next(page): page.goto('/')",
}
NOWHERE = "127.0.0.1:1"
SOCKS = {"proxy": {"server": f"socks5://{NOWHERE}"}}


def overriding(fixture, value):
    return f"import pytest\n@pytest.fixture(scope='session')\ndef {fixture}(): return {value!r}"


@pytest.mark.parametrize(
    ("fixture", "value", "reason"),
    [
        ("connect_options", {"ws_endpoint": f"ws://{NOWHERE}"}, "a remote browser"),
        ("browser_type_launch_args", SOCKS, "it can connect through an HTTP or HTTPS proxy, but"),
        ("browser_type_launch_args", {"args": ["--no-proxy-server"]}, "it is a proxy itself"),
        ("browser_context_args", SOCKS, "it can connect through an HTTP or HTTPS proxy, but"),
    ],
)
def test_a_browser_that_cannot_be_guarded_stops_the_run(user_project, fixture, value, reason):
    if not hasattr(pytest_playwright, fixture):
        pytest.skip(f"This version of pytest-playwright has no `{fixture}`.")
    outcome = user_project.write({**FILES, "conftest.py": overriding(fixture, value)}).pytest()

    assert f"The network guard cannot work: {reason}" in outcome.failure("test_first", "error")
    assert WAY_OUT in outcome.output
    assert "test_next" not in outcome.tests


def test_another_engine_is_refused_before_anything_starts(user_project):
    outcome = user_project.write(FILES).pytest_in_process("--browser", "webkit")

    assert outcome.code == pytest.ExitCode.USAGE_ERROR
    way_out = 'To run webkit unguarded, add guard = ["chromium", "firefox"] to'
    assert f"supports Chromium and Firefox, not webkit. {way_out}" in outcome.output


def test_catching_the_refusal_does_not_help(user_project):
    test = """
        import pytest

        def test_profile(browser_type, tmp_path):
            with pytest.raises(Exception):
                browser_type.launch_persistent_context(tmp_path)
    """
    outcome = user_project.write({**FILES, "e2e/test_app.py": test}).pytest()

    assert (outcome.code, "cannot work: a persistent context" in outcome.output) == (1, True)


def test_a_browser_that_was_launched_outside_the_suite_is_refused(user_project):
    files = {
        "conftest.py": """
            import pytest
            from trivet.browser.launch import launch

            @pytest.fixture(scope="session")
            def early(playwright):
                with launch(playwright) as browser:
                    yield browser
        """,
        "unit/test_unit.py": "def test_outside(early): assert early.new_page()",
        "e2e/test_app.py": "def test_inside(early): early.new_page()",
    }
    outcome = user_project.write({**FILES, **files}).pytest()

    outcome.assert_passed("test_outside")
    assert "was not launched for a suite's test" in outcome.failure("test_inside")


@pytest.mark.parametrize("guard", ["false", '["firefox"]'])
def test_an_unguarded_run_reaches_other_origins_and_says_so(user_project, guard):
    with serve(StaticSite(root=user_project.root)) as other:
        tests = f"def test_other(page): assert page.goto({other!r}).ok\n"
        tests += "def test_fault(page): page.goto('/typo')"
        files = {**FILES, "pyproject.toml": TABLE + f"guard = {guard}", "e2e/test_app.py": tests}
        outcome = user_project.write(files).pytest()

    outcome.assert_passed("test_other")
    assert "responded with 404" in outcome.failure("test_fault")
    assert f"Tests of suite 'app' that ran unguarded (guard = {guard}): 2" in outcome.output
