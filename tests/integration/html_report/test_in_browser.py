"""The report as a reader meets it: from a file, with no network."""

import io
import re

import pytest
from PIL import Image
from playwright.sync_api import expect
from support.html_report import PLACES, report_saying

from trivet import assert_accessible, assert_keyboard, assert_layout
from trivet.report.html.failure_screenshots import screenshots_of
from trivet.report.html.render import render

HOSTILE = "\"'></title></pre></script><img src=x onerror=alert(1)><b id=injected>{{ 7*7 }}&amp;<!--"
RED, BLUE = (255, 0, 0), (0, 0, 255)


@pytest.fixture(scope="module")
def report_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("report") / "report.html"
    file.write_text(render(report_saying(HOSTILE + "W" * 200)), encoding="utf-8")
    return file


@pytest.fixture(scope="module")
def tab(chromium):
    with chromium.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"]) as c:
        yield c.new_page()


@pytest.fixture
def reader(tab, report_file):
    tab.set_viewport_size({"width": 1280, "height": 720})
    tab.goto(report_file.as_uri())
    return tab


def test_hostile_text_stays_text_in_every_place(reader):
    text = reader.locator("body").text_content()
    assert [place for place in PLACES if f"{place}:{HOSTILE}" not in text] == []
    assert HOSTILE in reader.title()
    assert HOSTILE in reader.locator(".gallery img").get_attribute("alt")
    expect(reader.locator("#injected, [onerror]")).to_have_count(0)


def test_it_loads_nothing_and_raises_nothing(chromium, report_file):
    with chromium.new_page(offline=True) as page:
        events = []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error.message))
        page.goto(report_file.as_uri())
        assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [320] * 5
    assert events == [report_file.as_uri()]


def test_markup_that_got_in_could_not_run(reader):
    ran = reader.evaluate("""() => {
        const script = Object.assign(document.createElement("script"), {text: "window.ran = true"});
        document.body.append(script);
        return "ran" in window;
    }""")
    assert not ran


def test_failures_come_first(reader):
    headings = [re.compile(f"^{name}") for name in ("Failures", "Warn", "Notices", "Diag", "Tests")]
    expect(reader.get_by_role("heading", level=2)).to_have_text(headings)


@pytest.mark.parametrize(
    ("scheme", "width", "is_dark"), [("light", 1280, False), ("dark", 320, True)]
)
def test_it_passes_trivets_own_checks(reader, scheme, width, is_dark):
    reader.emulate_media(color_scheme=scheme)
    reader.set_viewport_size({"width": width, "height": 720})
    for summary in reader.locator("summary").all():
        summary.click()
    corner = Image.open(io.BytesIO(reader.screenshot())).convert("L").getpixel((2, 700))
    assert (corner < 128) == is_dark
    assert_accessible(reader)
    assert_layout(reader)
    assert_keyboard(reader)


def test_the_slider_wipes_between_expected_and_actual(reader):
    layers = reader.locator(".layers")

    def colours():
        image = Image.open(io.BytesIO(layers.screenshot())).convert("RGB")
        return [image.getpixel((x, 100)) for x in (20, 120, 300)]

    assert colours() == [BLUE, BLUE, RED]
    layers.click(position={"x": 60, "y": 50})
    assert colours() == [BLUE, RED, RED]
    reader.get_by_role("slider").press("End")
    assert colours() == [BLUE, BLUE, BLUE]


def test_a_picture_enlarges_and_closes(reader):
    reader.locator(".gallery").get_by_role("button").click()
    expect(reader.get_by_role("dialog").get_by_alt_text("Screenshot: diagram:")).to_be_visible()
    reader.get_by_role("button", name="Close").click()
    expect(reader.get_by_role("dialog")).to_be_hidden()


def test_a_command_is_copied_as_a_shell_takes_it(reader):
    reader.get_by_role("button", name="Copy").first.click()
    expect(reader.get_by_role("button", name="Copied")).to_be_visible()
    copied = reader.evaluate("navigator.clipboard.readText()")
    assert copied == "playwright show-trace 'test-results/a test/trace.zip'"


def test_a_picture_knows_the_text_that_it_shows(tab):
    tab.goto("about:blank")
    assert screenshots_of([tab]) == []
    tab.set_content("""
        <p>in-<b>parts</b></p> <input id=field> <iframe srcdoc="in-frame"></iframe>
        <div><template shadowrootmode="open">in-shadow</template></div>
        <input type=password value=unseen> <input type=hidden value=unseen> <p hidden>unseen</p>
    """)
    tab.fill("#field", "in-field")
    (picture,) = screenshots_of([tab])
    assert set(re.findall(r"in-[a-z]+|unseen", picture.shows)) == {
        *("in-parts", "in-field", "in-frame", "in-shadow")
    }
