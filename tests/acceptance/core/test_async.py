"""Pages from Playwright's async API are guarded, watched and checked like any others."""

import pytest
from support.project import Project

SETTINGS = """
    [tool.pytest.ini_options]
    asyncio_mode = "strict"
    asyncio_default_fixture_loop_scope = "session"

    [tool.trivet.suites.app]
    kind = "live"
    tests = "tests"
    own_servers = true
"""
HOME = """<!doctype html><html lang=en><title>Shop</title><link rel=icon href=data:,>
    <main><h1>Shop</h1><form action=/home><label>Name <input name=name></label>
    <button>Order</button></form></main>"""
# The server runs in the tests' own loop, so anything that blocks that loop stops it too.
CONFTEST = f"""
    import asyncio
    from urllib.parse import unquote

    import pytest_asyncio
    from playwright.async_api import async_playwright

    async def respond(reader, writer):
        target = (await reader.readuntil(b"\\r\\n\\r\\n")).split()[1].decode()
        path, _, extra = target.partition("?")
        status = 200 if path == "/home" else 404
        head = f"HTTP/1.0 {{status}} X\\r\\nContent-Type: text/html\\r\\n\\r\\n"
        writer.write((head + {HOME!r} + unquote(extra)).encode())
        writer.close()

    @pytest_asyncio.fixture(scope="session")
    async def home():
        async with await asyncio.start_server(respond, "127.0.0.1", 0) as server:
            yield f"http://127.0.0.1:{{server.sockets[0].getsockname()[1]}}/home?"

    @pytest_asyncio.fixture(scope="session")
    async def browser():
        async with async_playwright() as playwright, await playwright.chromium.launch() as browser:
            yield browser

    @pytest_asyncio.fixture(scope="session")
    async def shared(browser):
        async with await browser.new_page() as page:
            yield page

    @pytest_asyncio.fixture
    async def page(browser):
        return await browser.new_page()
"""
TESTS = """
    import asyncio

    import pytest
    import trivet
    from playwright.async_api import Page, async_playwright

    pytestmark = pytest.mark.asyncio(loop_scope="session")
    THROWS = "<script>basket.open()</script>"

    async def test_sound(page, home):
        assert type(page) is Page
        await page.route("**/stub", lambda route: route.fulfill(status=404))
        await page.goto(home)
        assert await page.evaluate("fetch('/stub').then(r => r.status)") == 404

    async def test_error(page, home):
        await page.goto(home + THROWS)

    async def test_missing(page, home):
        await page.goto(home + "<img src=/logo.png>")

    async def test_external(page, home):
        await page.goto(home + "<img src=https://ads.invalid/pixel>")

    async def test_on_closing(page, home):
        beacon = "navigator.sendBeacon('https://ads.invalid/bye')"
        await page.goto(f"{home}<script>onpagehide = () => {beacon}</script>")

    @pytest.mark.expect_page_error("basket")
    async def test_expected(page, home):
        await page.goto(home + THROWS)

    async def test_shared_error(shared, home):
        await shared.goto(home + THROWS)

    async def test_second_playwright(browser, home):
        page = await browser.new_page()
        async with async_playwright() as playwright:
            other = await (await playwright.chromium.launch()).new_page()
            await other.goto(home + "<img src=/other.png>")
        await page.goto(home)

    @pytest.mark.matrix(viewports=["phone"], schemes=["dark"])
    async def test_matrix(shared, home):
        await shared.goto(home)
        assert await shared.evaluate("matchMedia('(prefers-color-scheme: dark)').matches")

    async def test_checks(page, home):
        await page.goto(home)
        await asyncio.gather(trivet.assert_accessible(page), trivet.assert_layout(page=page))
        await trivet.assert_keyboard(page)
        await trivet.assert_tab_order(page.locator("form"), ["Name", "Order"])
        await trivet.assert_screenshot(page, mask=[page.locator("h1")])
        await trivet.assert_diagrams(page, [])
        await trivet.fill_form(page, {"Name": "Al"})
        await trivet.submit_form(page, {"Name": "Jo"})
        await trivet.eventually(lambda: page.url, equals=home + "name=Jo")
        assert await trivet.eventually(page.title) == "Shop"

    async def test_inaccessible(page, home):
        await page.goto(home + "<button></button>")
        await trivet.assert_accessible(page)

    async def test_never_happens(page):
        await trivet.eventually(page.title, equals="Shop", timeout=0.05)

    async def test_unawaited(page):
        trivet.assert_layout(page)

    async def test_unawaited_task(page):
        await asyncio.wait([asyncio.create_task(trivet.assert_layout(page))])

    async def test_tasks(page):
        cancelled = asyncio.create_task(trivet.assert_layout(page))
        cancelled.cancel()
        await asyncio.gather(cancelled, trivet.assert_layout(page), return_exceptions=True)

    async def test_closed_at_once(browser, home):
        page = await (await browser.new_context()).new_page()
        assert "close" in vars(page), "Trivet would not wait for this page's last requests"
"""
OWN_LOOPS = """
    import asyncio
    import unittest
    from concurrent.futures import ThreadPoolExecutor

    from playwright.async_api import async_playwright

    async def leave_everything_open():
        playwright = await async_playwright().start()
        page = await (await playwright.chromium.launch()).new_page()
        await page.goto("data:text/html,<script>basket.open()</script>")

    def test_in_a_thread():
        ThreadPoolExecutor().submit(asyncio.run, leave_everything_open()).result()

    class Case(unittest.IsolatedAsyncioTestCase):
        async def test_unittest(self):
            async with async_playwright() as playwright:
                page = await (await playwright.chromium.launch()).new_page()
                await page.goto("data:text/html,<script>basket.open()</script>")
"""


# A suite that runs first, and leaves the synchronous Playwright running.
SYNC_SUITE = """
    [tool.trivet.suites.first]
    kind = "live"
    tests = "first"
    own_servers = true
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {
        "pyproject.toml": SYNC_SUITE + SETTINGS,
        "first/test_first.py": "def test_synchronous(playwright): pass",
        "conftest.py": CONFTEST,
        "tests/test_threads.py": OWN_LOOPS,
        "tests/test_shop.py": TESTS,
    }
    return Project(tmp_path_factory.mktemp("async")).write(files)


@pytest.fixture(scope="module")
def run(project):
    return project.pytest("--update-screenshots", "--trivet-html=report.html")


def test_sound_pages_pass_also_after_others_have_failed(run):
    run.assert_passed("test_synchronous")
    run.assert_passed("test_sound", "test_expected", "test_checks", "test_matrix[phone-dark]")
    run.assert_passed("test_tasks", "test_closed_at_once")
    assert "Screenshot baselines written: 1" in run.output


@pytest.mark.parametrize(
    ("test", "text"),
    [
        ("test_error", "basket is not defined"),
        ("test_missing", "/logo.png"),
        ("test_external", "was aborted: https://ads.invalid/pixel"),
        ("test_on_closing", "was aborted: https://ads.invalid/bye"),
        ("test_shared_error", "basket is not defined"),
        ("test_second_playwright", "/other.png"),
        ("test_inaccessible", "button-name"),
        ("test_never_happens", "did not equal 'Shop'"),
        ("test_unawaited", "assert_layout() was never awaited"),
        ("test_unawaited_task", "in a task that was never awaited"),
        ("test_in_a_thread", "basket is not defined"),
        ("test_unittest", "basket is not defined"),
    ],
)
def test_each_fault_fails_its_own_test(run, test, text):
    assert text in run.failure(test)


def test_stopping_one_playwright_leaves_the_pages_of_another_open(run):
    assert "has been closed" not in run.failure("test_second_playwright")


def test_the_report_has_a_picture_of_a_failed_page(project, run):
    assert "/home?%3Cbutton%3E" in (project.root / "report.html").read_text(encoding="utf-8")


def test_a_check_must_be_awaited_also_in_a_project_with_no_suite(user_project):
    test = """
        import pytest, trivet

        @pytest.mark.asyncio
        async def test_forgotten():
            trivet.eventually(lambda: False)

        def test_next():
            pass
    """
    outcome = user_project.write({"test_it.py": test}).pytest()

    assert "eventually() was never awaited" in outcome.failure("test_forgotten")
    outcome.assert_passed("test_next")
