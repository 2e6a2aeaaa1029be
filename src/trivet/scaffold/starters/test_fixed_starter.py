"""Tests of the front end, with fixed data.

Each test here also fails on an uncaught error, a missing file or a request to another origin.
"""

import re

import pytest
from playwright.sync_api import Page, expect

from trivet import assert_accessible, assert_keyboard, assert_layout

# Replace this with words that only your front page shows.
WORDS = re.compile(r"\S")


def open_front_page(page: Page) -> None:
    response = page.goto("./")
    assert response is not None
    assert response.status == 200
    expect(page.locator("body")).to_contain_text(WORDS, use_inner_text=True)


def test_the_front_page_has_a_title_and_text(page: Page) -> None:
    open_front_page(page)
    expect(page).to_have_title(re.compile(r"\S"))


def test_the_front_page_is_accessible(page: Page) -> None:
    open_front_page(page)
    assert_accessible(page)
    assert_keyboard(page)


@pytest.mark.matrix(viewports=["phone", "desktop"], schemes=["light"])
def test_the_front_page_fits_the_screen(page: Page) -> None:
    open_front_page(page)
    assert_layout(page)
