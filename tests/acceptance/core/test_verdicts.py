"""Whatever the browser reports as an error fails a test, unless a rule says why it does not."""

import re
from pathlib import Path

import pytest
from support import faulty_server, verdict_cases
from support.project import Project
from support.verdict_cases import BLOCKED, CASES

from trivet.findings import Code

SUITE = f"""
    [tool.trivet.suites.app]
    kind = "live"
    tests = "e2e"
    start = "python server.py {{port}}"
    block = ["{BLOCKED}"]
    long_polls = ["/never"]
    known = "known.yml"
"""
TESTS = """
    from contextlib import suppress

    import pytest
    from verdict_cases import APP, ASSETS, CASES, REJECTED, run, until_error

    def show(page, html, script="", at="/pages/own/"):
        page.request.put(at, data=html if "quirks" in html else f"<!doctype html>{html}")
        page.request.put(f"{at}app.js", data=script or " ")
        page.goto(at, wait_until="domcontentloaded" if "stop()" in html else "load")
        page.evaluate("Promise.race([window.ready, new Promise((_, no) => setTimeout(no, 15000))])")

    def download(page, url):
        show(page, f"<a download href={url}>Save</a>")
        with page.expect_download() as started:
            page.click("a")
        return started.value

    def fetch(page, url):
        show(page, run(f"await fetch('{url}').then(got => got.json()).catch(console.error)"))

    @pytest.fixture(scope="module")
    def tab(browser):
        with browser.new_page() as page:
            yield page

    @pytest.mark.parametrize("name", CASES)
    def test_page(tab, name):
        show(tab, CASES[name].html, CASES[name].script, f"/pages/{name}/")

    def test_download_404(tab): download(tab, "/404/a.csv")
    def test_download_html(tab): download(tab, "/html/a.csv")
    def test_download_cut(tab): download(tab, "/cut/a.csv")
    def test_download_as_the_last_step(page):
        show(page, "<a download href=/404/last.csv>Save</a>")
        page.evaluate("document.links[0].click()")

    def test_sound_download(tab): download(tab, "/junk/a.csv")
    def test_sound_download_cancelled(tab): download(tab, "/endless/a.csv").cancel()
    def test_sound_download_unfinished(page): download(page, "/endless/a.csv")
    def test_sound_quirks(tab): show(tab, '<link rel=stylesheet href="/plain/quirks.css">')

    def test_set_content(tab):
        tab.goto("/html/")
        tab.set_content('<img src="/junk/set.png">')

    def test_logged_after_a_click(page):
        pause = "await new Promise(end => setTimeout(end, 99))"
        asks = run(f"await (await fetch('/401/me')).text(); {pause}")
        logs = "fetch('/200').then(() => console.error(Error('No till')))"
        show(page, f'{asks}<button onclick="ready = {logs}">Pay</button>')
        page.click("button")
        page.evaluate("ready")

    def test_back_online_behind_a_service_worker(page):
        offline = "() => new Response('', {status: 503})"
        script = f"onfetch = event => event.respondWith(fetch(event.request).catch({offline}))"
        ready = "navigator.serviceWorker.register('app.js'); await navigator.serviceWorker.ready"
        show(page, run(ready), script)
        page.reload()
        for is_offline in (True, False):
            page.context.set_offline(is_offline)
            page.evaluate("fetch('/500/later').then(got => got.text())")

    def test_worklet(page):
        show(page, run("await new AudioContext().audioWorklet.addModule('app.js')"), "stock()")

    def test_beacon(tab):
        with tab.expect_response("**/500/a"):
            show(tab, run("navigator.sendBeacon('/500/a')"))

    def test_navigation_dropped(page):
        with suppress(Exception):
            page.goto("/dropped/page")

    def test_sound_navigation_refused(page):
        with suppress(Exception):
            page.goto("/403/page")

    def test_crash(page):
        page.goto("/html/")
        with page.expect_event("crash"), suppress(Exception):
            page.goto("chrome://crash", timeout=3000)

    def test_wrapper(page):
        page.route("**/api", lambda route: route.abort())
        show(page, REJECTED + APP, "fetch('/api')")

    PASSING_ON = {
        "continued": lambda route: route.continue_(),
        "fetched": lambda route: route.fulfill(response=route.fetch()),
        "changed": lambda route: route.fulfill(response=route.fetch(), json={}),
        "copied": lambda route: route.fulfill(status=route.fetch().status),
    }

    @pytest.mark.parametrize("way", PASSING_ON)
    def test_passed_on(page, way):
        page.route("**/500/*", PASSING_ON[way])
        fetch(page, "/500/real")

    def test_sound_supplied(page):
        page.route("**/200/a", lambda route: route.fulfill(response=route.fetch(), status=503))
        fetch(page, "/200/a")
        page.route("**/api", lambda route: route.abort("connectionreset"))
        fetch(page, "/api")
        page.route("**/stub/**", lambda route: route.fulfill(body="<x>", content_type="text/html"))
        fetch(page, "/stub/not-json")
        made_up = "URL.createObjectURL(await (await fetch('/stub/photo')).blob())"
        show(page, "<img id=i>" + run(f"i.src = {made_up}; await i.decode().catch(() => {{}})"))
        for kind in ("module", "style", "image", "font", "video"):
            show(page, ASSETS[kind][0].replace("URL", f"/stub/{kind}"))

    @pytest.mark.parametrize("way", ["aborted", "refused", "offline"])
    @pytest.mark.parametrize("kind", ["worker", "service-worker"])
    def test_worker_kept_out(page, kind, way):
        page.goto("/html/")
        page.context.set_offline(way == "offline")
        if way == "aborted":
            page.context.route("**/a.js", lambda route: route.abort())
        elif way == "refused":
            page.context.route("**/a.js", lambda route: route.fulfill(status=404))
        page.set_content(ASSETS[kind][0].replace("URL", "/junk/a.js"))
        page.evaluate("ready")

    def test_sound_download_offline(page):
        show(page, "<a download href=/junk/offline.csv>Save</a>")
        page.context.set_offline(True)
        with page.expect_download():
            page.click("a")

    def test_sound_worker_ended_at_once(tab):
        show(tab, run("new Worker('/never/a.js').terminate(); await fetch('/200')"))

    def test_sound_har(page, tmp_path):
        (tmp_path / "empty.har").write_text('{"log": {"entries": []}}')
        page.route_from_har(tmp_path / "empty.har", url="**/api")
        fetch(page, "/api")

    def test_sound_offline(page):
        page.goto("/html/")
        page.context.set_offline(True)
        page.evaluate("fetch('/200').catch(console.error)")
        page.evaluate("new Promise(end => new WebSocket('/200').onclose = end)")

    def test_sound_left_while_loading(page):
        page.goto("/html/")
        with page.expect_request("**/never"):
            page.evaluate("void fetch('/never').catch(console.error)")
        page.goto("/html/next")

    @pytest.mark.expect_status(403, "/403/*")
    @pytest.mark.expect_status(500)
    @pytest.mark.expect_page_error("no till")
    @pytest.mark.expect_finding("request-failed", "/dropped/a.js")
    @pytest.mark.expect_finding("resource-unusable")
    def test_sound_expected(tab, faults):
        faults.expect_finding("csp-violation", "script-src")
        show(tab, run("console.error(new RangeError('no till'))"))
        for name in ("script-403", "image-junk", "csp-inline", "logged-after-500"):
            show(tab, CASES[name].html)
        show(tab, '<script src="/dropped/a.js"></script>')

    @pytest.mark.expect_finding("csp-violation")
    def test_expected_in_vain(tab): tab.goto("/html/")

    @pytest.mark.expect_finding("csp-violations")
    def test_misspelt_code(): pass
"""


def project_in(folder):
    files = {
        "pyproject.toml": SUITE,
        "server.py": Path(faulty_server.__file__).read_text(),
        "e2e/verdict_cases.py": Path(verdict_cases.__file__).read_text(),
        "e2e/test_app.py": TESTS,
    }
    return Project(folder).write(files)


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    return project_in(tmp_path_factory.mktemp("verdicts")).pytest()


def codes_in(failure):
    """The text of a failure is there twice: as its message, and in full."""
    found = re.findall(rf"(?:^|: )({'|'.join(Code)}) ", failure, re.MULTILINE)
    return tuple(found[: len(found) // 2])


@pytest.mark.parametrize("name", CASES)
def test_each_page_gets_its_verdict(outcome, name):
    case, test = CASES[name], f"test_page[{name}]"
    if not case.codes:
        outcome.assert_passed(test)
        return
    failure = outcome.failure(test)

    assert codes_in(failure) == case.codes, failure
    assert case.says in failure
    assert "external-request" in case.codes or f"/pages/{name}/: " in failure


@pytest.mark.parametrize(
    ("name", "code", "says"),
    [
        ("download_404", "request-failed", "The download of http://"),
        ("download_cut", "request-failed", "expect_finding('request-failed', '/cut/a.csv')"),
        ("download_as_the_last_step", "request-failed", "/404/last.csv"),
        ("download_html", "resource-unusable", "/html/a.csv (it is HTML)"),
        ("set_content", "resource-unusable", "/junk/set.png"),
        ("logged_after_a_click", "logged-exception", "No till"),
        ("back_online_behind_a_service_worker", "server-error", "/500/later"),
        ("worklet", "page-error", "stock is not defined"),
        ("beacon", "server-error", "POST http://"),
        ("navigation_dropped", "request-failed", "/dropped/page"),
        ("crash", "page-unresponsive", "The tab crashed"),
        ("passed_on[continued]", "server-error", "/500/real"),
        ("passed_on[fetched]", "server-error", "/500/real"),
        ("passed_on[changed]", "server-error", "/500/real"),
        ("passed_on[copied]", "server-error", "/500/real"),
        ("expected_in_vain", "expected-fault-absent", "csp-violation"),
    ],
)
def test_each_fault_of_a_test_is_one_finding(outcome, name, code, says):
    failure = outcome.failure(f"test_{name}")

    assert codes_in(failure) == (code,), failure
    assert says in failure


def test_an_error_is_located_in_the_pages_script_and_not_in_a_wrapper(outcome):
    failure = outcome.failure("test_wrapper")

    assert re.search(r"Failed to fetch \(at http://[\d.:]+/pages/own/app.js:1:1\)", failure)


@pytest.mark.parametrize("name", re.findall(r"def (test_sound_\w+)", TESTS))
def test_what_a_rule_excuses_passes(outcome, name):
    outcome.assert_passed(name)


@pytest.mark.parametrize("way", ["aborted", "refused", "offline"])
@pytest.mark.parametrize("kind", ["worker", "service-worker"])
def test_a_worker_that_the_test_keeps_out_is_no_fault(outcome, kind, way):
    outcome.assert_passed(f"test_worker_kept_out[{kind}-{way}]")


def test_a_misspelt_code_is_refused(outcome):
    assert "Did you mean 'csp-violation'?" in outcome.failure("test_misspelt_code", "error")
