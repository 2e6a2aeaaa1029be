import os

import pytest
from playwright.sync_api import Page

REQUESTS, HAR = os.environ["REQUESTS"], os.environ["HAR"]


@pytest.mark.parametrize("number", range(int(os.environ["TESTS"])))
def test_teas(page: Page, number: int) -> None:
    if HAR:
        page.route_from_har(
            HAR, url="**/api/*", update="UPDATE" in os.environ, update_content="embed"
        )
    # Not `expect`, whose pauses between polls would count more than the requests do.
    with page.expect_console_message(lambda message: message.text == f"{REQUESTS} teas"):
        page.goto(f"/?requests={REQUESTS}")
