"""Each check, and its peer, on a page of orders. A timed test appends its seconds to a file."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe  # type: ignore[import-untyped]
from playwright.sync_api import Page, expect

import trivet

WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
three_times = pytest.mark.parametrize("attempt", range(3))


@contextmanager
def timed_on(page: Page) -> Iterator[None]:
    page.goto("/")
    started = time.perf_counter()
    yield
    with Path("seconds.txt").open("a") as file:
        print(time.perf_counter() - started, file=file)


@three_times
def test_accessible(page: Page, attempt: int) -> None:
    with timed_on(page):
        trivet.assert_accessible(page)


@three_times
def test_axe(page: Page, attempt: int) -> None:
    with timed_on(page):
        results = Axe().run(page, options={"runOnly": WCAG_22_AA, "resultTypes": ["violations"]})
    assert results.violations_count == 0


def test_keyboard(page: Page) -> None:
    with timed_on(page):
        trivet.assert_keyboard(page)


def test_tab_presses(page: Page) -> None:
    with timed_on(page):
        for _ in range(int(os.environ["CONTROLS"])):
            page.keyboard.press("Tab")
    expect(page.locator("button").last).to_be_focused()


@three_times
def test_screenshot(page: Page, attempt: int) -> None:
    with timed_on(page):
        trivet.assert_screenshot(page, "orders", full_page=True)


@pytest.mark.parametrize("attempt", range(4))
def test_traced(page: Page, attempt: int) -> None:
    page.goto("/")
    page.evaluate("value => document.cookie = `session=${value}`", os.environ["SHOP_TOKEN"])
    page.reload()
    for row in range(1, 6):
        page.locator(f"#note-{row}").fill(os.environ["SHOP_PASSWORD"])
        page.locator(f"#paid-{row}").check()
    assert attempt % 2, "Every other test fails, so that its trace is kept."
