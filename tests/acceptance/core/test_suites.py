"""Suites come from the table, share one server each, and leave other tests alone."""

import shlex
import zipfile

import pytest

from trivet.hosting.static_server import serve
from trivet.hosting.static_site import StaticSite

TWO_SUITES = {
    "pyproject.toml": """
        [tool.trivet.suites.det]
        kind = "fixed"
        tests = "a_det"
        build = "echo built >> log && mkdir {workdir}/site && cp det.html {workdir}/site/index.html"
        serve = "{workdir}/site"

        [tool.trivet.suites.live]
        kind = "live"
        tests = "b_live"
        start = "echo started >> log && python -m http.server {port} -b 127.0.0.1 -d live"
        stop = "echo stopped >> log"
    """,
    "det.html": "<title>fixed</title>",
    "live/index.html": "<title>live</title>",
    "conftest.py": """
        import pytest

        @pytest.fixture(scope="session")
        def browser_context_args(browser_context_args):
            return {**browser_context_args, "user_agent": "ours"}
    """,
    "a_det/test_det.py": """
        import pytest

        @pytest.mark.parametrize("n", range(3))
        def test_fixed(page, base_url, n):
            page.goto("/")
            assert (page.title(), page.url) == ("fixed", base_url + "/")
            assert page.evaluate("navigator.userAgent") == "ours"
    """,
    "b_live/test_live.py": """
        import pytest

        @pytest.mark.parametrize("n", range(3))
        def test_live(page, base_url, n):
            page.goto("/")
            assert (page.title(), page.url) == ("live", base_url + "/")
    """,
    "z_unit/test_unit.py": """
        import asyncio
        import pytest

        def test_sync(base_url):
            assert not base_url
            assert asyncio.run(asyncio.sleep(0, "ran")) == "ran"

        @pytest.mark.asyncio
        async def test_async():
            assert await asyncio.sleep(0, "ran") == "ran"
    """,
}


@pytest.fixture
def project(user_project):
    return user_project.write(TWO_SUITES)


def test_two_suites_and_async_tests_share_a_parallel_run(project):
    outcome = project.pytest("-n", "2")

    assert "8 passed" in outcome.output, outcome.output
    assert sorted(project.lines("log")) == ["built", "started", "stopped"]
    assert list(project.temp.glob("trivet-*")) == []


@pytest.mark.parametrize("args", [["--collect-only"], ["z_unit"], ["-k", "sync", "-n", "2"]])
def test_nothing_starts_unless_a_suite_test_runs(project, args):
    outcome = project.pytest(*args)

    assert outcome.code == 0, outcome.output
    assert project.lines("log") == []


def test_a_run_from_a_sub_folder_starts_only_its_suite_and_keeps_playwright_flags(project):
    project.write(
        {
            "b_live/test_live.py": """
                def test_phone(page):
                    page.goto("/")
                    assert page.viewport_size["width"] == 390
            """
        }
    )

    outcome = project.pytest(
        "--device", "iPhone 13", "--browser=chromium", "--tracing=on", cwd="b_live"
    )

    outcome.assert_passed("test_phone")
    assert project.lines("log") == ["started", "stopped"]
    [trace] = project.root.glob("b_live/test-results/*/trace.zip")
    assert b'"goto"' in zipfile.ZipFile(trace).read("trace.trace")


def test_base_url_attaches_one_suite_and_starts_nothing(project):
    with serve(StaticSite(root=project.root / "live")) as url:
        one = project.pytest("b_live", "--base-url", url)
        both = project.pytest("a_det", "b_live", "--base-url", url)

    assert "3 passed" in one.output, one.output
    assert both.code == pytest.ExitCode.USAGE_ERROR
    assert "--base-url attaches one suite, but det, live are selected" in both.output
    assert project.lines("log") == []


@pytest.mark.parametrize(
    ("keys", "reasons"),
    [
        (
            "start = 'echo warming up; sleep 600'\nready = '/healthz'\nready_timeout = 1",
            ["Waited 1 s for http://127.0.0.1:", "/healthz to respond", "| warming up"],
        ),
        ("start = 'echo no database; exit 3'", ["exited with 3", "| no database"]),
        ("build = 'echo bad import; exit 1'\nserve = '.'", ["app's build", "| bad import"]),
        ("serve = 'dist'", ["serve: there is no folder"]),
    ],
)
def test_a_deployment_that_fails_says_why(user_project, keys, reasons):
    user_project.write(
        {
            "pyproject.toml": f"[tool.trivet.suites.app]\nkind = 'fixed'\ntests = 'e2e'\n{keys}",
            "e2e/test_app.py": "def test_app(page): page.goto('/')",
        }
    )

    outcome = user_project.pytest_in_process()

    assert outcome.code == 1
    assert [reason for reason in reasons if reason not in outcome.output] == [], outcome.output
    assert "Traceback" not in outcome.output


def test_trivet_browser_names_the_executable(project):
    browser = project.root / "my browser"
    browser.write_text(f"#!/bin/sh\necho launched >> {shlex.quote(str(project.root))}/log\nexit 1")
    browser.chmod(0o755)
    project.env["TRIVET_BROWSER"] = str(browser)

    outcome = project.pytest("a_det", "-x")

    assert f"The browser {browser} did not start" in outcome.output
    assert "launched" in project.lines("log")


@pytest.mark.slow
def test_only_playwrights_driver_gets_a_compile_cache(project, tmp_path):
    tests = """
        import os

        def test_driver(playwright): assert "NODE_COMPILE_CACHE" not in os.environ
    """
    project.env["TRIVET_CACHE"] = str(tmp_path / "user")

    project.write({"a_det/test_det.py": tests}).pytest("a_det").assert_passed("test_driver")

    assert any(file.is_file() for file in (tmp_path / "user/playwright-driver").rglob("*"))


def test_a_project_without_the_table_loads_none_of_the_engine(user_project):
    user_project.write(
        {
            "pyproject.toml": "[project]\nname = 'x'\ndependencies = ['pytest-trivet']",
            "test_plain.py": """
                import sys

                def test_plain():
                    engine = {"httpx", "pydantic", "psutil", "trivet.run", "trivet.browser"}
                    assert not engine & {*sys.modules}
            """,
        }
    )

    user_project.pytest().assert_passed("test_plain")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("tests = 'a_det'\nserv = '.'", "suites.app: unknown key 'serv'. Did you mean 'serve'?"),
        ("tests = 'a_dett'\nserve = '.'", "there is no folder 'a_dett'. Did you mean 'a_det'?"),
    ],
)
def test_a_mistake_in_the_table_is_a_usage_error(project, keys, message):
    project.write({"pyproject.toml": f"[tool.trivet.suites.app]\nkind = 'fixed'\n{keys}"})

    outcome = project.pytest_in_process()

    assert outcome.code == pytest.ExitCode.USAGE_ERROR
    last_line = outcome.output.strip().splitlines()[-1]  # another plugin may warn before it
    assert last_line.startswith(f"ERROR: {project.root}/pyproject.toml: ")
    assert "Traceback" not in outcome.output
    assert outcome.output.strip().endswith(message)


def test_in_any_order_a_test_inherits_no_address_and_no_event_loop_from_a_suite(project):
    client = """
        import pytest

        @pytest.fixture(scope="session")
        def client(base_url): return {"url": base_url}
    """
    follows = """
        import pytest

        @pytest.mark.parametrize("n", range({}))
        def test_address(client, base_url, n{}): assert client["url"] == base_url
    """
    files = {
        "conftest.py": client,
        "z_unit/test_first.py": follows.format(5, ""),
        "a_det/test_det.py": follows.format(4, ", playwright"),
        "b_live/test_live.py": follows.format(3, ""),
    }

    # xdist then takes the files from the longest to the shortest, so the async tests come last.
    outcome = project.write(files).pytest("-n", "1", "--dist", "loadfile")

    assert (outcome.code, "14 passed" in outcome.output) == (0, True), outcome.output


def test_a_failure_quotes_a_page_as_text_and_a_fixed_suite_loads_no_http_client(project):
    tests = r"""
        import sys

        def test_quoting(): raise AssertionError("Actual: \x1b]0;title\x07 \x1b[8m\n::error::x")
        def test_light(base_url): assert not {"httpx", "httpcore", "yaml"} & {*sys.modules}
    """
    project.env["CI"] = "true"  # where the short summary holds whole messages

    outcome = project.write({"a_det/test_det.py": tests}).pytest("a_det", "--color=no")

    outcome.assert_passed("test_light")
    assert r"AssertionError: Actual: \x1b]0;title\x07 \x1b[8m" in outcome.output
    assert ("\x1b" in outcome.output, "\n::error" in outcome.output) == (False, False)
