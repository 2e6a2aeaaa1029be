"""Every page of the manual has a title of its own, and can be read on a phone and on a laptop."""

import re
from collections import defaultdict
from urllib.parse import urlsplit

import pytest

PHONE, LAPTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}
BROKEN_NAMES = """() => {
    const broken = [], range = new Range();
    for (const code of document.querySelectorAll("article :not(pre) > code")) {
        // Only a single name, or one in a heading, must also stay whole at its hyphens and dots.
        const isName = !code.textContent.includes(" ") && code.textContent.length <= 32;
        const pattern = isName || code.closest("h2, h3") ? /[\\w.-]+/g : /[a-z\\d]{1,32}/gi;
        for (const text of code.childNodes) {
            for (const word of text.data?.matchAll(pattern) ?? []) {
                range.setStart(text, word.index);
                range.setEnd(text, word.index + word[0].length);
                if (range.getClientRects().length > 1) broken.push(code.textContent);
            }
        }
    }
    return broken;
}"""
# What reaches beyond the window, or is one of `scrollers` and scrolls.
TOO_WIDE = """scrollers => [...document.querySelectorAll("article :not(pre *), pre > code")]
    .filter((one) => one.getBoundingClientRect().right > innerWidth + 1
        || (one.matches(scrollers) && one.scrollWidth > one.clientWidth + 1))
    .map((one) => `<${one.localName}> ${one.textContent.replace(/\\s+/g, " ").slice(0, 80)}`)"""


@pytest.fixture(scope="module")
def seen(browser, browser_context_args):
    """What each check finds, by page. One tab reads them all, since loading costs the most."""
    found = defaultdict(dict)
    # Without the theme's scripts a page loads in a fraction of the time, and has the same text.
    with browser.new_context(**browser_context_args, java_script_enabled=False) as context:
        tab = context.new_page()
        urls = re.findall("<loc>(.+?)</loc>", context.request.get("/sitemap.xml").text())
        assert len(urls) > 20
        for path in (urlsplit(url).path for url in urls):
            tab.goto(path)
            found["titles"].setdefault(tab.title(), []).append(path)
            tab.set_viewport_size(PHONE)
            found["broken names"][path] = tab.evaluate(BROKEN_NAMES)
            found["phone"][path] = tab.evaluate(TOO_WIDE, "table")
            tab.set_viewport_size(LAPTOP)
            found["broken names"][path] += tab.evaluate(BROKEN_NAMES)
            found["laptop"][path] = tab.evaluate(TOO_WIDE, "table, pre > code")
    return found


def assert_none(found, advice):
    lines = [f"{where}: {each}" for where, all_there in found.items() for each in all_there]
    assert not lines, "\n".join([advice, *lines])


def test_no_two_pages_share_a_title(seen):
    shared = {title: paths for title, paths in seen["titles"].items() if len(paths) > 1}
    assert_none(shared, "Give each page a first heading of its own, and no other name in `nav`.")


def test_no_name_is_broken_across_lines(seen):
    assert_none(seen["broken names"], "Move these into a code block, or see docs/manual.css.")


def test_only_code_blocks_scroll_sideways_on_a_phone(seen):
    assert_none(seen["phone"], "Move the longest name in each of these into a code block.")


def test_nothing_scrolls_sideways_on_a_laptop(seen):
    assert_none(seen["laptop"], "Give these fewer columns or shorter lines.")
