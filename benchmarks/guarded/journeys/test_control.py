import os

from playwright.sync_api import Page


def test_reaching_another_origin(page: Page) -> None:
    """Passes in the bare run, and must fail in the guarded one."""
    page.goto("/")
    page.evaluate("url => fetch(url, {mode: 'no-cors'}).catch(() => {})", os.environ["OTHER"])
