from functools import partial

from support.docs import document

from trivet.browser.network_guard.allowed_origins import OriginPolicy
from trivet.config.docs import DocsSuite
from trivet.docs.crawl import lanes
from trivet.docs.crawl.stand_ins import SiteStandIns
from trivet.docs.crawl.tab import Tab
from trivet.docs.site.pages import SitePage
from trivet.docs.site.server import serve_for_scan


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
        seen = tab.visit(SitePage(f"/{name}.html", tmp_path / f"{name}.html"))
        if name == "crash":
            tab._session.send("Page.crash")
        return seen.failure, tab

    with serve_for_scan(tmp_path, "/", tmp_path / "overlay") as served:
        stand_ins = SiteStandIns(DocsSuite(tests="."), served)
        open_tab = partial(
            Tab, served=served, stand_ins=stand_ins, policy=OriginPolicy.of(served.url)
        )
        with lanes.Lanes(1, 30) as pool, pool.tabs(open_tab):
            outcomes = dict(pool.each(task, list(bodies)))

    assert outcomes["crash"] == lanes.Unresponsive("crashed its tab")
    assert outcomes["reloads"][0].startswith("could not be read")
    assert [outcomes[name][0] for name in "abc"] == ["", "", ""]
    assert len({outcomes[name][1] for name in "abc"}) == 2
