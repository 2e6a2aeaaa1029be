"""Journeys that bring their own data."""

from urllib.parse import quote

from browser_live.pages import expect_to_show, follow
from fleet.model import Answer, Service


def test_a_service_whose_name_needs_escaping_can_be_opened(page, api, lease):
    name = lease("awkward-services").value.name
    service = api.read(f"/api/services/named/{quote(name, safe='')}", Answer[Service]).item
    page.goto("/")
    follow(page, "Services", service)
    follow(page, "Revisions", service.revisions[0])

    page.go_back()
    page.reload()
    expect_to_show(page, service)
