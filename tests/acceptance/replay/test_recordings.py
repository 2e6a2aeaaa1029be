"""One project's recordings, from their writing to their going stale."""

import json
import shutil
import time
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
from support import shop_back_end
from support.network import make_certificates, server_tls, serving
from support.project import Project

pytestmark = pytest.mark.slow

SUITE = """
    [tool.trivet.suites.shop]
    kind = "fixed"
    tests = "checks"
    serve = "site"
    secrets = ["SHOP_USER"]
    allow = ["{trusted}", "{forged}"]
    pending_requests_timeout = 2
    replay.paths = ["/api/*", "{maps}/tiles/*"]
    replay.start = "python api.py {{port}}"
    replay.ignore = ["pid", "nonce"]
"""
PAGE = """
    <link rel="icon" href="data:,"><script>
    const get = (url, options) => fetch(url, options).then((response) => response.json());
    const post = (body, url = "/api/basket") => get(url, { method: "POST", body });
    </script>
"""
WORKER = """
    onactivate = (event) => event.waitUntil(clients.claim());
    onfetch = (event) => event.respondWith(fetch(event.request));
"""
CONFTEST = """
    import os, pytest

    @pytest.fixture
    def run(page):
        page.goto("/")
        return lambda script: page.evaluate(f"async () => {{ {script} }}")

    @pytest.fixture(scope="session")
    def signed_in(browser, base_url):
        with browser.new_context(base_url=base_url) as context:
            page = context.new_page()
            page.goto("/")
            page.evaluate('''async () => localStorage.token = (await post(
                JSON.stringify({ password: "correct-horse" }), "/api/sign-in")).access_token''')
            yield context.storage_state()
            assert context.request.post("/api/sign-out", data="all").status == 201
"""
TESTS = """
    import os, pytest

    LATER, MAPS = "LATER" in os.environ, os.environ["MAPS"]
    ITEMS = "return Object.values(await get('/api/basket'))[0]"

    @pytest.mark.parametrize("turn", [1, 2])
    def test_read_write_read(run, turn):
        for _ in range(3 if LATER else 1):
            assert run(ITEMS) == []
        body = '{"n": 1.0, "name": "tea", "nonce": 2}' if LATER else '{"name":"tea","n":1}'
        run(f"await post('{body}')")
        assert run(ITEMS) == ["tea"]

    def test_forms_and_polls(run):
        fields = "b=2&a=tea" if LATER else "a=tea&b=2"
        run(f'''const fields = new URLSearchParams("{fields}"), form = new FormData();
            fields.forEach((value, name) => form.append(name, value));
            await Promise.all([post(fields), post(form)])''')
        poll = "return (await get('/api/job?nonce=' + Math.random())).state"
        polls = [run(poll) for _ in range(3 + LATER)]
        assert polls[:3] == ["running", "running", "done"] and polls[-1] == "done"

    @pytest.mark.parametrize("turn", [1, 2])
    def test_signed_in(new_context, signed_in, turn):
        page = new_context(storage_state=signed_in).new_page()
        page.goto("/")
        script = "fetch('/api/me', {headers: {Authorization: 'Bearer ' + localStorage.token}})"
        user = page.evaluate(f"{script}.then(r => r.ok && r.json())")
        assert user == {"name": os.environ["SHOP_USER"]}
        assert [cookie["name"] for cookie in page.context.cookies()] == ["session"]

    def test_kinds_of_response(page, run, base_url):
        assert run("return get('/api/old')") == {"self": f"{base_url}/api/link"}
        assert page.request.get("/api/bytes").body() == bytes(range(256))
        assert run("return (await fetch('/api/large')).text()") == "tea\\r\\n" * 4000
        assert run("return get('/api/away')") == {"tile": "/tiles/1"}
        page.route("**/api/mine", lambda route: route.fulfill(json="mine"))
        assert run("return get('/api/mine')") == "mine"
        run("await get('/api/gone')")

    def test_clock(run):
        run("await fetch('/api/large')")
        with open("clock.txt", "a") as file:
            print(run("return Date.now() / 1000"), file=file)

    def test_changed_body(run):
        run(f"await post(JSON.stringify({{ name: '{'milk' if LATER else 'tea'}' }}))")

    def test_lost_write(run):
        run(ITEMS if LATER else f"await get('/api/basket'); await post('tea')")

    def test_repeated_write(run):
        run("await post('tea');" * (1 + LATER))

    def test_other_path_of_a_replayed_origin(run):
        run(f"await fetch('{MAPS}/{'account' if LATER else 'tiles/2'}').catch(() => {{}})")

    def test_missing(run, faults):
        if not LATER:
            faults.expect_status(404)
        run("await get('/api/missing')")
        run(f"await get('{MAPS}/tiles/missing')")

    def test_service_worker(run):
        run('''navigator.serviceWorker.register("/worker.js");
            await new Promise((ready) => navigator.serviceWorker.oncontrollerchange = ready);
            await post("tea")''')
        assert run(ITEMS) == ["tea"]

    def test_certificates(page, run):
        reach = "return fetch('{}', {{ mode: 'no-cors' }}).then(() => true, () => false)"
        assert run(reach.format(os.environ["TRUSTED"]))
        assert not run(reach.format(os.environ["FORGED"]))
        with pytest.raises(Exception, match="APIRequestContext.get"):
            page.request.get(os.environ["FORGED"])

    @pytest.mark.parametrize("stream", ["EventSource", "WebSocket"])
    def test_stream(run, stream):
        run(f"await new Promise((end) => new {stream}('/api/events').onerror = end)")
"""
SOUND = [
    "test_read_write_read[1]",
    "test_read_write_read[2]",
    "test_forms_and_polls",
    "test_signed_in[1]",
    "test_signed_in[2]",
    "test_kinds_of_response",
    "test_clock",
    "test_certificates",
    "test_service_worker",
]


class Maps(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self.path)
        self.send_response(404 if "missing" in self.path else 200)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.end_headers()
        self.wfile.write(json.dumps({"tile": self.path}).encode())


@pytest.fixture(scope="module")
def maps(tmp_path_factory):
    folder = make_certificates(tmp_path_factory.mktemp("certificates"))
    with serving(Maps, server_tls(folder)) as server:
        server.folder = folder
        yield server


@pytest.fixture(scope="module")
def allowed(tmp_path_factory, maps):
    """The origins of a server whose authority the run trusts, and of one whose it does not."""
    unknown = make_certificates(tmp_path_factory.mktemp("certificates"))
    with serving(Maps, server_tls(maps.folder)) as one, serving(Maps, server_tls(unknown)) as other:
        yield {"trusted": f"https://{one.address}", "forged": f"https://{other.address}"}


@pytest.fixture(scope="module")
def project(tmp_path_factory, maps, allowed):
    project = Project(tmp_path_factory.mktemp("replay"))
    url = f"https://{maps.address}"
    project.env |= {"MAPS": url, "SHOP_USER": "ada-of-the-shop"}
    project.env["SSL_CERT_FILE"] = str(maps.folder / "ca.pem")
    project.env |= {name.upper(): origin for name, origin in allowed.items()}
    page = f'<link rel="preconnect" href="{url}">{PAGE}'
    files = {"site/index.html": page, "checks/conftest.py": CONFTEST, "checks/test_shop.py": TESTS}
    files["site/worker.js"] = WORKER
    project.write({"pyproject.toml": SUITE.format(maps=url, **allowed), **files})
    shutil.copy(shop_back_end.__file__, project.root / "api.py")
    return project


@pytest.fixture(scope="module")
def recorded(project):
    return project.pytest("--trivet-record")


@pytest.fixture(scope="module")
def later(project, recorded, maps):
    """A replay by two workers, with no back end, after the front end has changed."""
    folder = project.root / "checks/recordings/test_shop"
    shutil.copy(folder / "test_clock.har", folder / "test_deleted.har")
    clock = json.loads((folder / "test_clock.har").read_text())
    clock["log"]["entries"][0]["startedDateTime"] = "2020-02-02T00:00:00.000+00:00"
    (folder / "test_clock.har").write_text(json.dumps(clock))
    maps.seen.clear()
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(project.env, "LATER", "1")
        patch.setitem(project.env, "SHOP_USER", "someone-else")
        (project.root / "api.py").rename(project.root / "gone.py")
        outcome = project.pytest("-n2")
        (project.root / "gone.py").rename(project.root / "api.py")
    outcome.reached_maps = list(maps.seen)
    return outcome


def files_of(project):
    folder = project.root / "checks/recordings"
    files = filter(Path.is_file, folder.rglob("*"))
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def test_each_test_is_recorded_against_a_back_end_in_its_first_state(recorded):
    recorded.assert_passed(*SOUND)


def test_the_recordings_replay_without_any_server(later):
    later.assert_passed(*SOUND)
    assert later.reached_maps == []


def test_no_recording_has_a_secret_or_a_port(project, recorded):
    secrets = [*(project.root / "issued.txt").read_text().split(), "correct-horse", "ada-of-the"]
    stored = b"".join(files_of(project).values()).decode()

    assert len(secrets) > 4
    assert "access_token" in stored
    assert [text for text in (*secrets, "http://127.0.0.1") if text in stored] == []


def test_a_large_body_is_stored_once(project, recorded):
    assert list(files_of(project).values()).count(b"tea\r\n" * 4000) == 1
    assert not any(b"tea\\r\\ntea" in content for content in files_of(project).values())


def test_the_clock_is_real_in_a_recording_and_starts_at_its_time_in_a_replay(project, later):
    first, second = map(float, project.lines("clock.txt")[:2])

    assert abs(first - time.time()) < 3600
    assert 0 <= second - 1580601600 < 60


@pytest.mark.parametrize(
    ("test", "says"),
    [
        ("test_changed_body", "body.name: sent 'milk', recorded 'tea'"),
        ("test_changed_body", "pytest --trivet-record 'checks/test_shop.py::test_changed_body["),
        ("test_lost_write", "write-not-sent The recording has POST /api/basket"),
        ("test_repeated_write", "POST /api/basket was sent more often than the 1 time"),
        ("test_other_path_of_a_replayed_origin", "external-request"),
        ("test_missing", "/api/missing"),
        ("test_missing", "/tiles/missing"),
        ("test_stream[EventSource]", "replay-refused GET /api/events opens a WebSocket or an"),
        ("test_stream[WebSocket]", "replay-refused GET /api/events opens a WebSocket or an"),
    ],
)
def test_a_page_that_does_something_else_fails(later, test, says):
    assert says in later.failure(test)


def test_only_the_recording_of_a_test_that_has_gone_is_unused(later):
    unused = [line for line in later.output.splitlines() if "No test used" in line]

    assert len(unused) == 1
    assert "checks/recordings/test_shop/test_deleted.har" in unused[0]


def test_recording_again_changes_no_file_even_if_a_test_fails(project, later, monkeypatch):
    before = files_of(project)
    monkeypatch.setitem(project.env, "LATER", "1")

    outcome = project.pytest("--trivet-record", "-n2", "-k", "read_write or signed or missing")

    outcome.assert_passed("test_read_write_read[1]", "test_signed_in[2]")
    outcome.failure("test_missing")
    assert '"GET /api/missing HTTP/1.1" 404' in outcome.output  # from the back end's own log
    assert files_of(project) == before
    assert not any("test_stream" in name for name in before)


def test_a_check_names_each_changed_field_and_status(project, later, monkeypatch):
    before = files_of(project)
    monkeypatch.setitem(project.env, "FIELD", "lines")

    outcome = project.pytest(
        "--trivet-check-recordings", "-k", "(read_write or signed) and 1 or kinds"
    )

    outcome.assert_passed("test_signed_in[1]")
    assert "GET /api/basket: the field items is gone" in outcome.failure("test_read_write_read[1]")
    assert "/api/gone: the status was 410, and is now 200" in outcome.failure(
        "test_kinds_of_response"
    )
    assert files_of(project) == before
