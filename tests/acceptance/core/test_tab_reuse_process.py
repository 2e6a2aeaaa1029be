"""A process that outlives its tabs, and that several of them share, changes no test."""

import pytest
from support.project import Project
from support.reuse import needs_reuse

pytestmark = needs_reuse
FILES = {
    "pyproject.toml": """
        [tool.trivet.suites.shop]
        kind = "fixed"
        tests = "checks"
        serve = "site"
        timezone = "Pacific/Chatham"
        locale = "de-DE"
    """,
    "site/index.html": "<!doctype html><h1>Shop</h1>",
    "site/ends.js": "onconnect = ({ ports }) => { ports[0].postMessage(1); close() }",
    "site/list.html": """<!doctype html><body style="height: 3000px">
        <div id="list" style="height: 200px; margin: 300px; overflow: auto">
        <p style="height: 900px">
    """,
    "site/stores.html": "<!doctype html><script>localStorage.a = 1</script>",
}
TESTS = """
    from contextlib import suppress
    import psutil
    import pytest
    from playwright.sync_api import Error

    PLACE = "[Intl.DateTimeFormat().resolvedOptions().timeZone, (0.5).toLocaleString()]"
    seen = {}

    def renderers():
        children = psutil.Process().children(recursive=True)
        alive = [one for one in children if one.status() != "zombie"]
        return [one for one in alive if "--type=renderer" in " ".join(one.cmdline())]

    def test_closes_its_page(page):
        page.close()

    def test_place_after_an_unsafe_call(context, page):
        page.goto("/")
        context.grant_permissions([])
        assert page.evaluate(PLACE) == ["Pacific/Chatham", "0,5"]

    def test_place_in_a_second_tab(context, page):
        second = context.new_page()
        second.goto("/")
        page.close()
        assert second.evaluate(PLACE) == ["Pacific/Chatham", "0,5"]

    def test_script_with_a_timer(context, base_url):
        context.add_init_script(f"setTimeout(() => location = '{base_url}/stores.html', 1000)")
        context.new_page().goto("/")

    def test_after_that_script(page):
        page.goto("/")
        page.wait_for_function("performance.now() > 1200")
        assert page.evaluate("localStorage.length") == 0

    @pytest.mark.expect_finding("request-failed")
    def test_socket_that_fails(page):
        page.goto("/")
        page.evaluate("new Promise(done => new WebSocket('/').onclose = () => done())")
        seen["process"] = max(one.pid for one in renderers())

    def test_after_that_socket(page):
        assert max(one.pid for one in renderers()) != seen["process"]

    def test_shared_worker(page):
        page.goto("/")
        page.evaluate("new Promise(done => new SharedWorker('ends.js').port.onmessage = done)")
        seen["process"] = max(one.pid for one in renderers())

    def test_after_that_worker(page):
        assert max(one.pid for one in renderers()) != seen["process"]

    def test_wheel(page):
        page.goto("/list.html")
        page.hover("div")
        page.mouse.wheel(0, 150)
        page.wait_for_function("list.scrollTop === 150", timeout=5000)

    def test_listener_raises_as_the_context_closes(context, page, new_context):
        other = new_context()
        context.on("close", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            context.close()
            other.cookies()

    def test_listener_raises_as_the_page_is_left(page):
        page.goto("/")
        page.on("console", lambda _: 1 / 0)
        page.evaluate("() => { onpagehide = () => console.log('left') }")

    def test_after_that_listener(page):
        page.goto("/")

    def test_listener_of_dialogs(context, page):
        page.goto("/")
        page.evaluate("0")
        context.on("dialog", lambda dialog: dialog.accept("yes"))
        assert page.evaluate("prompt()") == "yes"

    def test_listener_opens_sessions(context, page):
        def open_a_session(_):
            with suppress(Error):
                context.new_cdp_session(page)

        page.on("console", open_a_session)
        with page.expect_console_message():
            page.evaluate("setInterval(() => console.log('a'), 10)")
"""
CRASH = """
    from contextlib import suppress
    import pytest
    from playwright.sync_api import Error

    @pytest.mark.expect_finding("page-unresponsive")
    def test_crash(context, page):
        page.goto("/")
        with page.expect_event("crash"):
            with suppress(Error):
                page.goto("chrome://crash")
            assert context.request.get("/").ok

    def test_after_the_crash(page):
        page.goto("/")
"""
TWO_TABS = """
    def test_dialog_holds_up_no_other_tab(context, page):
        second = context.new_page()
        with page.expect_event("dialog") as opened:
            page.evaluate("setTimeout(alert)")
        second.goto("/", timeout=5000)
        opened.value.dismiss()
"""
OWN_PLAYWRIGHT = """
    import psutil
    from playwright.sync_api import sync_playwright

    def listening():
        return [one for one in psutil.Process().net_connections() if one.status == "LISTEN"]

    before = []

    def test_leaves_its_browser_open(base_url):
        before.extend(listening())
        with sync_playwright() as playwright:
            playwright.chromium.launch().new_page().goto(base_url)

    def test_no_socket_is_left():
        assert listening() == before
"""


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    files = {**FILES, "checks/test_a.py": OWN_PLAYWRIGHT, "checks/test_b.py": TESTS}
    project = Project(tmp_path_factory.mktemp("process"))
    return project.write({**files, "checks/test_c.py": CRASH}).pytest()


def test_the_time_zone_and_locale_outlast_the_first_tab(outcome):
    outcome.assert_passed("test_place_after_an_unsafe_call", "test_place_in_a_second_tab")


def test_an_init_script_ends_with_its_test(outcome):
    outcome.assert_passed("test_script_with_a_timer", "test_after_that_script")


def test_no_call_overtakes_one_that_discards_the_context(outcome):
    outcome.assert_passed("test_listener_of_dialogs")


def test_a_process_that_delays_sockets_is_not_used_again(outcome):
    outcome.assert_passed("test_socket_that_fails", "test_after_that_socket")


def test_a_context_that_had_a_shared_worker_is_not_used_again(outcome):
    outcome.assert_passed("test_shared_worker", "test_after_that_worker")


def test_the_wheel_scrolls_what_is_under_the_mouse(outcome):
    outcome.assert_passed("test_wheel")


def test_a_crashed_tab_does_not_take_the_browser_with_it(outcome):
    outcome.assert_passed("test_crash", "test_after_the_crash")


def test_a_listener_can_open_a_session_while_its_test_ends(outcome):
    outcome.assert_passed("test_listener_opens_sessions")


def test_a_listener_that_raises_fails_only_its_own_test(outcome):
    assert "ZeroDivision" in outcome.failure("test_listener_raises_as_the_page_is_left", "error")
    outcome.assert_passed("test_listener_raises_as_the_context_closes", "test_after_that_listener")


def test_a_context_is_not_kept_for_a_playwright_that_has_stopped(outcome):
    outcome.assert_passed("test_leaves_its_browser_open", "test_no_socket_is_left")


def test_tabs_share_no_process_if_a_test_could_tell(user_project):
    user_project.write({**FILES, "checks/test_tabs.py": TWO_TABS})

    user_project.pytest().assert_passed("test_dialog_holds_up_no_other_tab")
