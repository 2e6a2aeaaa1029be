"""What the cache compares and what it stores, without a browser."""

import os
import pickle

import pytest

from trivet.browser.guard.policy import OriginPolicy
from trivet.config.docs import DocsSuite
from trivet.docs.cache.responses import Ports, Responses
from trivet.docs.cache.store import Entry, Store, Unusable, settings_digest
from trivet.docs.crawl.stand_ins import SiteStandIns
from trivet.docs.site.server import ServedSite, move_sitemap, static_site

BUNDLE = "assets/javascripts/bundle.1a2b.min.js"
SITEMAP = "<urlset><url><loc>https://a.example/{}</loc><lastmod>{}</lastmod></url></urlset>"


def fingerprints(folder, files, urls=None, *, port=40001, follows_links=False, **settings):
    """Describe a new site's responses to requests for all its files, or for `urls`."""
    folder.mkdir()
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    origin, suite = f"http://127.0.0.1:{port}", DocsSuite(tests=".", **settings)
    site = static_site(folder, "/", folder / "overlay")
    move_sitemap(site, origin)
    served = ServedSite(f"{origin}/", "https://a.example/", site)
    policy = OriginPolicy.of(origin, suite.allow)
    ports = Ports(scan=port, build=port + 100)
    responses = Responses(served, SiteStandIns(suite, served), policy, ports)
    requested = [url if ":" in url else served.url + url for url in urls or files]
    return responses.fingerprints(requested, follows_links=follows_links)


def with_sitemap(page, date, **files):
    return {BUNDLE: "get('sitemap.xml')", "sitemap.xml": SITEMAP.format(page, date), **files}


@pytest.mark.parametrize(
    ("before", "after", "options", "is_same"),
    [
        ({"a.html": "one"}, {"a.html": "two"}, {}, False),
        ({"a.html": "1"}, {"a.html": "2"}, {"urls": ["https://a.example/a.html?v"]}, False),
        ({}, {"a.png": ""}, {"urls": ["a.png"]}, False),
        ({"a": "x"}, {"a.html": "x"}, {"urls": ["a"]}, False),
        ({"404.html": "one"}, {"404.html": "two"}, {"urls": ["absent"]}, False),
        ({"a.html": "http://127.0.0.1:40101/"}, {"a.html": "http://127.0.0.1:40102/"}, {}, True),
        ({"a.html": "http://127.0.0.1:8000/"}, {"a.html": "http://127.0.0.1:8001/"}, {}, False),
        ({"a.html": "</html>\n<!-- 9:00 -->"}, {"a.html": "</html>\n<!-- 9:01 -->"}, {}, True),
        ({"a.html": "</html><!----><p><!---->"}, {"a.html": "</html><!----><b><!---->"}, {}, False),
        ({"a.html": "<p>9:00</p></html>"}, {"a.html": "<p>9:01</p></html>"}, {}, False),
        (with_sitemap("a", 1), with_sitemap("b", 2), {}, True),
        (with_sitemap("a", 1), with_sitemap("a", 2), {"follows_links": True}, True),
        (with_sitemap("a", 1), with_sitemap("b", 1), {"follows_links": True}, False),
        (with_sitemap("a", 1, js="sitemap.xml"), with_sitemap("b", 1, js="sitemap.xml"), {}, False),
    ],
)
def test_which_changes_count(tmp_path, before, after, options, is_same):
    first = fingerprints(tmp_path / "1", before, **options)
    second = fingerprints(tmp_path / "2", after, port=40002, **options)
    assert first
    assert second
    assert (first == second) == is_same


def test_only_a_request_that_reaches_another_server_rules_out_the_cache(tmp_path):
    urls = ["a.html", "wss://api.example/feed", "data:,"]
    assert list(fingerprints(tmp_path / "1", {}, urls)) == ["/a.html"]
    assert fingerprints(tmp_path / "2", {}, urls, allow=["https://api.example"]) is None


def test_ports_are_restored_in_each_spelling():
    stored = Ports(scan=41).removed(b'127.0.0.1:41/ 127.0.0.1%3A41 "127.0.0.1","port":41 :41')
    restored = Ports(scan=52).restored(stored)
    assert restored == b'127.0.0.1:52/ 127.0.0.1%3A52 "127.0.0.1","port":52 :41'


def test_settings_that_change_what_a_page_does_start_a_new_cache():
    def of(pictures="none", **settings):
        return settings_digest(DocsSuite(tests=".", **settings), pictures, "/")

    changes = {"checks": ["axe"]}, {"allow": ["a.example"]}, {"page_timeout": 1}
    assert len({of(), of("all"), *(of(**change) for change in changes)}) == 5
    assert of(only=["/a/"], jobs=3, declarations="d.yml", known="k.yml") == of()


@pytest.mark.parametrize("value", [3, "", "True"])
def test_the_setting_is_a_switch_or_a_folder(value):
    with pytest.raises(ValueError, match="true or false without quotes, or a folder"):
        DocsSuite(tests=".", cache=value)


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("TRIVET_CACHE", str(tmp_path / "user"))
    return Store(tmp_path / "cache", "settings", {"the browser": "1"})


def add(store, page, block="link"):
    def change(contents):
        contents.blocks[block] = block
        contents.entries[page] = Entry(
            time=0,
            navigation="",
            page=page,
            inputs="",
            responses={},
            seen="{}",
            links=(block,),
            anchors=(),
        )

    store.update(change)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-9],
        lambda data: data.replace(b'"/a/"', b'"/b/"'),
        lambda data: b"[]\n{}",
        lambda data: b"[" * 100_000,
        lambda data: pickle.dumps({"entries": {}}),
    ],
)
def test_a_damaged_file_is_refused_and_then_replaced(store, damage):
    add(store, "/a/")
    store.file.write_bytes(damage(store.file.read_bytes()))
    with pytest.raises(Unusable, match="is damaged"):
        store.read()
    add(store, "/c/")
    assert list(store.read().entries) == ["/c/"]


def test_another_version_other_settings_and_other_files_are_each_named(store):
    store.folder.mkdir()
    (store.folder / "notes.txt").write_text("mine")
    with pytest.raises(Unusable, match="has no file that Trivet wrote"):
        store.read()
    add(store, "/a/")
    with pytest.raises(Unusable, match="another version of the browser"):
        Store(store.folder, "settings", {"the browser": "2"}).read()
    with pytest.raises(Unusable, match="other settings"):
        Store(store.folder, "others", store.versions).read()
    assert (store.folder / "notes.txt").read_text() == "mine"


def test_runs_add_to_one_file_which_keeps_only_what_is_used(store):
    add(store, "/a/", "old")
    add(store, "/b/")
    add(store, "/a/", "new")
    contents = store.read()
    assert (set(contents.entries), set(contents.blocks)) == ({"/a/", "/b/"}, {"link", "new"})


def test_the_files_of_the_latest_eight_settings_are_kept(store):
    for number in range(10):
        add(other := Store(store.folder, str(number), {}), "/a/")
        os.utime(other.file, (number, number))
    assert sorted(file.stem for file in store.folder.iterdir()) == [".gitignore", *"23456789"]


def test_a_link_in_a_restored_cache_is_not_written_through(store, tmp_path):
    (precious := tmp_path / "precious").write_text("mine")
    store.folder.mkdir()
    for name in (store.file.name, ".trivet-partial"):
        (store.folder / name).symlink_to(precious)
    add(store, "/a/")
    assert precious.read_text() == "mine"
    assert list(store.read().entries) == ["/a/"]
