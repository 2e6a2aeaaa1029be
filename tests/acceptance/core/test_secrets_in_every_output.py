"""A run with every output switched on leaves no secret in any file, or in any file's name."""

import base64
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from PIL import Image
from support.project import WITHOUT_A_SUITE, Project
from support.stories import feature

pytestmark = pytest.mark.slow

# Each has a word that no encoding changes. The tests get them from the environment.
PLANTED = {
    "PASSWORD": "Zq7kxw9 ñ'^|\\€&Vb3nn5=j#Jt4pm2",
    "IN_AN_ID": "Hy6ré-Wc2dd8",
    "API_KEY": "Ak5be0c8d2",
    "ISSUED": "Is9f31aa07",
    "FOR_THE_API": "Fa2c77e190",
    "CLOSED": "Cl8d02b6f4",
    "CLEARED": "Ce1a95d3c7",
    "SIGNED_OUT": "So4e68f0b1",
    "IN_TEARDOWN": "Td7b24c9e5",
    "STORED": "St3c50a8d6",
    "API_CONTEXT": "Ac6d19f2e8",
    "API_CALL": "Ap0b73e5a4",
}
TELLTALES = {
    word.lower() for value in PLANTED.values() for word in re.findall(r"[a-zA-Z0-9]{6,}", value)
}
SUITE = """
    [tool.trivet.suites.app]
    kind = "live"
    tests = "e2e"
    start = "python server.py {port}"
    known = "known.yml"
    secrets = ["PASSWORD", "IN_AN_ID"]
"""
SERVER = """
    import os, sys
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            action, _, name = self.path[1:].partition("/")
            self.send_response(404 if action == "gone" else 200)
            charset = "windows-1252" if action == "old" else "utf-8"
            self.send_header("Content-Type", f"text/html; charset={charset}")
            if action == "in":
                self.send_header("Set-Cookie", f"id={os.environ[name]}; Path=/")
            elif action == "out":
                self.send_header("Set-Cookie", "id=; Path=/; Max-Age=0")
            elif action == "token":
                self.send_header("X-Auth-Token", os.environ["ISSUED"])
            self.end_headers()
            self.wfile.write(b"<form><input name=p><button>Go</button></form><p>Welcome")

    if __name__ == "__main__":
        ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""
TESTS = """
    import json, logging, os
    import pytest

    env = os.getenv
    PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"

    @pytest.mark.parametrize("n", [1, 2], ids=[env("IN_AN_ID"), env("PASSWORD")])
    def test_ids(page, tmp_path, n):
        page.goto("/")
        assert not n

    def test_urls(new_context):
        secret = env("PASSWORD")
        logging.warning("%s %r %s", secret, secret.encode(), json.dumps(json.dumps(secret)))
        page = new_context(record_har_path="out/urls.har").new_page()
        for start in ("/?p=", "/", "/#", "/old?p="):
            page.goto(start + secret)
        page.goto("/old")
        page.fill("input", secret)
        with page.expect_navigation():
            page.click("button")
        page.evaluate("secret => fetch('/gone/' + secret).then(r => r.text())", secret)
        assert page.url == ""

    def test_headers(new_context):
        options = {"record_har_path": "out/attached/a.har", "record_har_content": "attach"}
        page = new_context(**options).new_page()
        page.route_from_har("out/updated.zip", update=True)
        issued = page.goto("/token").headers["x-auth-token"]
        send = "key => fetch('/', {headers: {'X-API-Key': key}}).then(r => r.text())"
        page.evaluate(send, env("API_KEY"))
        page.request.get("/", headers={"Private-Token": env("FOR_THE_API")})
        logging.warning("%s %s %s", issued, env("API_KEY"), env("FOR_THE_API"))

    def test_api_context(playwright, base_url):
        headers = {"X-API-Key": env("API_CONTEXT")}
        api = playwright.request.new_context(base_url=base_url, extra_http_headers=headers)
        api.get("/", headers={"X-Auth-Token": env("API_CALL")})
        api.dispose()
        print(env("API_CONTEXT"), env("API_CALL"))

    def test_closed(browser, base_url):
        with browser.new_context(base_url=base_url) as context:
            page = context.new_page()
            page.goto("/in/CLOSED")
            assert page.evaluate("document.cookie") == ""

    def test_properties(record_property, record_testsuite_property, record_xml_attribute):
        for record in (record_property, record_testsuite_property, record_xml_attribute):
            record("password", env("PASSWORD"))

    def test_cleared(page):
        page.goto("/in/CLEARED")
        print(page.evaluate("document.cookie"))
        page.context.clear_cookies()

    def test_signed_out(page):
        page.goto("/in/SIGNED_OUT")
        before = page.evaluate("document.cookie")
        page.goto("/out")
        assert before == ""

    def test_stored(new_context, base_url):
        origin = {"origin": base_url, "localStorage": [{"name": "token", "value": env("STORED")}]}
        page = new_context(storage_state={"cookies": [], "origins": [origin]}).new_page()
        page.goto("/")
        assert page.evaluate("localStorage.token") == ""

    @pytest.fixture
    def signs_in_last(page):
        yield
        page.goto("/in/IN_TEARDOWN")

    def test_teardown(signs_in_last):
        logging.warning(env("IN_TEARDOWN"))

    def show(page, text):
        page.evaluate("text => { document.querySelector('p').textContent = text }", text)
        page.evaluate(PAINTED)

    def test_shows_nothing(page):
        page.goto("/in/CLOSED")
        page.evaluate("document.cookie = 'consent=accepted'")
        show(page, "Your order was accepted")
        print("Cookies:", len(page.context.cookies()))

    def test_shows_it_in_one_of_four_pages(page, browser, base_url):
        own = browser.new_context(base_url=base_url)
        pages = [page, page.context.new_page(), own.new_page(), own.new_page()]
        for each in pages:
            each.goto("/")
        show(pages[1], env("PASSWORD"))

    def test_shows_it_in_a_tooltip(page):
        page.goto("/")
        page.add_style_tag(content="p::after { content: attr(data-tip) }")
        page.eval_on_selector("p", "(p, text) => { p.dataset.tip = text }", env("PASSWORD"))

    def test_shows_it_last(page):
        page.goto("/")
        page.fill("input", env("PASSWORD"))

    def test_shows_it_briefly(page):
        page.goto("/")
        show(page, env("PASSWORD"))
        show(page, "Nothing")

    def test_fills_it_briefly(page):
        page.goto("/")
        page.eval_on_selector("p", "p => { p.attachShadow({mode: 'open'}).innerHTML = '<input>' }")
        for text in ("", env("PASSWORD"), ""):
            page.eval_on_selector("p input", "(field, text) => { field.value = text }", text)
            page.evaluate(PAINTED)

    def test_shows_it_in_its_own_context(browser, base_url):
        page = browser.new_page(base_url=base_url, record_video_dir="out/videos")
        page.goto("/")
        show(page, env("PASSWORD"))
"""
ONLY_IN_A_SUITE = {
    "e2e/shop.feature": feature({"open": "Given a shop\nWhen I look\nThen it fails"}),
    "e2e/steps.py": """
        import os
        from trivet import assert_screenshot, given, then, when

        @given("a shop")
        def shop(page): page.goto("/")

        @when("I look")
        def look(page):
            page.fill("input", os.environ["PASSWORD"])
            page.eval_on_selector("p", "(p, text) => p.append(text)", os.environ["IN_AN_ID"])
            assert_screenshot(page, "shop")

        @then("it fails")
        def fails(): raise ValueError(os.environ["PASSWORD"])
    """,
}
OUTPUTS = [
    *("--tracing=on", "--screenshot=on", "--video=on", "--showlocals", "-rA", "-v"),
    *("--junitxml=out/junit.xml", "-ojunit_logging=all", "--log-file=out/pytest.log"),
    *("-pcacheprovider", "--basetemp=temp", "--debug=debug.log"),
]
TRIVETS_OUTPUTS = [
    *("--trivet-html=out/r.html", "--trivet-messages=out/m.ndjson", "--trivet-shard=1/1"),
    *("--trivet-accept", "--trivet-update-screenshots"),
]


def project_in(folder, files):
    project = Project(folder).write({"server.py": SERVER, "e2e/test_app.py": TESTS, **files})
    project.env |= PLANTED | {"GITHUB_STEP_SUMMARY": str(project.root / "summary.md")}
    project.env["PLAYWRIGHT_BROWSERS_PATH"] = str(browsers_with_an_encoder(folder / "browsers"))
    return project


def browsers_with_an_encoder(folder):
    """Playwright downloads ffmpeg apart from a browser. This one stores the frames as they are."""
    plan = [sys.executable, "-m", "playwright", "install", "--dry-run", "chromium"]
    printed = subprocess.run(plan, capture_output=True, text=True, check=True).stdout
    locations = [Path(path) for path in re.findall(r"Install location:\s+(.+)", printed)]
    folder.mkdir()
    for location in locations:
        if location.name.startswith("ffmpeg"):
            (folder / location.name).mkdir()
            for name in ("ffmpeg-linux", "ffmpeg-mac"):
                encoder = folder / location.name / name
                encoder.write_text('#!/bin/sh\nfor last; do :; done\ncat > "$last"\n')
                encoder.chmod(0o755)
        elif location.exists():
            (folder / location.name).symlink_to(location)
    return folder


def leaks_in(project):
    """Return the telltales in each file, counting its name, its members and its Base64."""
    leaks = {}
    for path in project.root.rglob("*"):
        name = path.relative_to(project.root).as_posix()
        parts = [name.encode()]
        if path.is_file() and zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                parts += map(archive.read, archive.namelist())
        elif path.is_file():
            parts.append(path.read_bytes())
        content = b"\n".join(parts)
        runs = re.findall(rb"(?:[A-Za-z0-9+/]{4}){3,}", content)
        content = b"\n".join([content, *map(base64.b64decode, runs)]).lower()
        found = {word for word in TELLTALES if word.encode() in content}
        if found:
            leaks[name] = found
    return leaks


def pictures_of(project, test):
    files = project.root.glob(f"test-results/*test-{test}-chromium/*")
    return {file.suffix for file in files} - {".zip"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {"pyproject.toml": SUITE, **ONLY_IN_A_SUITE}
    project = project_in(tmp_path_factory.mktemp("outputs"), files)
    output = project.pytest(*OUTPUTS, *TRIVETS_OUTPUTS).output
    assert "7 failed, 12 passed" in output, output
    joined = "--json=out/all.json", "--junit=out/all.xml", "--html=out/all.html", "--save-durations"
    done = project.trivet("report", "reports/shards", *joined, "--format=github")
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    return project.write({"terminal.txt": output + done.stdout})


def test_the_search_finds_every_secret_where_nothing_hides_it(tmp_path):
    """The control: the same tests outside any suite."""
    project = project_in(tmp_path, {"pyproject.toml": "", "conftest.py": WITHOUT_A_SUITE})

    output = project.pytest(*OUTPUTS).output
    leaks = leaks_in(project.write({"terminal.txt": output}))

    assert leaks["terminal.txt"] == leaks["out/junit.xml"] == TELLTALES
    assert {"out/urls.har", "out/updated.zip", "out/attached/a.har", "out/pytest.log"} < set(leaks)
    assert any(name.endswith("trace.zip") for name in leaks)
    assert any((project.root / name).is_dir() for name in leaks)
    assert pictures_of(project, "shows-it-last") == {".png", ".webm"}
    assert list(project.root.glob("out/videos/*.webm"))


def test_no_file_and_no_name_holds_a_secret(project):
    written = {
        path.name for path in project.root.rglob("*") if path.is_file() and path.stat().st_size
    }

    assert leaks_in(project) == {}
    assert written >= {
        *("urls.har", "a.har", "updated.zip", "trace.zip", "pytest.log", "debug.log", "junit.xml"),
        *("r.html", "m.ndjson", "shard-1-of-1.json", "known.yml", "summary.md", "lastfailed"),
        *("all.json", "all.xml", "all.html", "trivet-durations.json"),
    }


def test_a_picture_is_kept_unless_its_page_showed_a_secret(project):
    assert pictures_of(project, "shows-nothing") == {".png", ".webm"}
    assert pictures_of(project, "shows-it-briefly") == {".png"}
    assert pictures_of(project, "fills-it-briefly") == {".png"}
    assert pictures_of(project, "shows-it-last") == set()
    assert pictures_of(project, "shows-it-in-a-tooltip") == set()
    assert pictures_of(project, "shows-it-in-its-own-context") == set()
    assert list(project.root.glob("out/videos/*")) == []
    terminal = (project.root / "terminal.txt").read_text()
    assert "video.webm of e2e/test_app.py::test_shows_it_briefly[chromium] was not kept" in terminal


def test_the_screenshots_of_a_tests_other_pages_are_kept(project):
    kept = project.root.glob("test-results/*one-of-four-pages-chromium/*.png")

    assert sorted(file.stem[-1] for file in kept) == ["1", "3", "4"]


def test_a_baseline_covers_the_field_and_the_text_that_show_a_secret(project):
    [file] = project.root.glob("e2e/**/shop*.png")
    with Image.open(file) as image:
        column = [image.convert("RGB").getpixel((30, y)) for y in range(100)]

    covered = "".join("#" if pixel == (255, 0, 255) else " " for pixel in column)
    assert len(covered.split()) == 2


def test_a_cleaned_har_file_still_describes_its_requests(project):
    har = (project.root / "out/attached/a.har").read_text()

    assert re.search(r'"name": "X-API-Key",\s+"value": "\*\*\*"', har)
    assert re.search(r'"name": "Content-Type",\s+"value": "text/html', har)


def test_cookies_and_headers_are_hidden_in_output_that_is_not_captured(tmp_path):
    project = project_in(tmp_path, {"pyproject.toml": SUITE})

    output = project.pytest("-s", "-olog_cli=true", "-k", "cleared or headers").output

    assert "id=***" in output
    assert "*** *** ***" in output
    assert leaks_in(project.write({"terminal.txt": output})) == {}
