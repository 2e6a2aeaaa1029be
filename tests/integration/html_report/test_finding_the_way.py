"""Searching the report, following its links, and going back."""

import re

import pytest
from playwright.sync_api import expect
from support.html_report import large_report

from trivet.report.html.page import render
from trivet.report.model import Case, Result

PHONE = {"width": 360, "height": 720}
LONG_NAME = "acceptance/checkout/test_returning_customers.py::TestTheBasketOfAnIslander::"
LONG_NAME += "test_the_total_includes_the_delivery_charge[chromium]"
LINES = """element => {
    const lines = {}, range = new Range();
    const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        [...texts.currentNode.data].forEach((letter, at) => {
            range.setStart(texts.currentNode, at);
            range.setEnd(texts.currentNode, at + 1);
            const { top } = range.getBoundingClientRect();
            lines[top] = (lines[top] ?? "") + letter;
        });
    }
    return Object.values(lines);
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    report = large_report(3000)
    report.cases[0].details = [("Full report (call)", "in helper\n    test_refund(page)")]
    report.cases[100].name = "live/test_pay.py::test_pay_twice"
    report.cases += [
        Case(name=LONG_NAME, verdict="passed", command=f"pytest {LONG_NAME}" + " --headed" * 9),
        Case(name="det/test_a.py::test_refund", verdict="passed"),
        Case(name="det/test_a.py::test_pay[chromium]", verdict="passed"),
    ]
    folder = tmp_path_factory.mktemp("reports")
    for name, result in {"large": report, "empty": Result(kind="scan", verdict="Passed")}.items():
        (folder / f"{name}.html").write_text("".join(render(result)), encoding="utf-8")
    return folder.as_uri()


@pytest.fixture
def tab(chromium, folder):
    with chromium.new_page(offline=True, viewport=PHONE, has_touch=True) as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error.message))
        page.goto(f"{folder}/empty.html")
        page.goto(f"{folder}/large.html")
        yield page
    assert errors == []


@pytest.mark.parametrize(
    ("search", "name"),
    [
        ("refund", "test_refund"),
        ("test_pay", "test_pay[chromium]"),
        ("det/test_a.py::test_pay", "test_pay[chromium]"),
    ],
)
def test_the_test_that_a_search_names_is_first_and_open(tab, search, name):
    tab.get_by_role("searchbox").fill(search)
    first = tab.locator("article:visible").first
    expect(first.locator("h3")).to_have_text(f"passed det/test_a.py::{name}")
    expect(first.locator(".permalink")).to_be_visible()

    tab.locator("[type=reset]").click()
    expect(tab.locator("main h2")).to_contain_text(["Failures", "Failed tests", "Passed tests"])


def test_a_phone_shows_all_of_a_long_name_and_breaks_it_between_words(tab):
    tab.get_by_role("searchbox").fill("islander")
    command = tab.locator(".command code:visible").evaluate(LINES)
    assert [line for line in command if line.endswith("-")] == []
    heading = tab.locator("h3:visible")
    heading.click()  # which closes it

    lines = heading.locator(".title").evaluate(LINES)

    words = re.compile(r"[A-Z]?[a-z]+").findall
    assert len(lines) > 3
    assert sorted(words(" ".join(lines))) == sorted(words(LONG_NAME))
    assert heading.evaluate("heading => heading.scrollHeight <= heading.clientHeight")


def test_back_returns_to_the_test_in_a_list_that_was_extended(tab):
    tab.locator(".more:visible").click()
    test = tab.locator("article[id^=test]", has_text="test_2900")
    test.locator("h3").click()
    test.locator(".causes a").click()
    expect(tab.locator(":target h3")).to_be_in_viewport()

    for _ in range(2):
        tab.go_back()
        expect(test.locator(".causes a")).to_be_in_viewport()
        expect(tab.locator("article:visible")).to_have_count(2 + 31)
        tab.go_forward()
        expect(tab.locator(":target h3")).to_be_in_viewport()


def test_back_returns_to_a_passed_test_from_another_page(tab, folder):
    tab.locator("#passed-tests").click()
    tab.locator(".more:visible").last.click()
    test = tab.locator("article[id^=test]", has_text="test_0077")
    test.locator("h3").click()
    expect(test.locator(".permalink")).to_be_visible()

    tab.goto(f"{folder}/empty.html")
    tab.go_back()

    expect(test.locator(".permalink")).to_be_visible()


def test_back_closes_a_picture_and_then_the_report(tab, folder):
    viewer = tab.locator("dialog")
    tab.locator(".zoom").first.tap()
    tab.go_back()
    assert tab.url == f"{folder}/large.html"
    expect(viewer).to_be_hidden()
    tab.go_forward()
    expect(viewer).to_be_visible()

    viewer.get_by_role("button", name="Close").tap()
    tab.wait_for_function("() => !history.state?.isViewing")
    tab.go_back()
    assert tab.url == f"{folder}/empty.html"


@pytest.mark.parametrize(("report", "kind"), [("large", "test"), ("empty", "finding")])
def test_a_link_to_what_the_report_lacks_says_so(tab, folder, report, kind):
    tab.goto("about:blank")
    tab.goto(f"{folder}/{report}.html#{kind}-0123456789ab")

    expect(tab.locator(".absent")).to_contain_text(f"The {kind} that this link names is not in")
    expect(tab.locator(".absent")).to_be_in_viewport()
    expect(tab.locator("article > [open]")).to_have_count(0)
    tab.goto(f"{folder}/{report}.html#failures")
    expect(tab.locator(".absent")).to_be_hidden()
