"""Your own tests of the built site.

Trivet adds one test for each page in `diagrams.yml`, and one for the rest of the site.
After you change a diagram, `trivet docs --update` brings that file up to date.
"""

import re
from collections.abc import Callable

from playwright.sync_api import BrowserContext, expect

FIRST_PAGE = "./"
# Replace this with words that only that page shows.
WORDS = re.compile(r"\S")


def test_the_first_page_can_be_read_without_scripts(
    new_context: Callable[..., BrowserContext],
) -> None:
    page = new_context(java_script_enabled=False).new_page()
    response = page.goto(FIRST_PAGE)

    assert response is not None
    assert response.status == 200
    expect(page).to_have_title(re.compile(r"\S"))
    expect(page.locator("body")).to_contain_text(WORDS, use_inner_text=True)
