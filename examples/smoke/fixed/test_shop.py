import pytest
from playwright.sync_api import Error

import trivet


def test_the_folders_own_fixture_overrides_trivets(base_url):
    assert base_url.startswith("http://127.0.0.1:")
    assert base_url.endswith("/index.html")


@pytest.mark.matrix(viewports=["phone"])
def test_the_page_is_accessible_and_its_clock_is_fixed(page):
    page.goto("/")

    trivet.assert_accessible(page)
    assert page.evaluate("new Date().toISOString()").startswith("2026-04-01")


@pytest.mark.block_origins("http://ads.localhost:*")
def test_the_guard_stops_a_request_that_would_otherwise_succeed(page, base_url):
    with pytest.raises(Error, match="net::ERR_"):
        page.goto(base_url.replace("127.0.0.1", "ads.localhost"))
