"""The report as a reader meets it: from a file, with no network."""

import io
import re
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect
from support.html_report import PLACES, large_report, png, report_saying

from trivet import assert_accessible, assert_keyboard, assert_layout
from trivet.report.html.failure_screenshots import screenshots_of
from trivet.report.html.page import picture_of, render, write_report
from trivet.report.model import Case, DiagramImage, Result

HOSTILE = "\"'></title></pre></script><img src=x onerror=alert(1)><b id=injected>{{ 7*7 }}&amp;<!--"
RED, BLUE = (255, 0, 0), (0, 0, 255)
PHONE, DESKTOP = {"width": 320, "height": 720}, {"width": 1280, "height": 720}


def written(tmp_path_factory, report):
    file = tmp_path_factory.mktemp("report") / "report.html"
    file.write_text("".join(render(report)), encoding="utf-8")
    return file.as_uri()


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return written(tmp_path_factory, report_saying(HOSTILE + "W" * 100))


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return written(tmp_path_factory, large_report(3000))


@pytest.fixture(scope="module")
def shared_tab(chromium):
    clipboard = ["clipboard-read", "clipboard-write"]
    with chromium.new_context(offline=True, has_touch=True, permissions=clipboard) as context:
        yield context.new_page()


@pytest.fixture
def tab(shared_tab):
    shared_tab.goto("about:blank")
    shared_tab.set_viewport_size(DESKTOP)
    yield shared_tab
    assert shared_tab.evaluate("window.errors ?? []") == []


@pytest.fixture
def reader(tab, small):
    """The small report, with the entry of its failed test open."""
    tab.goto(small)
    tab.evaluate("errors = []; addEventListener('error', (event) => errors.push(event.message))")
    tab.get_by_role("region", name="Failures").get_by_role("link", name="test:").click()
    return tab


def headings(page):
    return page.locator(".entry h3:visible")


def test_hostile_text_stays_text_in_every_place(reader):
    text = reader.locator("body").text_content().replace("'\"'\"'", "'")  # as a shell reads it
    assert [place for place in PLACES if f"{place}:{HOSTILE}" not in text] == []
    assert HOSTILE in reader.title()
    assert HOSTILE in reader.locator(".gallery img").get_attribute("alt")
    expect(reader.locator("#injected, [onerror]")).to_have_count(0)


def test_it_loads_nothing_and_raises_nothing(chromium, small):
    with chromium.new_page(offline=True) as page:
        events = []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error.message))
        page.goto(small)
        expect(page.get_by_role("img").first).to_have_js_property("naturalWidth", 320)
    assert events == [small]


def test_it_can_be_read_where_scripts_are_forbidden(chromium, small):
    with chromium.new_page(java_script_enabled=False) as page:
        page.goto(small)
        expect(page.get_by_role("region", name="Failures").get_by_text("hint:")).to_be_visible()
        expect(page.get_by_role("searchbox")).to_have_count(0)


def test_markup_that_got_in_could_not_run(reader):
    ran = reader.evaluate("""() => {
        const script = Object.assign(document.createElement("script"), {text: "window.ran = true"});
        document.body.append(script);
        return "ran" in window;
    }""")
    assert not ran


@pytest.mark.parametrize(
    ("scheme", "size"),
    [
        ("light", DESKTOP),
        ("dark", PHONE),
        pytest.param("dark", DESKTOP, marks=pytest.mark.slow),
        pytest.param("light", PHONE, marks=pytest.mark.slow),
    ],
    ids=lambda value: str(value["width"]) if isinstance(value, dict) else value,
)
@pytest.mark.slow
def test_it_passes_trivets_own_checks(reader, scheme, size):
    reader.emulate_media(color_scheme=scheme)
    reader.set_viewport_size(size)
    reader.evaluate("document.querySelectorAll('details').forEach((one) => (one.open = true))")
    corner = Image.open(io.BytesIO(reader.screenshot())).convert("L").getpixel((2, 700))
    assert (corner < 128) == (scheme == "dark")
    assert_accessible(reader)
    assert_layout(reader)
    assert_keyboard(reader)
    reader.get_by_role("button", name="Screenshot: actual").click()
    assert_accessible(reader)
    assert_layout(reader)


def test_failures_come_first_and_three_thousand_tests_fit_a_few_screens(tab, large):
    tab.set_viewport_size(PHONE)
    tab.goto(large)

    sections = ["Failures 2", "Failed tests 31", "Passed tests 2,969", "Finding codes 1"]
    expect(tab.locator("main h2")).to_have_text(sections)
    expect(tab.locator(".where").first).to_have_text("30 tests")
    assert tab.evaluate("document.body.scrollHeight") < 6 * PHONE["height"]
    expect(headings(tab)).to_have_count(2 + 25)
    tab.locator(".more:visible").click()
    expect(headings(tab)).to_have_count(2 + 31)


def test_search_and_filters_are_kept_in_the_url(tab, large):
    tab.goto(f"{large}?signature=kept")
    tab.keyboard.press("/")
    tab.keyboard.insert_text("TEST_290 cart")
    odd = [f"passed det/test_cart.py::test_290{digit}" for digit in "13579"]
    cause, failed = re.compile("^page-error The page"), "failed live/test_pay.py::test_2900"
    expect(headings(tab)).to_have_text([cause, failed, *odd])

    tab.locator("[name=suite]").select_option("det")
    tab.reload()

    assert tab.url == f"{large}?signature=kept&q=TEST_290+cart&suite=det"
    expect(headings(tab)).to_have_text(odd)
    expect(tab.locator(".filters output")).to_have_text("5 matches")
    tab.locator("[type=reset]").click()
    assert tab.url == f"{large}?signature=kept"
    expect(headings(tab)).to_have_count(2 + 25)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("outcome=known", ["page-error known:", "passed test_fine"]),
        ("outcome=warning", ["external-request Font"]),
        ("outcome=passed&code=page-error", ["passed test_fine"]),
        ('q="a shop"', ["code:", "failed test:"]),
        ('q="shop a"', []),
        ("file=from-another-run.py", []),
    ],
)
def test_each_filter(tab, small, query, expected):
    tab.goto(f"{small}?{query}")
    expect(headings(tab)).to_have_text([re.compile(f"^{start}") for start in expected])


def test_a_count_switches_its_filter_on_and_off(reader, small):
    known = reader.get_by_role("navigation").get_by_role("link", name="Known 1")
    known.click()
    assert reader.url == f"{small}?outcome=known"
    known.click()
    assert reader.url == small


def test_a_link_opens_its_entry_however_that_was_hidden(tab, large):
    tab.goto(f"{large}?q=test_2001")
    link = tab.locator(".permalink a:visible").get_attribute("href")

    tab.goto(f"{large}?file=live/test_pay.py{link}")

    expect(tab.locator(f"{link} h3")).to_have_text("passed det/test_cart.py::test_2001")
    expect(tab.locator(f"{link} .permalink")).to_be_in_viewport()
    assert tab.url == large + link


def test_a_test_leads_to_its_cause_and_that_to_its_code_and_back(tab, small):
    tab.goto(f"{small}?q=test_fine&outcome=passed")
    tab.get_by_role("link", name="known:").click()
    tab.get_by_role("link", name="About page-error").click()
    expect(tab.get_by_text("A page threw an uncaught error.")).to_be_in_viewport()
    tab.go_back()
    tab.go_back()
    expect(headings(tab)).to_have_text(["passed test_fine"])


def test_the_images_of_a_long_report_load_as_their_entry_opens(tab, tmp_path_factory):
    pngs = [png("teal", (width, 9)) for width in range(1, 61)]
    gallery = [DiagramImage(page="/", position=1, labels=(), png=one) for one in pngs]
    pictures = list(map(picture_of, gallery))  # the same images, each with a 10-pixel margin
    tests = [Case(name="test_last", verdict="failed", pictures=pictures[::-1])]
    report = Result(subject="shop", verdict="Failed", cases=tests, gallery=gallery)
    tab.goto(written(tmp_path_factory, report))
    expect(tab.locator("img[src]")).to_have_count(50)

    tab.get_by_role("heading", name="Diagrams").click()
    expect(tab.locator(".gallery img").first).to_have_js_property("naturalWidth", 21)
    headings(tab).click()
    expect(tab.locator("img[src]")).to_have_count(120)


def test_the_slider_wipes_between_expected_and_actual(reader):
    layers = reader.locator(".layers")

    def colours():
        image = Image.open(io.BytesIO(layers.screenshot())).convert("RGB")
        return [image.getpixel((x, 100)) for x in (20, 120, 300)]

    expect(reader.locator(".trio strong")).to_have_text(["Expected", "Actual", "Difference"])
    assert colours() == [BLUE, BLUE, RED]
    layers.click(position={"x": 60, "y": 50})
    assert colours() == [BLUE, RED, RED]
    reader.get_by_role("slider").press("End")
    assert colours() == [BLUE, BLUE, BLUE]


def test_the_viewer_zooms_and_steps_by_keyboard(reader):
    thumbnail, viewer = reader.locator(".trio button").first, reader.get_by_role("dialog")
    thumbnail.press("Enter")
    expect(viewer.get_by_role("heading")).to_contain_text("Expected")
    for key in "++n":
        reader.keyboard.press(key)
    expect(viewer.get_by_role("heading")).to_contain_text("Actual")
    assert viewer.get_by_role("img").bounding_box()["width"] == 320 * 1.5 * 1.5
    expect(viewer.get_by_role("img")).to_have_js_property("naturalWidth", 320)
    reader.keyboard.press("0")
    expect(viewer.get_by_role("status")).to_have_text("100%")
    reader.keyboard.press("Escape")
    reader.wait_for_function("() => !history.state.isViewing")
    expect(thumbnail).to_be_focused()
    thumbnail.click()
    viewer.get_by_role("button", name="Close").click()
    expect(viewer).to_be_hidden()


def test_the_viewer_is_pinched_and_dragged_on_a_phone(reader):
    reader.set_viewport_size(PHONE)
    reader.locator(".gallery button").tap()
    reader.get_by_role("button", name="Zoom in").tap()
    expect(reader.locator(".viewer output")).to_have_text("150%")
    image, session = reader.locator(".stage img"), reader.context.new_cdp_session(reader)
    y = image.bounding_box()["y"] + 100

    def swipe(*steps):
        for index, places in enumerate([*steps, []]):
            kind = "touchStart" if not index else "touchMove" if places else "touchEnd"
            points = [{"id": finger, "x": x, "y": y} for finger, x in enumerate(places)]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    swipe([140, 180], [120, 200])
    expect(reader.locator(".viewer output")).to_have_text("300%")
    before = reader.locator(".stage").evaluate("stage => stage.scrollLeft")
    swipe([200], [120])
    expect(reader.locator(".stage")).to_have_js_property("scrollLeft", before + 80)


@pytest.mark.slow
def test_a_stored_video_plays_from_disk(tab, tmp_path):
    recorded = tab.evaluate("""async () => {
        const canvas = document.createElement("canvas");
        const recorder = new MediaRecorder(canvas.captureStream(), { mimeType: "video/webm" });
        const data = new Promise((resolve) => (recorder.ondataavailable = resolve));
        recorder.start();
        for (let frame = 0; frame < 30; frame++) {
            canvas.getContext("2d").fillRect(frame, 0, 1, 9);
            await new Promise(requestAnimationFrame);
        }
        recorder.stop();
        return [...new Uint8Array(await (await data).data.arrayBuffer())];
    }""")
    (tmp_path / "video.webm").write_bytes(bytes(recorded))
    test = Case(name="test_a", verdict="failed", suite="det", videos=["video.webm"])
    report = Result(subject="shop", verdict="Failed", cases=[test])
    write_report(report, Path("my #1.html"), start=tmp_path)
    (tmp_path / "video.webm").unlink()

    tab.goto((tmp_path / "my #1.html").as_uri())
    headings(tab).click()
    tab.locator("video").evaluate("video => video.play()")

    expect(tab.locator("video")).to_have_js_property("videoWidth", 300)


def test_a_command_is_copied_exactly(reader):
    reader.locator(".command", has_text="command:").first.get_by_role("button").click()
    expect(reader.get_by_role("button", name="Copied")).to_be_visible()
    assert reader.evaluate("navigator.clipboard.readText()") == f"command:{HOSTILE}{'W' * 100}"


def test_a_picture_knows_the_text_that_it_shows(tab):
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
