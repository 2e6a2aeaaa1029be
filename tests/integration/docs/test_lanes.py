import threading
from functools import partial
from http.server import BaseHTTPRequestHandler

import pytest
from support.docs import document
from support.network import serving
from support.waiting import wait_until

from trivet.browser.guard.policy import OriginPolicy
from trivet.config.docs import DocsSuite
from trivet.docs.crawl import lanes
from trivet.docs.crawl.stand_ins import SiteStandIns
from trivet.docs.crawl.tab import Tab
from trivet.docs.site.pages import SitePage
from trivet.docs.site.server import serve_for_scan


def in_one_lane(folder, task, items, allow=()):
    with serve_for_scan(folder, "/", folder / "overlay") as served:
        stand_ins = SiteStandIns(DocsSuite(tests="."), served)
        policy = OriginPolicy.of(served.url, allow)
        open_tab = partial(Tab, served=served, stand_ins=stand_ins, policy=policy)
        with lanes.Lanes(1, 30) as pool, pool.tabs(open_tab):
            return dict(pool.each(task, items))


def visit(tab, name):
    return tab.visit(SitePage(f"/{name}.html", tab.served.site.root / f"{name}.html"))


def test_a_lane_outlives_a_crash_and_a_restless_page_and_renews_its_tab(tmp_path, monkeypatch):
    monkeypatch.setattr(lanes, "_VISITS_PER_TAB", 2)
    bodies = {
        "crash": "",
        "reloads": "<script>location.reload()</script>",
        "a": "",
        "b": "",
        "c": "",
    }
    for name, body in bodies.items():
        (tmp_path / f"{name}.html").write_text(document(body))

    def task(tab, name):
        seen = visit(tab, name)
        if name == "crash":
            tab._session.send("Page.crash")
        return seen.failure, tab

    outcomes = in_one_lane(tmp_path, task, list(bodies))

    assert outcomes["crash"] == lanes.Unresponsive("crashed its tab")
    assert outcomes["reloads"][0].startswith("could not be read")
    assert [outcomes[name][0] for name in "abc"] == ["", "", ""]
    assert len({outcomes[name][1] for name in "abc"}) == 2


def test_a_page_that_never_loads_reliably_is_not_taken_for_checked(tmp_path):
    (tmp_path / "a.html").write_text(document("Fine"))

    def task(tab, name):
        tab.page.on("load", lambda _: setattr(tab.stand_ins, "must_reload", True))
        return visit(tab, name).failure

    assert in_one_lane(tmp_path, task, ["a"]) == {"a": "did not load the same way in 4 attempts"}


@pytest.mark.parametrize("host", ["cdn.example", "stats.example"])
def test_a_request_belongs_to_the_page_that_made_it(tmp_path, host):
    beacon = f"addEventListener('pagehide', () => navigator.sendBeacon('https://{host}/bye'))"
    script = "<script src=https://cdn.example/a.js></script>"
    bodies = {"plain": "", "loads": script, "leaves": f"<script>{beacon}</script>", "last": script}
    for name, body in bodies.items():
        (tmp_path / f"{name}.html").write_text(document(body))

    def task(tab, name):
        # As on a busy machine, the proxy hears of the script before Python hears of the page.
        def fall_behind(_):
            wait_until(tab._loads._guard.proxy._seen.qsize, "the script's connection")

        if name == "loads":
            tab.page.once("response", fall_behind)
        return visit(tab, name)

    outcomes = in_one_lane(tmp_path, task, list(bodies))

    assert {name: [one.url for one in seen.blocked] for name, seen in outcomes.items()} == {
        "plain": [],
        "loads": ["https://cdn.example/a.js"],
        "leaves": [f"https://{host}/bye"],
        "last": ["https://cdn.example/a.js"],
    }


def test_docusaurus_is_busy_until_a_chunk_has_run(tmp_path):
    was_read = threading.Event()

    class SlowChunk(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/javascript")
            self.end_headers()
            self.wfile.write(b" " * 2000)
            was_read.wait(1)  # only a scan that does not wait for the rest ends this early
            self.wfile.write(b"throw Error('the chunk ran')")

    def task(tab, name):
        seen = visit(tab, name)
        was_read.set()
        return str(seen.errors)

    with serving(SlowChunk) as server:
        origin = f"http://{server.address}"
        # webpack marks the element only if the project has a name, and Rspack has its own mark.
        page = f"""<div id=__docusaurus></div><script>onload = () => document.head.append(
            Object.assign(document.createElement("script"), {{src: "{origin}/assets/js/1.js"}})
        )</script>"""
        (tmp_path / "index.html").write_text(document(page))

        outcomes = in_one_lane(tmp_path, task, ["index"], allow=[origin])

    assert "Error: the chunk ran" in outcomes["index"]
