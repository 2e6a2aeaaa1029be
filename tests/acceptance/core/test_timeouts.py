"""A suite's settings for Playwright's time-outs, which end with the suite."""

import pytest
from support.project import Project

SETTINGS = """
    [tool.trivet.suites.quick]
    kind = "live"
    tests = "quick"
    serve = "site"
    action_timeout = 0.011
    navigation_timeout = 0.012
    expect_timeout = 0.013

    [tool.trivet.suites.signed]
    kind = "live"
    tests = "signed"
    serve = "site"
    action_timeout = 0.015
    login.member = "roles:member"

    [tool.trivet.suites.usual]
    kind = "fixed"
    tests = "usual"
    serve = "site"
"""
EXPECT = """
    from playwright.sync_api import expect

    def test_expect_NAME(page):
        expect(page.locator("nav")).to_be_visible()
"""
QUICK = """
    import asyncio, pytest
    from concurrent.futures import ThreadPoolExecutor
    from contextvars import copy_context
    from playwright import async_api

    def test_action(page):
        page.click("nav")

    def test_navigation(page):
        page.wait_for_url("**/nowhere")

    def test_async():
        async def main():
            async with async_api.async_playwright() as playwright:
                page = await (await playwright.chromium.launch()).new_page()
                with pytest.raises(async_api.TimeoutError, match="Timeout 11ms"):
                    await page.click("nav")
                await async_api.expect(page.locator("nav")).to_be_visible()

        with ThreadPoolExecutor() as pool:
            pool.submit(copy_context().run, asyncio.run, main()).result()

    def test_the_test_decides(page):
        page.set_default_timeout(16)
        page.click("nav")
"""


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    files = {
        "pyproject.toml": SETTINGS,
        "site/index.html": "<h1>Shop</h1>",
        "conftest.py": "from playwright.sync_api import expect\nexpect.set_options(timeout=14)",
        "roles.py": "def member(page): page.click('nav')",
        "quick/test_quick.py": EXPECT.replace("NAME", "quick") + QUICK,
        "signed/test_signed.py": "def test_sign_in(page): pass",
        "usual/test_usual.py": EXPECT.replace("NAME", "usual"),
    }
    return Project(tmp_path_factory.mktemp("timeouts")).write(files).pytest()


@pytest.mark.parametrize(
    ("test", "milliseconds"),
    [
        ("test_action", 11),
        ("test_navigation", 12),
        ("test_expect_quick", 13),
        ("test_async", 13),
        ("test_expect_usual", 14),
        ("test_the_test_decides", 16),
    ],
)
def test_each_wait_has_its_time_out(outcome, test, milliseconds):
    assert f"timeout {milliseconds}ms" in outcome.failure(test).lower()


def test_a_sign_in_has_them_too(outcome):
    assert "Timeout 15ms" in outcome.failure("test_sign_in", "error")


def test_milliseconds_are_not_taken_for_seconds(user_project):
    outcome = user_project.write(
        {"pyproject.toml": SETTINGS.replace("0.013", "5000")}
    ).pytest_in_process()

    assert "expect_timeout: should be in seconds" in outcome.output
