"""The report of one run, in which each failure could be mistaken for another."""

import pytest
from playwright.sync_api import expect
from support.project import Project

pytestmark = pytest.mark.slow

FILES = {
    "pyproject.toml": """
        [tool.trivet.suites.shop]
        kind = "fixed"
        tests = "shop"
        start = "python server.py {port}"
        allow_skips = true
    """,
    "server.py": """
        import sys
        from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

        class Handler(SimpleHTTPRequestHandler):
            def do_GET(self):
                if not self.path.startswith("/api/"):
                    return super().do_GET()
                print("KeyError: 'price'", flush=True)
                self.send_error(500)

        ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
    """,
    "index.html": '<title>Shop</title><link rel=icon href="data:,"><h1>Tea shop</h1>',
    "map.html": '<link rel=icon href="data:,"><a href="#top">Top</a> <a href=old.html>Old</a>',
    "a.html": '<link rel=icon href="data:,"><h1>Offers</h1><img src=offer.png alt=Offer>',
    "shop/test_shop.py": """\
        import pytest
        from playwright.sync_api import expect
        from trivet import assert_accessible

        @pytest.mark.parametrize("heading", ["Tea shop", "Server on fire"])
        def test_heading(page, heading):
            page.set_content(f"<h1>{heading}</h1>")
            expect(page.locator("h1")).to_have_text("Basket", timeout=1500)
        def test_neighbour(): pass

        def test_image_then_home(page):
            page.goto("/a.html")
            page.goto("/")

        def test_link_then_back(page):
            page.goto("/map.html")
            with page.expect_navigation():
                page.click("text=Old")
            page.goto("/map.html")

        def test_lines(page):
            page.set_content("<h1>Closed</h1>\\n  <p>for the winter</p>")
            expect(page.locator("body")).to_contain_text("Open\\nall year", timeout=500)

        def test_page_then_home(page):
            page.goto("/")
            page.goto("/gone.html")
            page.goto("/")

        @pytest.mark.parametrize("api", ["basket", "prices"])
        def test_total(page, api):
            page.goto("/")
            page.evaluate("url => fetch(url).then(() => {})", f"/api/{api}")
            assert "Total" in page.inner_text("h1")

        def test_labels(page):
            page.goto("/")
            page.set_content("<html lang=en><title>Pay</title><h1>Pay</h1><input id=card>")
            assert_accessible(page)

        attempts = []
        @pytest.mark.flaky(reruns=1)
        def test_flaky(page):
            attempts.append(page.goto("/"))
            assert len(attempts) == 2

        def test_console(page):
            page.goto("/")
            page.evaluate("console.error('Each child needs a key')")

        @pytest.mark.xfail(reason="Coupons are not built")
        def test_coupon(): assert False

        def test_refund(): pytest.xfail("The bank is closed")

        @pytest.mark.xfail(reason="Gifts are not wrapped")
        def test_gift(): pass
    """,
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("exact")).write(FILES)
    outcome = project.pytest("--trivet-html=r.html")
    assert outcome.code == 1, outcome.output
    return (project.root / "r.html").as_uri()


@pytest.fixture
def reader(chromium, report):
    with chromium.new_page(offline=True) as page:
        page.goto(report)
        yield page


def entries(reader, section, title=""):
    articles = reader.locator(f'section[aria-label="{section}"] article')
    return articles.filter(has=reader.locator("h3", has_text=title))


def test_a_search_for_a_test_does_not_find_its_failing_neighbour(reader):
    reader.get_by_role("searchbox").fill("test_neighbour")
    expect(reader.locator("h3:visible")).to_have_text(["passed shop/test_shop.py::test_neighbour"])
    expect(reader.get_by_role("link", name="Link to this test")).to_be_in_viewport()


@pytest.mark.parametrize(("file", "page"), [("offer.png", "/a.html"), ("gone.html", "/gone.html")])
def test_a_fault_names_its_page_and_is_not_shown_with_a_later_one(reader, file, page):
    cause = entries(reader, "Failures", file)
    expect(cause.locator("summary").first).to_contain_text(page)
    expect(cause.locator("img")).to_have_count(0)
    expect(cause).to_contain_text(f"the test did not end on {page}")


def test_the_link_that_led_to_a_missing_page_is_outlined(reader):
    expect(entries(reader, "Failures", "old.html").locator("figcaption")).to_contain_text("a on ")


def test_a_test_says_where_its_fault_was_and_when_its_picture_was_taken(reader):
    test = entries(reader, "Failed tests", "test_image_then_home")
    expect(test.locator(".causes")).to_contain_text("on /a.html")
    expect(test.locator("figcaption")).to_contain_text("When the test ended")


def test_each_value_that_an_expectation_got_is_in_a_heading(reader):
    headings = entries(reader, "Failures", "Basket'").locator("h3")
    expect(headings).to_contain_text(["Server on fire", "Tea shop"])
    of_several_lines = "'Open…, but got 'Closed for the winter'"
    expect(entries(reader, "Failures", of_several_lines)).to_have_count(1)


def test_a_server_s_error_comes_before_the_assertion_that_it_failed(reader):
    first = entries(reader, "Failures").first
    headings = entries(reader, "Failures").locator("h3")
    expect(headings).to_contain_text(["/api/basket", "/api/prices", "assert 'Total'"])
    expect(first.locator("h3")).to_contain_text("500")
    expect(first.get_by_text("KeyError: 'price'")).to_be_visible()
    expect(first.get_by_role("img")).to_be_visible()
    symptom = entries(reader, "Failures", "assert 'Total'")
    expect(symptom.locator(".causes")).to_contain_text("500")
    test = entries(reader, "Failed tests", "test_total").first
    expect(test.locator(".causes a")).to_contain_text(["500", "assert 'Total'"])


def test_a_check_s_violation_is_outlined(reader):
    expect(entries(reader, "Failures", "label: #card").locator("figcaption")).to_contain_text(
        "input#card on"
    )


def test_a_flaky_test_is_shown_as_its_first_attempt_failed(reader):
    cause = entries(reader, "Failures", "flaky-test")
    expect(cause.locator("h3")).to_have_text("flaky-test It passed only after a retry.")
    expect(cause.locator("mark")).to_have_text("assert len(attempts) == 2")
    expect(cause.locator("figcaption")).to_contain_text("When the first attempt failed")


def test_a_passed_test_shows_that_it_has_a_warning(reader):
    test = entries(reader, "Passed tests", "test_console")
    expect(test.locator(".where")).to_contain_text("1 warning")
    expect(reader.locator("#code-console-error p code").last).to_have_text("console.warn")


@pytest.mark.parametrize(
    ("section", "name", "reason"),
    [
        ("Skipped tests", "test_coupon", "Coupons are not built"),
        ("Skipped tests", "test_refund", "The bank is closed"),
        ("Passed tests", "test_gift", "It passed, but was expected to fail: Gifts are not wrapped"),
    ],
)
def test_an_expected_failure_has_its_reason_in_the_list(reader, section, name, reason):
    expect(entries(reader, section, name).locator(".where")).to_contain_text(reason)
