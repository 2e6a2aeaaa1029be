"""What a reused context must not change about a test or its verdict, and what the summary says."""

import re
import zipfile

import pytest
from support.project import Project
from support.reuse import needs_reuse
from support.waiting import wait_until

pytestmark = needs_reuse
SUITE = """
    [tool.trivet.suites.shop]
    kind = "fixed"
    tests = "checks"
    serve = "site"
    fallback = "index.html"
"""
BROKEN = {
    "image": ('<img src="junk.png">', "resource-unusable"),
    "background": ('<p style="background: url(junk.png)">a', "resource-unusable"),
    "font": (
        "<style>@font-face {font-family: f; src: url(junk.woff2)} p {font-family: f}</style><p>a",
        "resource-unusable",
    ),
    "style": ('<link rel="stylesheet" href="index.html">', "resource-unusable"),
    "script": ('<script src="junk.js"></script>', "page-error"),
    "missing": ('<script src="missing.js"></script>', "missing-resource"),
}
SITE = {
    "site/index.html": '<!doctype html><h1>Shop</h1><script src="/app.js"></script>',
    "site/app.js": """
        const wasCached = () => performance.getEntriesByType("resource")[0].transferSize === 0;
        const text = (url) => fetch(url).then((got) => got.text());
    """,
    **{f"site/{name}": "1" for name in ("stock.txt", "favicon.ico", "about.html")},
    "site/about/team.html": "",
    "site/old/stock.txt": "1",
    "site/new/stock.txt": "2",
    "site/worklet.js": "",
    "site/junk.png": "junk",
    "site/junk.woff2": "junk",
    "site/junk.js": "stock(",
    **{f"site/{name}.html": f"<!doctype html>{html}" for name, (html, _) in BROKEN.items()},
}
CHANGES = {
    "/stock.txt": "stock.txt",
    "/favicon.ico": "favicon.ico",
    "/about": "about/index.html",
    "/linked.txt": "links/current",
}
TESTS = f"""
    from pathlib import Path
    import pytest
    from playwright.sync_api import Error

    kept = {{}}

    def arrive(page):
        page.goto("/")
        return page.evaluate("wasCached()")

    def test_keeps_its_objects(context, page):
        assert not arrive(page)
        context.on("close", lambda _: kept.update(has_closed=True))
        context.set_default_timeout(1)
        kept.update(context=context, page=page, heading=page.locator("h1"), api=context.request)

    def test_they_are_closed(context, page):
        assert arrive(page)
        assert kept["has_closed"] and kept["page"].is_closed() and kept["context"] is not context
        old = kept["context"]
        for call in (old.cookies, old.new_page, kept["page"].title, kept["heading"].count):
            with pytest.raises(Error, match="closed"):
                call()
        with pytest.raises(Error, match="closed"):
            kept["api"].get("/")
        page.wait_for_function("new Promise(done => setTimeout(done, 20, true))")

    @pytest.mark.parametrize("attempt", range(2))
    @pytest.mark.parametrize("name", {list(BROKEN)})
    def test_broken_file(page, faults, name, attempt):
        faults.expect_finding({BROKEN}[name][1])
        assert arrive(page) or not attempt or name == "missing"
        page.goto(f"/{{name}}.html")
        page.evaluate("document.fonts.ready.then(() => {{}})")

    @pytest.mark.parametrize("later", range(3))
    def test_route(context, page, later):
        if not later:
            context.route("**/stock.txt", lambda route: route.abort())
        assert arrive(page) == (later == 2)

    def test_page_that_falls_back(page):
        page.goto("/orders")

    @pytest.mark.expect_status(404, "/orders")
    def test_script_gets_no_fallback(page):
        assert arrive(page)
        page.evaluate("text('/orders')")

    def test_error_on_leaving(page):
        page.goto("/")
        page.evaluate("() => {{ onpagehide = () => stock() }}")

    def test_after_a_failure(page):
        assert not arrive(page)

    def test_request_on_leaving(page):
        assert arrive(page)
        page.evaluate("() => {{ onpagehide = () => navigator.sendBeacon('//ads.localhost:1') }}")

    @pytest.mark.parametrize("stock", "12")
    @pytest.mark.parametrize("url", {list(CHANGES)})
    def test_file_changes(page, url, stock):
        was_cached = arrive(page)
        if stock == "2":
            assert was_cached
            if url == "/stock.txt":
                page.evaluate("text('/stock.txt?another')")
            file = Path("site", {CHANGES}[url])
            if file.is_symlink():
                file.unlink()
                file.symlink_to("../new")
            else:
                file.write_text(stock)
        assert page.evaluate("text", url) == stock

    @pytest.mark.parametrize("source", ["", "broken("], ids=["sound", "broken"])
    def test_worklet_changes(page, source):
        page.goto("/")
        Path("site/worklet.js").write_text(source)
        load = "new AudioContext().audioWorklet.addModule('worklet.js').then(() => 1, () => 0)"
        assert page.evaluate(load) == (not source)

    def test_page_that_hangs(page):
        page.goto("/")
        page.evaluate("() => {{ onpagehide = () => {{ while (true); }} }}")

    def test_after_a_hang(page):
        assert not arrive(page)

    def test_before_another_test_id(page):
        page.goto("/")

    def test_with_another_test_id(playwright, new_context):
        playwright.selectors.set_test_id_attribute("id")
        page = new_context().new_page()
        page.set_content("<p id=tea>Tea")
        assert page.get_by_test_id("tea").count() == 1
"""
BUDGET = """
    import pytest

    @pytest.mark.parametrize("attempt", range(2))
    def test_weight(page, attempt):
        page.goto("/")
        assert page.evaluate("performance.getEntriesByType('resource')[0].transferSize") > 0
"""
THREE = """
    import pytest

    @pytest.mark.parametrize("name", ["one", "two", "three"])
    def test_says(page, name):
        page.set_content(f"<h1>Says {name}</h1>")
        page.context.grant_permissions(["geolocation"]) if name == "two" else page.click("h1")
"""


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("reuse")).write({"pyproject.toml": SUITE, **SITE})
    project.write({"checks/test_a.py": TESTS, "checks/test_budget.py": BUDGET})

    site = project.root / "site"
    (site / "links").mkdir()
    (site / "links/current").symlink_to("../old")
    (site / "linked.txt").symlink_to("links/current/stock.txt")

    def is_old():  # a newer file is never kept in the cache
        (project.root / "now").touch()
        return (project.root / "now").stat().st_ctime - site.stat().st_ctime > 2

    wait_until(is_old, "the files to age")
    return project.pytest()


def test_a_finished_test_cannot_use_its_objects(outcome):
    outcome.assert_passed("test_keeps_its_objects", "test_they_are_closed")


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_is_found_by_every_test_that_loads_it(outcome, name):
    outcome.assert_passed(f"test_broken_file[{name}-0]", f"test_broken_file[{name}-1]")


def test_a_route_turns_the_cache_off_only_for_its_own_test(outcome):
    outcome.assert_passed("test_route[0]", "test_route[1]", "test_route[2]")


def test_a_fallback_is_not_cached(outcome):
    outcome.assert_passed("test_page_that_falls_back", "test_script_gets_no_fallback")


def test_what_happens_as_a_page_is_left_fails_only_its_own_test(outcome):
    assert "stock is not defined" in outcome.failure("test_error_on_leaving")
    assert "external-request" in outcome.failure("test_request_on_leaving")
    outcome.assert_passed("test_after_a_failure", "test_file_changes[/stock.txt-1]")


@pytest.mark.parametrize("url", CHANGES)
def test_a_changed_file_is_loaded_again(outcome, url):
    outcome.assert_passed(f"test_file_changes[{url}-1]", f"test_file_changes[{url}-2]")


def test_a_changed_worklet_is_loaded_again(outcome):
    outcome.assert_passed("test_worklet_changes[sound]", "test_worklet_changes[broken]")


def test_a_process_that_hangs_is_not_used_again(outcome):
    outcome.assert_passed("test_page_that_hangs", "test_after_a_hang")


def test_a_change_to_the_selectors_applies(outcome):
    outcome.assert_passed("test_with_another_test_id")


def test_a_test_that_measures_loading_has_an_empty_cache(outcome):
    outcome.assert_passed("test_weight[0]", "test_weight[1]")


@pytest.fixture
def three(user_project):
    return user_project.write({"pyproject.toml": SUITE, **SITE, "checks/test_three.py": THREE})


def summary_of(outcome):
    assert outcome.code == 0, outcome.output
    return re.findall(r"trivet: (.* reused a context.*)", outcome.output)


def test_the_summary_counts_fresh_contexts_and_each_test_has_its_own_picture(three):
    outcome = three.pytest("-n1", "--screenshot=on")

    assert summary_of(outcome) == [
        "1 of 3 tests in fixed suites reused a context, and 2 had a fresh one "
        "(1 because an earlier test called grant_permissions)."
    ]
    assert len({file.read_bytes() for file in three.root.glob("test-results/*/*.png")}) == 3


def test_each_test_has_its_own_trace(three):
    outcome = three.pytest("--tracing=on")

    assert "3 because --tracing is on" in summary_of(outcome)[0]
    said = []
    for file in three.root.glob("test-results/*/trace.zip"):
        said += set(re.findall(rb"Says (\w+)", zipfile.ZipFile(file).read("trace.trace")))
    assert sorted(said) == [b"one", b"three", b"two"]


def test_one_setting_turns_it_off(three):
    assert (
        summary_of(three.write({"pyproject.toml": f"{SUITE}    reuse_tabs = false"}).pytest()) == []
    )
