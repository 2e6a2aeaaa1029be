from io import BytesIO

import pytest
from PIL import Image
from support.checks import assert_one, failure_of

from trivet import ConfigError, assert_screenshot, eventually
from trivet.checks.screenshots import stable_capture

TICKER = """<p id="n" style="width: 99px">0</p><script>
  (function tick(node) {
    node.textContent++;
    if (node.isConnected) requestAnimationFrame(() => tick(node));
  })(n)
</script>"""


def test_a_page_that_never_rests_fails_unless_the_restless_part_is_masked(show):
    page = show(TICKER)
    assert_one(failure_of(stable_capture, page, timeout=0.1), "screenshot-unstable", "mask")
    masked = Image.open(BytesIO(stable_capture(page, mask=[page.locator("#n")])))
    assert masked.convert("RGB").getpixel((20, 20)) == (255, 0, 255)


def test_a_full_page_has_its_lazy_images(chromium):
    Image.new("RGB", (50, 50), "green").save(image := BytesIO(), "PNG")
    with chromium.new_context(viewport={"width": 100, "height": 100}) as context:
        page = context.new_page()
        html = '<body style="margin: 0"><div style="height: 9000px"></div>'
        html += '<img loading="lazy" src="a.png" width="50" height="50">'
        page.route("**/", lambda route: route.fulfill(body=html, content_type="text/html"))
        page.route("**/a.png", lambda route: route.fulfill(body=image.getvalue()))
        page.goto("http://127.0.0.1/")
        captured = Image.open(BytesIO(stable_capture(page, full_page=True))).convert("RGB")
    assert captured.getpixel((25, 9025)) == (0, 128, 0)


def test_it_breaches_no_strict_policy(show_strictly):
    page = show_strictly("<input autofocus>FRAME", "Hello")
    assert Image.open(BytesIO(stable_capture(page, mask=[page.locator("input")]))).width == 1280


def test_misuse_is_explained(show):
    page = show("<p>Hello</p>")
    with pytest.raises(ConfigError, match="list of locators"):
        stable_capture(page, mask=["p"])
    with pytest.raises(ConfigError, match="captured whole"):
        stable_capture(page.locator("p"), full_page=True)
    with pytest.raises(ConfigError, match="only in tests under a Trivet suite"):
        assert_screenshot(page)


def test_eventually_lets_a_pages_listeners_run(show):
    page, heard = show("Hello"), []
    page.once("console", lambda message: heard.append(message.text))
    page.evaluate("void setTimeout(() => console.log('late'), 50)")
    assert eventually(lambda: heard, page=page) == ["late"]
