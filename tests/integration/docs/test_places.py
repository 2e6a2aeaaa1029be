"""The pictures of a scan's findings, each with its place outlined."""

import io

import pytest
from PIL import Image, ImageChops

from trivet.config.docs import DocsSuite
from trivet.docs.crawl.lanes import Lanes
from trivet.docs.crawl.tab import Tab
from trivet.docs.scan import ScanOptions, check_site

pytestmark = pytest.mark.slow

OUTLINE, GREEN = (224, 33, 138), (0, 255, 0)
FAR = '<p style="height: 2000px"></p>'
# Each fault is far down, on green. Whatever looks like it comes first, and is not on green.
FAULTS = {
    "gone": '<a class=here href="gone é.html">Prices</a>',
    "#nowhere": '<a class=here href="#nowhere">Hours</a>',
    "Gifts": '<span class=here><a href="">Gifts</a></span>',
    ":class:": "See <span class=here>:class:`Kettle`</span> too.",
    "frac": r"So <span class=here>\(\frac{a}{b}\)</span> it is.",
    "folded": '<span hidden><a class=here href="folded.html">In a closed tab</a></span>',
    "chart": '<span class="here vega-embed" style="display: block; height: 40px"></span>',
    "Unexpected end": '<span class="here katex-error" title="Unexpected end">\\sqrt{2 + x</span>',
    "#card in the frame": '<iframe title=Pay style="border: 20px solid; padding: 9px" srcdoc="'
    "<html lang=en><title>Pay</title><p style='height: 900px'></p>"
    "<input id=card style='background: #0f0'>\"></iframe>",
    "#card: ": "<input class=here id=card>",
}
DECOYS = r"""<nav><a href="gone é.html">Menu</a></nav> <p><a href="#">Top</a>
    <code>:class:`Kettle`</code> Gifts <code>\(\frac{a}{b}\)</code> <code>\sqrt{2 + x</code></p>
    <div class=vega-embed><svg></svg></div>"""


def document(body):
    head = '<meta charset=utf-8><title>Tea</title><link rel=icon href="data:,">'
    return f"<!doctype html><html lang=en>{head}<style>.here {{ background: #0f0 }}</style>{body}"


@pytest.fixture(scope="module")
def lanes():
    with Lanes(1, 60) as shared:
        yield shared


@pytest.fixture
def scan(tmp_path, lanes):
    def scan(pages, pictures="faults", **settings):
        (tmp_path / "site").mkdir(exist_ok=True)
        for name, body in pages.items():
            (tmp_path / "site" / name).write_text(document(body), encoding="utf-8")
        settings = {"tests": ".", "config": "site", "cache": False, **settings}
        suite = DocsSuite.model_validate(settings, context={"name": "docs", "root": tmp_path})
        return check_site(suite, ScanOptions(pictures=pictures), lanes)

    return scan


@pytest.fixture
def loaded(monkeypatch):
    """The path of each page that the browser loads."""
    paths, visit = [], Tab.visit
    monkeypatch.setattr(Tab, "visit", lambda tab, page: paths.append(page.path) or visit(tab, page))
    return paths


def box_of(image, colour):
    red, green, blue = ImageChops.difference(image, Image.new("RGB", image.size, colour)).split()
    difference = ImageChops.lighter(ImageChops.lighter(red, green), blue)
    return difference.point(lambda value: 255 * (value == 0)).getbbox()


def test_each_kind_of_place_is_outlined_and_the_cache_keeps_it(scan, loaded):
    bodies = [f"{FAR}<p>{fault}</p>{FAR}" for fault in FAULTS.values()]
    pages = {"a.html": DECOYS + "".join(bodies[:-2]), "b.html": "".join(bodies[-2:])}
    pages["sound.html"] = "<p>Tea"

    cold = scan(pages, cache="cache", checks=["axe"])

    assert sorted(loaded) == ["/a.html", "/a.html", "/b.html", "/b.html", "/sound.html"]
    assert len(cold.findings) == len(FAULTS)
    for words in FAULTS:
        [finding] = [one for one in cold.findings if words in one.message]
        assert finding.picture, words
        image = Image.open(io.BytesIO(finding.picture)).convert("RGB")
        outline, green = box_of(image, OUTLINE), box_of(image, GREEN)
        assert green, words
        assert outline == pytest.approx(green, abs=16), words

    loaded.clear()
    cached = scan(pages, cache="cache", checks=["axe"])
    assert cached.model_dump(exclude={"reused"}) == cold.model_dump(exclude={"reused"})
    assert loaded == []


def test_a_scan_without_a_report_loads_no_page_twice(scan, loaded):
    [finding] = scan({"a.html": FAULTS["gone"]}, pictures="none").findings
    assert (finding.picture, loaded) == (None, ["/a.html"])


def test_a_flood_gets_few_pictures_and_leaves_some_for_other_codes(scan, monkeypatch):
    monkeypatch.setattr("trivet.docs.pictures.PLACES_PER_SCAN", 12)
    pages = {
        f"{page}.html": "".join(f"<p><a href={page}-{n}.html>Gone</a>" for n in range(500))
        for page in "abc"
    }
    result = scan(pages | {"z.html": f"<p>{FAULTS['frac']}"})

    pictured = [one.pages[0] for one in result.findings if one.picture]
    assert pictured == [*["/a.html"] * 10, "/b.html", "/z.html"]


def test_no_picture_shows_a_secret_that_a_script_wrote(scan, monkeypatch):
    writes = "<script>document.body.append(['hunter2', 'hunter2'].join('-')); throw 1</script>"
    pages = {"a.html": FAULTS["gone"] + writes, "b.html": FAULTS["#nowhere"]}
    monkeypatch.setenv("API_KEY", "another-long-value")
    settings = {"cache": "cache", "secrets": ["API_KEY"]}
    assert sum(bool(one.picture) for one in scan(pages, **settings).findings) == 2

    monkeypatch.setenv("API_KEY", "hunter2-hunter2")
    result = scan(pages, **settings)

    assert [one.pages for one in result.findings if one.picture] == [("/b.html",)]
    assert [page.name for page in result.cases if page.pictures] == []
