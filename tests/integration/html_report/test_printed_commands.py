"""Each command that the terminal or the report prints is run as printed, through a shell."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect
from support.project import Project

from trivet.browser.guard.policy import OriginPolicy
from trivet.browser.watched_context import WatchedContext

pytestmark = pytest.mark.slow


REPORT = "out/my report's.html"
FILES = {
    "pyproject.toml": f"""
        [tool.pytest.ini_options]
        addopts = ["--trivet-html={REPORT}", "--tracing=retain-on-failure", "-pno:django"]

        [tool.trivet.suites.det]
        kind = "fixed"
        tests = "det"
        serve = "site"
        known = "known.yml"
    """,
    "site/index.html": '<link rel="icon" href="data:,"><h1>Tea shop</h1>',
    "site/my cart.html": """
        <link rel="icon" href="data:,"><style>b { background: url(hero.png) }</style>
        <p style="height: 3000px"></p><b id="hero">Hero</b>
        <script>for (let row = 0; row < 200; row++) reportError(new Error(`row ${row}`))</script>
    """,
    "det/test_shop.py": """\
        import pytest
        from trivet import assert_screenshot

        @pytest.mark.parametrize("name", ["it's $HOME"])
        def test_cart(page, name):
            page.goto("/my cart.html")

        def test_looks(page):
            page.goto("/")
            assert_screenshot(page)
    """,
    "out/private.txt": "not for the browser",
}
IN_TERMINAL = re.compile(
    r"(?:Open it with: |repeat: )(.+)|\b[Rr]un (pytest (?:with )?--[\w-]+)", re.MULTILINE
)


def shell(project, command, **options):
    tools = str(Path(sys.executable).parent)
    env = project.env | {"PATH": tools + os.pathsep + os.environ["PATH"], "BROWSER": "echo Got %s"}
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(f"exec {command}", shell=True, env=env, **output, **options)


def run(project, command):
    with shell(project, command, cwd=project.root) as process:
        return process.communicate(timeout=120)[0], process.returncode


@contextmanager
def showing(project, command, chromium, cwd=None):
    """Yield a page at the URL that the command opens. That page can reach no other origin."""
    with shell(project, command, cwd=cwd or project.root) as process:
        try:
            lines = [process.stdout.readline() for _ in range(3)]
            assert lines[2].startswith("Got http://127.0.0.1:"), lines
            url = lines[2].split()[1]
            with WatchedContext.open(chromium, OriginPolicy.of(url)) as watched:
                page = watched.context.new_page()
                page.goto(url)
                yield page
            assert watched.guard.take() == []
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def commands_in(output):
    return {"".join(match).replace(" with ", " ") for match in IN_TERMINAL.findall(output)}


def commands_of_report(chromium, file, **options):
    with chromium.new_page(offline=True, **options) as page:
        page.goto(file.as_uri())
        return set(page.locator(".command code").all_text_contents())


def expect_trace_of_cart(page):
    page.get_by_role("treeitem").filter(has_text="cart.html").last.click(timeout=20_000)
    snapshot = page.frame_locator("iframe.snapshot-visible")
    expect(snapshot.get_by_text("Hero")).to_be_attached(timeout=20_000)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("commands")).write(FILES)


@pytest.fixture(scope="module")
def terminal(project):
    output, code = run(project, "pytest")
    assert code == 1, output
    return output


@pytest.fixture(scope="module")
def printed(project, terminal, chromium):
    """Every command of the first run, by kind. A command of a new kind needs a test here."""
    kinds = {
        "show report": r"trivet show .*\.html'",
        "show trace": r"trivet show .*\.zip'",
        "explain": r"trivet explain \S+",
        "repeat": r"pytest '?det/.*",
        "accept": r"pytest --trivet-accept",
        "update": r"pytest --(trivet-)?update-screenshots",
    }
    commands = commands_in(terminal) | commands_of_report(chromium, project.root / REPORT)
    found = {k: sorted(c for c in commands if re.fullmatch(form, c)) for k, form in kinds.items()}
    assert all(found.values()), found
    assert commands == {command for listed in found.values() for command in listed}
    return found


def test_a_flood_of_errors_is_one_counted_cause(terminal):
    assert "and 199 more like it (200 in all)" in terminal
    assert "row 1 " not in terminal


def test_show_serves_the_report_and_a_trace_opens_in_one_click(project, printed, chromium):
    from_terminal = next(command for command in printed["show report"] if "show 'out/" in command)
    with showing(project, from_terminal, chromium) as page:
        missing = page.get_by_role("article").filter(has_text="background-image of b#hero")
        expect(missing.get_by_role("heading", level=3)).to_contain_text("hero.png")
        with page.expect_popup() as opened:
            missing.get_by_role("link", name="Open the trace").click()
        expect_trace_of_cart(opened.value)
        for path in ("private.txt", "my report's-files/..%2Fprivate.txt", "trace-viewer/..%2F.."):
            assert httpx.get(page.url + path, trust_env=False).status_code == 404
        output, code = run(project, f"trivet show --port {httpx.URL(page.url).port}")
        assert (code, "Cannot listen on port" in output) == (2, True)


def test_a_downloaded_report_s_commands_work_from_any_folder(project, printed, chromium, tmp_path):
    moved = shutil.copytree(project.root / "out", tmp_path / "Downloads $HOME") / Path(REPORT).name
    with chromium.new_page(offline=True) as page:
        page.goto(f"{moved.as_uri()}?q=hero.png")
        commands = page.locator("code:visible", has_text="trivet show").all_text_contents()
    report, trace = dict.fromkeys(commands)  # both of the test's findings offer its trace
    assert all("Downloads $HOME" in command for command in (report, trace))

    with showing(project, report, chromium, cwd=tmp_path) as page:
        expect(page.get_by_role("heading", level=1)).to_contain_text("Failed")
    with showing(project, trace, chromium, cwd=tmp_path) as page:
        expect_trace_of_cart(page)


def test_explain_prints_what_the_report_says(project, printed):
    assert [run(project, command)[0].partition(".")[0] + "." for command in printed["explain"]] == [
        f"{code} (error by default)\n\n{meaning}"
        for code, meaning in [
            ("missing-resource", "The server responded with 404 to a page's request."),
            ("page-error", "A page threw an uncaught error."),
            ("screenshot-missing", "A screenshot has no baseline."),
        ]
    ]


def test_repeating_a_test_runs_it_alone_and_keeps_all_the_evidence(project, printed):
    def evidence():
        files = [*project.root.glob("test-results/det*/*.zip"), *project.root.glob("out/**/*.*")]
        return {file: file.read_bytes() for file in files}

    before = evidence()
    output, code = run(project, printed["repeat"][0])

    assert (code, "test_cart" in output, "1 failed in" in output) == (1, True, True), output
    assert len([file for file in before if file.suffix == ".zip"]) == 4
    assert evidence() == before
    assert len(list(project.root.glob("test-results/repeat/det*/trace.zip"))) == 1


def test_the_advice_makes_the_run_green_and_a_broken_run_then_says_so(project, printed, chromium):
    def report():
        with chromium.new_page(offline=True) as page:
            page.goto((project.root / REPORT).as_uri())
            return page.locator("body").inner_text()

    summary = project.root.parent / "summary.md"
    project.env["GITHUB_STEP_SUMMARY"] = str(summary)
    assert "1 failed, 1 passed" in run(project, printed["update"][0])[0]
    assert "2 passed" in run(project, printed["accept"][0])[0]
    assert re.match(r"Passed .*Passed 2\s+Known \d", report(), re.DOTALL)
    assert not (project.root / "out/my report's-files").exists()

    project.write({"pyproject.toml": FILES["pyproject.toml"].replace("serve", "srve")})
    assert run(project, "pytest")[1] == 4
    assert re.match(r"Could not start .*srve", report(), re.DOTALL)
    assert re.findall("## (.*):", summary.read_text()) == ["Failed", "Passed", "Could not start"]


def test_a_docs_finding_s_command_checks_its_page_again(user_project, chromium):
    pages = {"site/index.html": "<h1>Home</h1>", "site/it's [new].html": "<img src=gone.png>"}
    project = user_project.write(pages)
    output, _ = run(project, "trivet docs site --jobs 1 --html r.html")
    [repeat] = commands_in(output) - {"trivet show r.html"}
    assert commands_of_report(chromium, project.root / "r.html") == {
        *(repeat, "trivet explain missing-resource")
    }

    again, code = run(project, repeat)

    assert (code, "404 for /gone.png" in again, "Checked 1 page" in again) == (1, True, True)
