"""Journeys that bring their own data."""

from urllib.parse import quote

from playwright.sync_api import expect

from browser_live.pages import expect_to_show, follow
from fleet.model import Answer, Service


def test_a_malformed_trace_export_shows_as_an_unhealthy_source(page, lease):
    source = lease("malformed-traces").value
    page.goto("/")
    follow(page, "Unhealthy sources", source)

    expect(page.get_by_text("Unhealthy", exact=True)).to_be_visible()
    expect(page.get_by_role("region", name="Problem")).to_contain_text(source.problem)


def test_a_service_whose_name_needs_escaping_can_be_opened(page, api, lease):
    name = lease("awkward-services").value.name
    service = api.read(f"/api/services/named/{quote(name, safe='')}", Answer[Service]).item
    page.goto("/")
    follow(page, "Services", service)
    follow(page, "Revisions", service.revisions[0])

    page.go_back()
    page.reload()
    expect_to_show(page, service)
