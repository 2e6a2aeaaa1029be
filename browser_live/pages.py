"""Moving about Fleet by what its API returned."""

from urllib.parse import quote, unquote

from playwright.sync_api import Page, expect

from fleet.model import Answer, Entity, Service
from trivet import Api


def service_named(api: Api, name: str) -> Service:
    return api.read(f"/api/services/named/{quote(name, safe='')}", Answer[Service]).item


def visit(page: Page, section: str, entity: Entity) -> None:
    page.goto(f"/#/{section}/{quote(entity.key, safe='')}")
    expect_to_show(page, entity)


def follow(page: Page, card: str, entity: Entity) -> None:
    """Click the entity's link in a card, and arrive at its page."""
    region = page.get_by_role("region", name=card, exact=True)
    region.get_by_role("link", name=entity.name, exact=True).click()
    expect_to_show(page, entity)


def expect_to_show(page: Page, entity: Entity) -> None:
    expect(page.get_by_role("heading", level=1)).to_have_text(entity.name)
    assert unquote(page.url.rpartition("/")[2]) == entity.key
