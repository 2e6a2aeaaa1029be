"""`pytest --trivet-html`, with two workers."""

import shlex

import pytest
from playwright.sync_api import expect
from support.project import Project

pytestmark = pytest.mark.slow


TOKEN, COOKIE = "tok-51f0c2d9e7", "session-8c1be77a04"
FILES = {
    "pyproject.toml": """
        [tool.trivet.suites.det]
        kind = "fixed"
        tests = "det"
        serve = "site"
        block = ["https://fonts.example.com"]
        secrets = ["SHOP_TOKEN"]
    """,
    "site/index.html": """
        <!doctype html><title>Shop</title><link rel="icon" href="data:,">
        <h1>&lt;b id=injected&gt;Shop</h1><input aria-label="Key">
    """,
    "det/test_shop.py": """\
        import os
        import pytest
        from trivet import assert_screenshot

        def test_sound():
            assert os.environ["SHOP_TOKEN"]

        @pytest.mark.parametrize("wanted", ["a $b"])
        def test_heading(page, wanted):
            page.goto("/")
            page.evaluate("fetch('https://fonts.example.com/a.css').catch(() => {})")
            assert page.inner_text("h1") == wanted

        def test_secret(page, base_url):
            page.context.add_cookies([{"name": "id", "value": os.environ["ID"], "url": base_url}])
            page.goto("/")
            page.get_by_label("Key").fill(os.environ["SHOP_TOKEN"])
            print(page.evaluate("document.cookie"))
            assert page.get_by_label("Key").input_value() == ""

        def test_looks(page):
            page.goto("/")
            page.evaluate("colour => document.body.style.background = colour", os.environ["PAINT"])
            assert_screenshot(page, timeout=0.5)
    """,
    "det/pay.feature": """\
        @story:pay
        Feature: Paying
          Shoppers pay.

          @rule:pay.total
          Rule: Totals add up
            They do.

            Scenario Outline: Buying <count> teas
              Given a page with <count> faults
              Then I pay <total>
              And I pay 0

              Examples:
                | case_id | count | total |
                | pay.all | 13    | 5     |
    """,
    "det/steps.py": """\
        from trivet import given, then

        @given("a page with {int} faults")
        def open_page(page, count: int):
            page.goto("/")
            for letter in "abcdefghijklm"[:count]:
                page.evaluate("url => fetch(url).then(() => {})", f"/gone-{letter}")
            page.evaluate("reportError(new Error('No till'))")

        @then("I pay {int}")
        def pay(total: int):
            assert total == 4
    """,
    "det/test_absent.py": "import pytest\npytest.skip('not today', allow_module_level=True)",
    "other/conftest.py": """\
        import pytest

        @pytest.fixture
        def database():
            raise RuntimeError("no database")
    """,
    "other/test_other.py": "def test_query(database): pass",
    "other/by_hand.py": "def test_ctrl_c(): raise KeyboardInterrupt",
    "other/test_unreadable.py": "import nowhere",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("html")).write(FILES)
    project.env |= {"SHOP_TOKEN": TOKEN, "ID": COOKIE, "PAINT": "blue"}
    looks = project.pytest("det/test_shop.py::test_looks", "--update-screenshots")
    looks.assert_passed("test_looks")
    project.env["PAINT"] = "red"
    outcome = project.pytest("-n2", "--tracing=retain-on-failure", "--trivet-html=out/r.html")
    assert outcome.code == 1, outcome.output
    assert f"HTML report: {project.root / 'out/r.html'}" in outcome.output
    return project


@pytest.fixture(scope="module")
def reader(chromium, project):
    with chromium.new_page(offline=True) as page:
        page.goto((project.root / "out/r.html").as_uri())
        yield page


def card(reader, title):
    """Open the entry that has this in its heading."""
    entry = reader.get_by_role("article").filter(has=reader.get_by_role("heading", name=title)).last
    reader.goto(f"{reader.url.partition('#')[0]}#{entry.get_attribute('id')}")
    return entry


def test_every_test_is_listed_and_counted(reader):
    expect(reader.get_by_role("heading", level=1)).to_have_text("Failed mi proyecto (año 1)")
    expect(reader.locator(".counts a")).to_contain_text(["Failed 4", "Errors 2", "Passed 1"])
    expect(reader.get_by_role("region", name="Passed tests")).to_contain_text("test_sound")


def test_a_failure_has_its_picture_line_requests_trace_and_command(reader, project):
    failure = card(reader, "test_heading")
    expect(failure.locator(".causes")).to_contain_text("<b id=injected>Shop")
    expect(reader.locator("#injected")).to_have_count(0)
    expect(failure.get_by_role("img")).to_have_js_property("naturalWidth", 1280)
    expect(failure.locator(".excerpt p")).to_have_text("det/test_shop.py:12")
    expect(failure.locator("mark")).to_have_text('assert page.inner_text("h1") == wanted')
    expect(failure.locator("li code")).to_have_text(["https://fonts.example.com/a.css"])
    trace, repeat = map(shlex.split, failure.locator(".command code").all_text_contents())
    assert (project.root / trace[-1]).is_file()
    assert repeat[:2] == ["pytest", "det/test_shop.py::test_heading[chromium-a $b]"]


def test_a_failure_s_message_is_the_error_without_its_traceback(reader):
    expect(card(reader, "test_query").locator(".causes")).to_have_text("RuntimeError: no database")


def test_a_story_has_its_name_example_and_failed_step(reader):
    story = card(reader, "pay.all")
    expect(story.locator("summary").first).to_contain_text("Buying 13 teas")
    expect(story.locator(".example div")).to_have_text(["case_idpay.all", "count13", "total5"])
    expect(story.locator(".story li")).to_have_text(
        ["passed Given a page with 13 faults", "failed Then I pay 5", "not run And I pay 0"]
    )


def test_an_exception_a_page_error_and_thirteen_findings_are_all_reachable(reader):
    links = card(reader, "pay.all").locator(".causes a")
    missing = [f"/gone-{letter}" for letter in "abcdefghijklm"]
    expect(links).to_contain_text([*missing, "No till", "assert 5 == 4"])
    links.nth(-2).click()
    expect(reader.locator(":target .hint")).to_contain_text("expect_page_error('Error: No till')")
    expect(reader.locator(":target .hint")).to_be_in_viewport()


def test_a_changed_screenshot_has_a_slider(reader):
    expect(card(reader, "test_looks").get_by_role("slider")).to_be_visible()
    expect(card(reader, "test_looks").locator(".slider img")).to_have_count(2)


def test_secrets_reach_neither_the_text_nor_a_picture(reader, project):
    html = (project.root / "out/r.html").read_text(encoding="utf-8")
    assert TOKEN not in html
    assert COOKIE not in html
    expect(card(reader, "test_secret")).to_contain_text("id=***")
    expect(card(reader, "test_secret")).to_contain_text("because it shows a secret")
    expect(card(reader, "test_secret").get_by_role("img")).to_have_count(0)


def test_errors_outside_the_suites_and_of_the_whole_run_are_failures(reader):
    expect(card(reader, "test_query").locator(".excerpt p")).to_have_text("other/conftest.py:5")
    expect(card(reader, "test_unreadable")).to_contain_text("No module named 'nowhere'")
    expect(reader.get_by_role("region", name="Failures")).to_contain_text("skipped (not today)")


def test_a_run_from_a_sub_folder_that_is_interrupted_is_reported_so_far(project):
    options = "-c", "../pyproject.toml", "--trivet-html=r.html"
    outcome = project.pytest("test_other.py", "by_hand.py", *options, cwd="other")
    html = (project.root / "other/r.html").read_text(encoding="utf-8")
    assert outcome.code == 2
    repeat = "pytest test_other.py::test_query -c ../pyproject.toml --output=test-results/repeat"
    assert f"<code>{repeat}</code>" in html
    assert "exit status 2 (interrupted)" in html
    assert ">unfinished<" in html


def test_a_report_that_cannot_be_written_fails_a_green_run(project):
    outcome = project.pytest("det/test_shop.py::test_sound", "--trivet-html=pyproject.toml/r.html")
    assert outcome.code == 4
    assert f"Cannot write {project.root}/pyproject.toml/r.html" in outcome.output
    assert "Traceback" not in outcome.output


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """A project whose tests run only if `-m` selects them, and the outcome of that run."""
    settings = '[tool.pytest.ini_options]\nmarkers = ["e2e"]\naddopts = ["-m", "not e2e"]\n'
    tests = """
        from pathlib import Path
        import pytest

        pytestmark = pytest.mark.e2e

        def test_a(): assert 0

        def test_key(record_property):
            Path("video.webm").write_text("What the page showed")
            record_property("playwright_video", "video.webm")
    """
    files = {
        "pyproject.toml": settings + FILES["pyproject.toml"],
        "site/index.html": FILES["site/index.html"],
        "det/test_a.py": tests,
    }
    project = Project(tmp_path_factory.mktemp("marked")).write(files)
    project.env["SHOP_TOKEN"] = TOKEN
    return project, project.pytest("-m", "e2e", "--trivet-html=r.html")


def test_a_video_that_could_not_be_checked_for_secrets_is_not_copied(marked):
    project, outcome = marked

    outcome.assert_passed("test_key")
    assert [file.name for file in project.root.rglob("*.webm")] == ["video.webm"]


def test_the_command_to_repeat_a_test_keeps_its_selection_by_marker(marked):
    html = (marked[0].root / "r.html").read_text(encoding="utf-8")

    assert "<code>pytest det/test_a.py::test_a -m e2e --output=" in html
