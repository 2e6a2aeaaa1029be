"""When a scan takes a page for finished, and which errors it lays to an aborted request."""

import json

import pytest
from support.docs import document, scan
from support.project import Project

OTHER = "http://127.0.0.1:9"
HTMX = "https://cdn.jsdelivr.net/npm/htmx.org@2.0.4/dist/htmx.min.js"


def script(code):
    return f"<script>{code}</script>"


def load(url, on_error):
    return f"""const tag = document.createElement("script");
        tag.src = "{url}"; tag.onerror = {on_error}; document.head.append(tag);"""


def worker(code):
    return f"new Worker(URL.createObjectURL(new Blob([{json.dumps(code)}])))"


SLEEPS = """(async () => {
    for (const _ of "abc") await new Promise((resolve) => setTimeout(resolve, 150));
    late()})()"""
THROWS_LATE = {
    "body": script("fetch('big.json').then((r) => r.json()).then((all) => all.rows.length)"),
    "stream": script("""fetch("big.json").then(async ({body}) => {
        for await (const _ of body);
        late()})"""),
    "xhr": script("""const xhr = new XMLHttpRequest();
        xhr.open("GET", "big.json"); xhr.onload = () => late(); xhr.send()"""),
    "chain": script("""(async () => {
        for (let page = 0; page < 8; page++) await (await fetch(`big.json?${page}`)).text();
        late()})()"""),
    "timer-after-body": script("fetch('big.json').then(() => setTimeout(() => late(), 300))"),
    "import": script("onload = () => import('./big.mjs')"),
    "interval": script("const id = setInterval(() => (clearInterval(id), late()), 1500)"),
    "third-tick": script("let left = 3; setInterval(() => --left || late(), 200)"),
    "idle": script("""let left = 5;
        const step = () => (left-- ? requestIdleCallback(step) : late());
        onload = step"""),
    "animation-frame": script("onload = () => requestAnimationFrame(() => late())"),
    "frame": '<iframe srcdoc="<script>setTimeout(() => late(), 400)</script>"></iframe>',
    "worker-timer": script("new Worker('timer.js')"),
    "sleeps": script(SLEEPS),
    "worker-sleeps": script(worker(SLEEPS)),
    "nested-worker-timer": script("new Worker('nests.js')"),
    "worker-after-fetch": script(
        "requestIdleCallback(() => fetch('timer.js').then(() => new Worker('timer.js')))"
    ),
    "shared-worker-timer": script("new SharedWorker('timer.js')"),
    "worker-body": script("new Worker('reads.js')"),
    "worker-module": script("new Worker('imports.mjs', {type: 'module'})"),
    "worker-busy": script(worker("for (const end = Date.now() + 500; Date.now() < end;); late()")),
    "worker-reply": script(f"""const one = {worker("onmessage = (e) => postMessage(e.data + 1)")};
        one.onmessage = ({{data}}) => (data < 4 ? one.postMessage(data) : late());
        one.postMessage(0)"""),
}
NEVER_ENDS = {
    "polls": script("(async () => { for (;;) await (await fetch('timer.js')).text() })()"),
    "ticks": script("(function tick() { setTimeout(tick, 100) })()"),
    "new-intervals": script(
        "(function go() { const id = setInterval(() => (clearInterval(id), go()), 50) })()"
    ),
    "clock": script("setInterval(() => (document.title = Date()), 5000)"),
    "gives-up-only-if-hurried": script(
        "const end = Date.now() + 700; setInterval(() => Date.now() < end && late(), 900)"
    ),
    "animates": script("(function step() { requestAnimationFrame(step) })()"),
    "idles": script("(function step() { requestIdleCallback(step) })()"),
    "chatters": script(worker("setInterval(() => postMessage(0), 1)")),
    "ends-its-worker": script("new Worker('timer.js').terminate()"),
}
BLOCKING = f'<script src="{OTHER}/library.js"></script>'
BESIDE_AN_ABORTED_SCRIPT = {
    "async": f'<script async src="{OTHER}/a.js"></script>' + script("onload = () => basket.add()"),
    "deferred": f'<script defer src="{OTHER}/a.js"></script>' + script("basket.add()"),
    "later": script("basket.add()") + BLOCKING,
    "no-global": BLOCKING + script("({}).items.add()"),
    "after-a-failure": script(
        load(f"{OTHER}/a.js", "() => setTimeout(() => Promise.reject(Error('own')), 50)")
    ),
}
FOLLOWS_FROM_THE_REQUEST = {
    "fetch": script(f"fetch('{OTHER}/a.json')"),
    "fetch-rethrown": script(f"fetch('{OTHER}/a.json').catch(() => {{ throw Error('no stars') }})"),
    "fetch-in-a-worker": script(worker(f"fetch('{OTHER}/a.json')")),
    "xhr-handler": script(f"""const xhr = new XMLHttpRequest();
        xhr.onerror = () => {{ throw Error("offline") }};
        xhr.open("GET", "{OTHER}/a.json"); xhr.send()"""),
    "loader": script(
        f"new Promise((_, no) => {{ {load(OTHER + '/a.js', '() => no(Error(1))')} }})"
    ),
    "loader-event": script(f"new Promise((_, no) => {{ {load(OTHER + '/a.js', 'no')} }})"),
    "dynamic-import": script(f"import('{OTHER}/a.mjs')"),
}
STOOD_IN = {
    "on-npm": f'<script src="{HTMX}"></script>' + script("htmx.version"),
    "typo-beside-npm": f'<script src="{HTMX}"></script>' + script("htmz.version"),
}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    pages = THROWS_LATE | NEVER_ENDS | BESIDE_AN_ABORTED_SCRIPT | FOLLOWS_FROM_THE_REQUEST
    pages |= {**STOOD_IN, "global": BLOCKING + script("library.start()")}
    rows = json.dumps([{"id": number, "name": "x" * 50} for number in range(30_000)])
    files = {
        **{f"out/{name}.html": document(body) for name, body in pages.items()},
        "out/big.json": rows,
        "out/big.mjs": f"const rows = {rows}; late()",
        "out/imports.mjs": "import './big.mjs'",
        "out/timer.js": "setTimeout(() => late(), 400)",
        "out/nests.js": "new Worker('rejects.js')",
        "out/rejects.js": "setTimeout(async () => late(), 400)",
        "out/reads.js": "fetch('big.json').then((r) => r.json()).then(() => late())",
    }
    return scan(Project(tmp_path_factory.mktemp("late")).write(files), "out")


def findings_on(result, name):
    found = [one for one in result.report["findings"] if f"/{name}.html" in one["pages"]]
    return sorted((one["code"], one["severity"]) for one in found)


@pytest.mark.parametrize("name", THROWS_LATE)
def test_an_error_in_work_that_a_page_began_is_found(result, name):
    assert findings_on(result, name) == [("page-error", "error")]


@pytest.mark.parametrize("name", NEVER_ENDS)
def test_work_that_never_ends_is_no_fault(result, name):
    assert findings_on(result, name) == []


@pytest.mark.parametrize("name", BESIDE_AN_ABORTED_SCRIPT)
def test_an_aborted_script_excuses_nothing_without_evidence(result, name):
    assert result.on(f"/{name}.html") == ["page-error"]
    hint = result.finding("page-error", f"/{name}.html")["hint"]
    assert f"{OTHER}/" in hint
    assert f"--allow {OTHER}" in hint


@pytest.mark.parametrize("name", FOLLOWS_FROM_THE_REQUEST)
def test_an_error_that_follows_from_an_aborted_request_is_part_of_its_finding(result, name):
    [(code, severity)] = findings_on(result, name)
    assert (code.startswith("external-"), severity) == (True, "warning")


def test_a_global_that_an_aborted_script_may_define_is_a_warning(result):
    expected = [("external-script", "warning"), ("page-error", "warning")]
    assert findings_on(result, "global") == expected
    assert "not fully checked" in result.finding("page-error", "/global.html")["hint"]
    assert "1 page not fully checked." in result.output


def test_a_script_on_npm_runs_without_being_listed(result):
    assert findings_on(result, "on-npm") == [("external-script", "warning")]
    assert result.on("/typo-beside-npm.html") == ["page-error"]
    assert result.report["stand_ins"] == [{"requested": "htmx.org@2.0.4", "version": "2.0.4"}]


def test_a_script_that_cannot_be_had_stays_aborted(user_project, tmp_path):
    user_project.write({"out/index.html": document(STOOD_IN["on-npm"])})
    user_project.env["TRIVET_CACHE"] = str(tmp_path / "empty")
    offline = scan(user_project, "out", "--offline")

    assert offline.status == 0
    assert offline.finding("page-error")["severity"] == "warning"
    assert "the run is offline" in offline.finding("external-script")["hint"]
