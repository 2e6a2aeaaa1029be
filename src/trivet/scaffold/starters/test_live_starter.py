"""Tests of the running application.

Each test also fails on an uncaught error, a 404 or 5xx response, or a request to another origin.
"""

import re

from playwright.sync_api import Page, expect

# Replace this with words that only your front page shows.
WORDS = re.compile(r"\S")


def test_a_visitor_reaches_the_front_page(page: Page, base_url: str) -> None:
    response = page.goto(base_url)

    assert response is not None
    assert response.status == 200
    expect(page.locator("body")).to_contain_text(WORDS, use_inner_text=True)
