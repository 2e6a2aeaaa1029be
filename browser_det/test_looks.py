"""A few pictures that hold most of Fleet's parts. `--update-screenshots` takes them again."""

import pytest

import trivet
from browser_det.pages import visit


@pytest.mark.matrix(viewports=["desktop"], schemes=["light"])
def test_overview(page):
    visit(page, "overview")
    trivet.assert_screenshot(page)


@pytest.mark.matrix(viewports=["phone"], schemes=["dark"])
def test_service(page):
    visit(page, "service")
    trivet.assert_screenshot(page)


@pytest.mark.matrix(viewports=["desktop"], schemes=["dark"])
def test_graph(page):
    visit(page, "graph")
    page.get_by_role("button", name="checkout").click()
    trivet.assert_screenshot(page.get_by_role("group", name="Services"))
