"""The manual's search finds each public name, typed as it would be in a shell or an editor."""

import re
from collections import defaultdict
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

# Made from Trivet's parsers, models and registry. tests/architecture/ keeps it complete.
SURFACE = Path(__file__).parents[1] / "tests/architecture/surface.txt"
# A line of that record, the page that defines its name, and how people type that name.
KINDS = [
    (r"flag pytest (\S+).*", "pytest", ["{}", "pytest {}=x"]),
    (r"flag (trivet .+ --\S+)", "commands", ["{}"]),
    (r"flag trivet .+ (--\S+)", "commands", ["{}"]),
    (r"command (.+)", "commands", ["{}"]),
    (r"key \w+: (\S+).*", "keys", ["{}"]),
    (r"fixture (\w+)", "pytest", ["{}"]),
    (r"marker (\w+):.*", "pytest", ["{}", "@pytest.mark.{}"]),
    (r"export (\w+)", "api", ["{}", "trivet.{}()"]),
    (r"code (.+)", "finding-codes", ["{}"]),
]
# Material searches on `keyup`, and writes the number of results just before it lists them.
FIRST_RESULTS = """async (box, queries) => {
    const found = {};
    for (const query of queries) {
        await new Promise((resolve) => {
            const count = document.querySelector(".md-search-result__meta");
            new MutationObserver((_, self) => resolve(self.disconnect()))
                .observe(count, { childList: true });
            box.value = query;
            box.dispatchEvent(new KeyboardEvent("keyup"));
        });
        const links = [...document.querySelectorAll(".md-search-result__item:first-child > a")];
        const headings = links.map((link) => link.querySelector("h1, h2").textContent);
        found[query] = [links[0]?.href ?? "nothing", headings.join(" | ")];
    }
    return found;
}"""


@pytest.fixture
def box(page):
    page.goto("/")
    box = page.get_by_role("textbox", name="Search")
    box.click()
    expect(page.get_by_text("Type to start searching")).to_be_visible(timeout=30_000)
    box.press_sequentially("suite")
    expect(page.locator(".md-search-result__item").first).to_be_visible()
    return box


def test_each_public_name_finds_its_own_entry_first(box):
    record = SURFACE.read_text(encoding="utf-8")
    names, pages = {}, defaultdict(set)  # a name such as `keys` may be defined on two pages
    for pattern, page, spellings in KINDS:
        found = re.findall(f"(?m)^{pattern}$", record)
        assert found, f"No line of {SURFACE.name} matches {pattern}."
        for name in found:
            pages[name.lower()].add(f"/reference/{page}/")
            names |= {spelling.format(name): name.lower() for spelling in spellings}
    pages["--base-url"].add("/reference/pytest/")

    results = box.evaluate(FIRST_RESULTS, list(names))

    missed = [
        f"{query}: {url} ({headings})"
        for query, (url, headings) in results.items()
        if urlsplit(url).path not in pages[names[query]] or names[query] not in headings.lower()
    ]
    advice = "Give each name a heading in docs/hooks/reference.py, or see docs/hooks/search.py."
    assert not missed, "\n".join([f"{len(missed)} of {len(names)} are missed. {advice}", *missed])


def test_a_name_is_found_with_whatever_surrounds_it_in_a_file(box):
    wanted = {
        "tool.trivet": "[tool.trivet]",
        "[tool.trivet.suites.shop]": "[tool.trivet]",
        "[tool.trivet.stories.tags]": "tags",
        'replay.paths = ["/api/*"]': "replay.paths",
        "surfaces.staging.capabilities": "surfaces.NAME.capabilities",
        "pytest --base-url http://127.0.0.1:8000": "--base-url",
        'pytest.mark.expect_status(404, "/gone")': "pytest.mark.expect_status",
        "assert_screenshot()": "assert_screenshot",
        "trivet-html": "--trivet-html",
        " Dead-Link: ": "dead-link",
    }

    results = box.evaluate(FIRST_RESULTS, list(wanted))

    assert {query: got for query, (_, got) in results.items() if wanted[query] not in got} == {}


def test_ordinary_words_find_a_guide_before_the_names_that_begin_with_them(box):
    results = box.evaluate(FIRST_RESULTS, ["screenshot", "Docker Compose", "debug"])

    elsewhere = {query: url for query, (url, _) in results.items() if "/how-to/" not in url}
    assert not elsewhere, "Put each word into the title of its how-to guide."


def test_a_link_can_search_for_a_flag(page):
    page.goto("/?q=--base-url")

    expect(page.locator(".md-search-result__item").first).to_contain_text("--base-url URL")
    expect(page.locator(".md-search-result .md-tag:visible")).to_have_count(0)


@pytest.mark.parametrize("start", ["/reference/keys/#clock", "/reference/pytest/#lease"])
def test_a_result_leads_to_its_entry_on_a_phone(page, start):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(start)
    page.locator(".md-header__button[for=__search]").click()
    box = page.get_by_role("textbox", name="Search")
    box.fill("--trivet-html")
    box.press("End")
    expect(page.locator("[data-md-scrolllock]")).to_have_count(1)

    first = page.locator(".md-search-result__item").first
    first.locator("a", has_text="--trivet-html FILE").click()

    expect(page.locator("h3:target")).to_contain_text("--trivet-html FILE")
    expect(page.locator("#__search")).not_to_be_checked()
    expect(page.locator("[data-md-scrolllock]")).to_have_count(0)
    expect(page.locator("h3:target")).to_be_in_viewport()
