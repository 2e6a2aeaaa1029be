from playwright.sync_api import expect

from browser_live.pages import expect_to_show, follow, service_named, visit
from scenario import JOURNEYS, OPERATIONAL_TARGET


def test_from_the_overview_to_a_revision(page, keys):
    page.goto("/")
    follow(page, "Services", keys.service)
    follow(page, "Revisions", keys.revision)

    page.reload()
    expect_to_show(page, keys.revision)


def test_a_service_is_called_not_deployed_only_where_targets_are_reported(page, api, surface):
    is_known = surface.provides(OPERATIONAL_TARGET)
    service = service_named(api, JOURNEYS.undeployed)
    visit(page, "services", service)
    expect(page.locator(".title .badge")).to_have_text("Not deployed" if is_known else "Unknown")
    expect(page.get_by_role("cell").last).to_have_text("Nowhere" if is_known else "Unknown")

    follow(page, "Revisions", service.revisions[0])
    targets = page.get_by_role("region", name="Targets")
    expect(targets).to_contain_text("No target runs" if is_known else "Unknown")
