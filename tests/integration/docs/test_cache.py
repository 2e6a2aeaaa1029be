"""A scan with a cache, in real browsers that all these tests share."""

import json
import random
import shutil
import time
from types import SimpleNamespace

import pytest
from support.docs import BROKEN, CDN, chart, config, document, fence

from trivet.config.docs import DocsSuite
from trivet.docs.cache import visits
from trivet.docs.crawl.lanes import Lanes
from trivet.docs.scan import ScanOptions, check_site
from trivet.hosting.static_server import serve
from trivet.hosting.static_site import StaticSite

PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><g id="a"/></svg>'


@pytest.fixture(scope="module")
def lanes():
    # One lane, so that each later page gets its files from the tab's HTTP cache.
    with Lanes(1, 30) as shared:
        yield shared


class Site:
    def __init__(self, root, lanes):
        self.root, self.lanes, self.notices = root, lanes, []
        self.folder, self.cache = root / "site", root / "cache"

    def write(self, files):
        for name, text in files.items():
            file = self.folder / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink(missing_ok=True) if text is None else file.write_text(text)

    def scan(self, cache="cache", pictures="none", **settings):
        settings = {"tests": ".", "config": "site", "cache": cache, **settings}
        suite = DocsSuite.model_validate(settings, context={"name": "docs", "root": self.root})
        options = ScanOptions(pictures=pictures, notify=self.notices.append)
        return check_site(suite, options, self.lanes)

    def compared_with_cold(self, **settings):
        cached, cold = self.scan(**settings), self.scan(cache=False, **settings)
        assert cached.model_dump(exclude={"reused"}) == cold.model_dump(exclude={"reused"})
        return cached

    def stored(self):
        [file] = self.cache.glob("*.trivet-cache")
        return file.read_text()

    def responses(self, page):
        entry = json.loads(self.stored().partition("\n")[2])["entries"].get(f"check {page}")
        return entry and set(entry["responses"])


@pytest.fixture
def site(tmp_path, lanes):
    return Site(tmp_path, lanes)


@pytest.mark.slow
def test_a_page_depends_on_all_that_it_loads_even_from_the_http_cache(site, tmp_path, monkeypatch):
    monkeypatch.setenv("API_KEY", "hunter2-hunter2")
    # The page keeps a timer pending until its worker has finished.
    loads_everything = document("""
        <link rel=stylesheet href=a.css><link rel=stylesheet href=plain.css><p>Text<h1>Title</h1>
        <img src=absent.png><iframe src=frame.htm.svg></iframe><svg><use href=used.svg#a /></svg>
        <script type=module src=a.mjs></script><a href=/x.html>x</a><script>
          const wait = setTimeout(() => {}, 5000);
          new Worker("worker.js").onmessage = () => clearTimeout(wait);
          fetch("https://stats.example/?from=" + encodeURIComponent(location.href)).catch(() => {});
          throw Error(location.href);
        </script>""")
    loaded = {
        "a.css": "@import 'b.css';",
        "b.css": "p { background: url(b.svg) }",
        "plain.css": "h1 { background: url(plain.svg); font-family: f } "
        "@font-face { font-family: f; src: url(f.woff2) }",
        "a.mjs": "import './b.mjs'; fetch('data.json?v=1')",
        "worker.js": "importScripts('lib.js'); fetch('worker.json').then(() => postMessage(1))",
        **dict.fromkeys(["b.svg", "plain.svg", "used.svg", "frame.htm.svg"], PICTURE),
        **dict.fromkeys(["b.mjs", "lib.js", "data.json", "worker.json", "f.woff2"], "1"),
    }
    (tmp_path / "api").mkdir()
    (tmp_path / "api/api.js").write_text("")
    with serve(StaticSite(root=tmp_path / "api")) as api:
        site.write(loaded | {"1.html": loads_everything, "2.html": loads_everything})
        site.write(
            {
                "allowed.html": document(f"<script src={api}/api.js></script>"),
                "secret.html": document("<script>throw Error('hunter2-hunter2')</script>"),
                "secret-link.html": document("<a href=https://a.example/?hunter2-hunter2>a</a>"),
                "unreadable.html": document("<script>location.reload()</script>"),
                "worker.html": document("<script>new SharedWorker('lib.js')</script>"),
            }
        )
        settings = {"allow": [api], "secrets": ["API_KEY"], "pictures": "all"}
        first, second = site.scan(**settings), site.scan(**settings)

    for page in ("/1.html", "/2.html"):
        assert site.responses(page) == {page, "/absent.png", *(f"/{name}" for name in loaded)}
    assert (first.reused, second.reused, second.pages) == (0, 2, 6)
    cold, cached = ({page.name: page for page in one.cases}["/1.html"] for one in (first, second))
    assert cached.pictures[0].png == cold.pictures[0].png
    assert second.errors
    assert [f.message for f in second.errors] == [f.message for f in first.errors]
    assert "hunter2" not in site.stored()
    port = cold.blocked[0].partition("%3A%2F%2F")[2].partition("%2F")[0]
    assert port.startswith("127.0.0.1%3A")
    assert port not in site.stored()
    assert port.replace("%3A", ":") not in site.stored()


def test_the_only_page_that_is_loaded_again_is_still_seen_to_leave(site):
    beacon = "addEventListener('pagehide', () => navigator.sendBeacon('http://stats.example/'))"
    site.write({"index.html": document(f"<script>{beacon}</script>")})
    assert [error.code for error in site.scan(self_contained=True).errors] == ["external-request"]


def test_a_scan_says_when_a_menu_or_the_date_empties_the_cache(site, monkeypatch):
    def with_menu(label):
        menu = f"<nav><a href=a.html><span>{label}</span></a></nav>"
        return {f"{name}.html": document(menu + name) for name in "ab"}

    def reused_after(days):
        later = time.time() + days * 24 * 3600
        monkeypatch.setattr(visits, "time", SimpleNamespace(time=lambda: later))
        return site.scan().reused

    site.write(with_menu("Orders"))
    site.scan()
    site.write(with_menu("Sales"))

    assert [reused_after(days) for days in (0, 6, 8, 9)] == [0, 2, 0, 2]
    assert site.notices == [
        "2 pages are loaded again, because the navigation that each of them shows changed.",
        "2 pages are loaded again, because their stored results are more than a week old.",
    ]


def test_a_file_that_is_written_during_the_scan_is_not_taken_for_checked(site):
    site.write({"index.html": document("Fine")})
    suite = DocsSuite(tests=".", config=str(site.folder), cache=str(site.cache))

    def break_the_page(done, total):
        if done:
            site.write({"index.html": document("<img src=absent.png>")})

    options = ScanOptions(progress=break_the_page, notify=site.notices.append)
    assert not check_site(suite, options, site.lanes).findings
    assert "index.html changed during the scan" in site.notices[0]
    assert not site.cache.exists()


@pytest.mark.slow
def test_a_new_declaration_loads_a_page_again_only_if_its_module_may_draw_more(site):
    # The scan waits for no animation, so only a declaration makes it wait for this diagram.
    draws_late = f"""<div id=box></div><script type=module>
        import mermaid from "{CDN}/dist/mermaid.esm.min.mjs";
        await box.animate([], 1500).finished;
        box.innerHTML = (await mermaid.render("own", `{chart("Late")}`)).svg;
        </script>"""
    site.write({"late.html": document(draws_late), "plain.html": document("Text")})
    site.scan()
    (site.root / "diagrams.yml").write_text("late.html: [[Late]]\nplain.html: [[Absent]]")

    declared = site.scan(declarations="diagrams.yml")

    assert [(error.code, error.pages) for error in declared.errors] == [
        ("diagram-missing", ("/plain.html",))
    ]
    assert declared.reused == 1
    assert site.scan(declarations="diagrams.yml").reused == 2


_PARTS = (
    "<p id=top-{n}>Text {n}</p>",
    "<a href=p{n}.html#top-{n}>a link</a>",
    "<a href=p{n}.html>a link</a>",
    "<img src=i{n}.svg>",
    "<script src=s{n}.js></script>",
    "<link rel=stylesheet href=c{n}.css>",
    "<script>throw Error('page {n}')</script>",
    "<script src=https://cdn.example/{n}.js></script>",
    "<script>onpagehide = () => navigator.sendBeacon('https://stats.example/{n}')</script>",
)
_ASSETS = {
    "i{n}.svg": [PICTURE, None],
    "s{n}.js": ["", "throw Error('script')", "fetch('d{n}.json')", "document.body.id = 'top-{n}'"],
    "c{n}.css": ["", "body {{ background: url(i{n}.svg) }}", None],
    "d{n}.json": ["1", None],
}


def _random_edit(rng):
    """Change or remove one page, and give half of the other files a random state."""
    edit = {f"p{rng.randrange(3)}.html": _random_page(rng) if rng.random() < 0.8 else None}
    for n in range(3):
        for name in rng.sample(list(_ASSETS), 2):
            text = rng.choice(_ASSETS[name])
            edit[name.format(n=n)] = text and text.format(n=n)
    return edit


def _random_page(rng):
    return document("".join(part.format(n=rng.randrange(3)) for part in rng.sample(_PARTS, 4)))


@pytest.mark.parametrize(
    ("seed", "steps"),
    [(1, 4), *(pytest.param(seed, 15, marks=pytest.mark.slow) for seed in range(2, 5))],
)
def test_a_cached_scan_equals_a_cold_one_after_random_edits(site, seed, steps):
    rng = random.Random(seed)
    site.write({f"{name}.html": _random_page(rng) for name in ("index", "p0", "p1", "p2")})
    results = [site.scan()]
    for _ in range(steps):
        site.write(_random_edit(rng))
        results.append(site.compared_with_cold())

    assert any(0 < result.reused < result.pages for result in results)
    assert len({tuple(result.findings) for result in results}) > 2
    assert site.notices == []


@pytest.mark.slow
def test_a_material_site_reuses_what_an_edit_leaves_alone(site):
    theme = "{name: material, font: false, features: [navigation.instant]}"
    lines = "site_url: !ENV TRIVET_SITE_URL", "extra_javascript: [own.js]"
    site.write(
        {
            "mkdocs.yml": config(*lines, "not_in_nav: new.md", theme=theme),
            "docs/index.md": "# Home\n\n[Orders](orders.md)",
            "docs/orders.md": f"# Orders\n\n{fence(chart('Order'))}",
            "docs/billing.md": f"# Billing\n\n{fence(BROKEN)}",
            "docs/own.js": "",
        }
    )
    assert site.scan().diagrams.rendered == 1
    unchanged = site.compared_with_cold()
    assert (unchanged.reused, len(unchanged.mermaid)) == (3, 1)

    # The home page is the first entry of the search index, and a new page is in the sitemap.
    site.write({"docs/index.md": "# Home\n\nNew words.", "docs/new.md": "# New"})
    assert site.compared_with_cold().reused == 2

    # The built page is the same, but the finding's line has moved.
    site.write({"docs/billing.md": f"# Billing\n\n\n\n{fence(BROKEN)}"})
    moved = site.compared_with_cold()
    assert (moved.reused, moved.errors[0].source.line) == (4, 7)

    # Only the page from which the click starts has changed.
    remove = "document$.subscribe(() => document.querySelector('article pre')?.remove())"
    site.write({"docs/index.md": f"# Home\n\n<script>onload = () => {remove}</script>"})
    lost = site.compared_with_cold()
    assert lost.reused == 3
    assert "diagram-lost-on-navigation" in [error.code for error in lost.errors]


@pytest.mark.slow
def test_another_copy_of_a_stand_in_loads_only_its_pages_again(site):
    from trivet import pinned_mermaid

    script = f"<script src={CDN}/dist/mermaid.min.js></script>"
    drawn = document(f"<pre class=mermaid>{chart('Order')}</pre>{script}")
    site.write({"a.html": drawn, "b.html": drawn, "plain.html": document("Text")})
    copy = shutil.copyfile(pinned_mermaid(), site.root / "mermaid.min.js")
    assert not site.scan(mermaid="mermaid.min.js").errors
    assert site.scan(mermaid="mermaid.min.js").reused == 3

    copy.write_text(copy.read_text() + "\nthrow Error('another build')")
    changed = site.scan(mermaid="mermaid.min.js")
    assert (changed.reused, changed.errors[0].pages) == (1, ("/a.html", "/b.html"))
