import httpx
import psutil
import pytest

from trivet.hosting.static_server import serve
from trivet.hosting.static_site import StaticSite

NAVIGATION = {"Sec-Fetch-Mode": "navigate", "Accept": "text/html"}
FILES = {
    "index.html": "app",
    "404.html": "lost",
    "guide/index.html": "guide",
    "clip.mp4": "0123456789",
    "a.cjs": "",
    "latin.css": '@charset "windows-1252";',
    **dict.fromkeys(["a.mjs", "a.wasm", "a.SVG", "a.woff2", "a.css", "a.xhtml", "a.avif"], ""),
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    root = tmp_path_factory.mktemp("static")
    (root / "guide").mkdir()
    for name, text in FILES.items():
        (root / name).write_text(text)
    with (
        serve(StaticSite(root=root, fallback="index.html")) as url,
        httpx.Client(base_url=url, trust_env=False) as client,
    ):
        yield client


def test_it_binds_loopback_only(client):
    sockets = psutil.Process().net_connections()

    assert {s.laddr.ip for s in sockets if s.laddr.port == client.base_url.port} == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("asked", "status", "body", "extent"),
    [
        ("bytes=2-4", 206, "234", "bytes 2-4/10"),
        ("bytes=7-", 206, "789", "bytes 7-9/10"),
        ("bytes=-2", 206, "89", "bytes 8-9/10"),
        ("bytes=8-99", 206, "89", "bytes 8-9/10"),
        ("bytes=10-", 416, "", "bytes */10"),
        ("bytes=4-2", 200, "0123456789", None),
    ],
)
def test_ranges(client, asked, status, body, extent):
    answer = client.get("/clip.mp4", headers={"Range": asked})

    assert (answer.status_code, answer.text) == (status, body)
    assert answer.headers.get("Content-Range") == extent


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("a.mjs", "text/javascript; charset=utf-8"),
        ("a.cjs", "text/javascript; charset=utf-8"),
        ("latin.css", "text/css"),
        ("a.css", "text/css; charset=utf-8"),
        ("a.wasm", "application/wasm"),
        ("a.SVG", "image/svg+xml"),
        ("a.woff2", "font/woff2"),
        ("a.xhtml", "application/xhtml+xml"),
        ("a.avif", "image/avif"),
    ],
)
def test_media_types(client, name, kind):
    assert client.head(name).headers["Content-Type"] == kind


def test_a_browser_reads_each_file_in_its_own_encoding(tmp_path, chromium):
    equiv = "<META HTTP-EQUIV=Content-Type CONTENT='text/html; Charset=ISO-8859-2'>"
    pages = {
        "undeclared.html": ("<title>año</title>", "utf-8", "año"),
        "latin.html": ("<meta charset=windows-1252><title>año</title>", "cp1252", "año"),
        "script.html": ("<meta charset=windows-1252><script src=a.js></script>", "cp1252", "año"),
        "marked.html": ("<title>año</title>", "utf-16", "año"),
        "unguessed.html": ("<title>año</title>", "cp1252", "a\ufffdo"),
        "xml.html": ('<?xml version="1.0" encoding="latin1"?><title>año</title>', "latin1", "año"),
        "equiv.html": (f"{equiv}<title>łódź</title>", "iso-8859-2", "łódź"),
        # A page that declares the wrong encoding is garbled on a real host too.
        "wrong.html": ('<meta charset="windows-1252"><title>año</title>', "utf-8", "aÃ±o"),
    }
    (tmp_path / "a.js").write_text("document.title = 'año'", "utf-8")
    with serve(StaticSite(root=tmp_path)) as url, chromium.new_page() as page:
        for name, (text, encoding, title) in pages.items():
            (tmp_path / name).write_text(text, encoding)
            page.goto(f"{url}/{name}")
            assert page.title() == title, name


def test_it_starts_without_looking_up_its_own_name(tmp_path, monkeypatch):
    monkeypatch.delattr("socket.getfqdn")

    with serve(StaticSite(root=tmp_path)) as url:
        assert httpx.get(url, trust_env=False).status_code == 404


def test_the_fallback_answers_a_navigation_and_never_an_asset(client):
    page = client.get("/orders/7.2", headers=NAVIGATION)
    asset = client.get("/main.js", headers={"Sec-Fetch-Mode": "no-cors", "Accept": "text/html"})

    assert (page.status_code, page.text) == (200, "app")
    assert (asset.status_code, asset.text) == (404, "lost")


def test_the_fallback_does_not_stand_in_for_an_embedded_file(client):
    assert client.get("/a.pdf", headers={**NAVIGATION, "Sec-Fetch-Dest": "embed"}).text == "lost"


def test_a_folder_gets_its_slash_and_keeps_its_query(client):
    answer = client.get("/guide?q=1")

    assert (answer.status_code, answer.headers["Location"]) == (301, "/guide/?q=1")


def test_it_takes_no_writes(client):
    assert client.post("/index.html").status_code == 405
