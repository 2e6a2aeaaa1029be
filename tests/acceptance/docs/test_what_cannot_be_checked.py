"""A wait that runs out is an error, unless what the scan waited for may be meant to never end."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.docs import document, scan
from support.project import Project

PUBLISHED = "https://shop.example.org"
INSTANT = '<script id="__config" type="application/json">{"features": ["navigation.instant"]}'
DIAGRAM = """<pre class="mermaid">flowchart LR\n A --> B</pre>
    <script src="https://cdn.jsdelivr.net/npm/mermaid@11/dist/mermaid.min.js"></script>"""


class NeverAnswers(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.is_stopping.wait(300)


def script(code):
    return f"<script>{code}</script>"


def worker(code):
    return script(f"new Worker(URL.createObjectURL(new Blob([`{code}`])))")


@pytest.fixture(scope="module")
def api():
    with ThreadingHTTPServer(("127.0.0.1", 0), NeverAnswers) as server:
        server.is_stopping = threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.is_stopping.set()
        server.shutdown()


@pytest.fixture(scope="module")
def result(tmp_path_factory, api):
    # Waiting like this keeps a worker busy without using a core.
    blocks = f"const xhr = new XMLHttpRequest(); xhr.open('GET', '{api}/a', false); xhr.send()"
    pages = {
        "script": script(f"onload = () => import('{api}/never.js')"),
        "worker": worker(blocks),
        "long-poll": script(f"fetch('{api}/poll')"),
        "nested-worker": script("new Worker('ends.js')"),
        "host": f'<script src="{PUBLISHED}/_/api/v2/footer_html/?callback=a"></script>',
        "host-by-path": '<script defer src="/_vercel/insights/script.js"></script>',
        "host-link": '<a href="/_/downloads/en/latest/pdf/">PDF</a>',
        "own-underscore": '<script src="/_/js/site.js"></script>',
        "search": '<script src="searchindex.js"></script>',
    }
    files = {f"out/{name}.html": document(body) for name, body in pages.items()}
    files["out/searchindex.js"] = 'void {"titles": ["Kettle"]}'
    files |= {"out/ends.js": "new Worker('idle.js').terminate()", "out/idle.js": ""}
    project = Project(tmp_path_factory.mktemp("waits")).write(files)
    flags = ("--allow", api, "--site-url", PUBLISHED, "--page-timeout", "6", "--jobs", "3")
    return scan(project, "out", *flags)


def findings_on(result, name):
    found = [one for one in result.report["findings"] if f"/{name}.html" in one["pages"]]
    return [(one["code"], one["severity"]) for one in found]


def test_a_script_that_never_arrives_is_an_error(result, api):
    message = result.finding("page-unresponsive", "/script.html")["message"]
    assert f"was still waiting for {api}/never.js after 6 s" in message


def test_a_worker_that_hangs_is_an_error(result):
    assert "waiting for a worker" in result.finding("page-unresponsive", "/worker.html")["message"]


@pytest.mark.parametrize("name", ["long-poll", "host-by-path", "search"])
def test_what_may_be_sound_is_a_warning(result, name):
    assert findings_on(result, name) == [("not-fully-checked", "warning")]


def test_a_nested_worker_that_is_ended_as_it_loads_is_no_error(result):
    assert result.on("/nested-worker.html") == []


def test_a_hosting_services_own_paths_are_not_missing_from_the_site(result):
    assert findings_on(result, "host") == [("external-script", "warning")]
    assert findings_on(result, "host-link") == []
    assert findings_on(result, "own-underscore") == [("missing-resource", "error")]


@pytest.mark.slow
def test_a_click_that_shows_nothing_is_an_error(user_project):
    swallows = script("document.addEventListener('click', (event) => event.preventDefault())")
    page = document(f"{INSTANT}</script>{swallows}")
    result = scan(user_project.write({"out/index.html": page, "out/tax.html": page}), "out")

    assert result.errors() == {("page-unresponsive", "/tax.html")}
    assert "did not appear after instant" in result.finding("page-unresponsive")["message"]


def test_a_page_that_fails_only_in_the_dark_palette_is_an_error(user_project):
    reloads = script("if (matchMedia('(prefers-color-scheme: dark)').matches) location.reload()")
    user_project.write({"out/index.html": document(DIAGRAM + reloads)})
    result = scan(user_project, "out", "--check", "dark")

    assert "in the dark palette" in result.finding("page-unresponsive", "/")["message"]
