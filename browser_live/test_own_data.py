"""Journeys that bring their own data."""

from playwright.sync_api import expect

from browser_live.pages import expect_to_show, follow, service_named, visit


def test_a_service_whose_name_needs_escaping_can_be_opened(page, api, lease):
    service = service_named(api, lease("awkward-services").value.name)
    page.goto("/")
    follow(page, "Services", service)
    follow(page, "Revisions", service.revisions[0])

    page.go_back()
    page.reload()
    expect_to_show(page, service)


def test_a_dependency_that_has_no_contract_shows_as_unknown(page, api, lease):
    service = service_named(api, lease("unknown-dependencies").value.name)
    visit(page, "services", service)
    expect(page.get_by_role("region", name="Depends on")).to_contain_text("Unknown provider")

    follow(page, "Depends on", service.dependencies[0].provider)
    expect(page.get_by_text("Fleet has no contract for this service.")).to_be_visible()
    page.get_by_role("link", name="Show in graph").click()
    expect(page.get_by_role("button", pressed=True)).to_have_accessible_description("unknown")
    follow(page, "Used by", service)
