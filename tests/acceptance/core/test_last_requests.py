"""A test's last requests finish before pytest-django empties the database."""

import pytest
from support.project import Project

pytestmark = pytest.mark.slow


SETTINGS = """
    SECRET_KEY = "a key"
    INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes"]
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "TEST": {"NAME": "test.db"}}}
    ROOT_URLCONF = "urls"
    STATIC_URL = "/static/"
"""
URLS = """
    import threading
    import time

    from django.http import HttpResponse, StreamingHttpResponse
    from django.urls import path

    arrived, test_ended, saved = threading.Event(), threading.Event(), []

    def save(request):
        arrived.set()
        test_ended.wait(0.3)  # set only by a teardown that has come too soon
        saved.append(request.GET["name"])
        return HttpResponse()

    def crash(request):
        arrived.set()
        test_ended.wait(0.3)
        return HttpResponse(status=500)

    def poll(request, room=None):
        time.sleep(600)

    def stream(request):
        def events():
            yield "data: first\\n\\n"
            time.sleep(600)
        return StreamingHttpResponse(events(), content_type="text/event-stream")

    urlpatterns = [
        path("", lambda request: HttpResponse("<link rel=icon href=data:,>")),
        path("save", save),
        path("crash", crash),
        path("stream", stream),
        path("declared", poll),
        path("rooms/<room>/poll", poll),
    ]
"""
TESTS = """
    import pytest
    import urls

    @pytest.fixture
    def expected():
        urls.saved.clear(), urls.arrived.clear(), urls.test_ended.clear()
        names = []
        yield names
        saved = list(urls.saved)
        urls.test_ended.set()
        assert saved == names

    def save(page, expected, then=""):
        page.goto("/")
        page.evaluate(f"void fetch('/save?name=first').then(() => {{ {then} }}, () => {{}})")
        expected.append("first")
        assert urls.arrived.wait(30)

    @pytest.fixture(scope="module")
    def shared_page(browser):
        return browser.new_page()

    def test_a_route_holds_the_same_path(page):
        page.goto("/")
        page.route("**/save*", lambda route: None, times=1)
        with page.expect_request("**/save*"):
            page.evaluate("void fetch('/save?name=held').catch(() => {})")

    def test_page_first(page, expected):
        save(page, expected)
        page.evaluate("history.pushState(null, '', '/elsewhere')")

    def test_one_request_leads_to_another(expected, page):
        save(page, expected, then="fetch('/save?name=second')")
        expected.append("second")

    def test_through_a_route(page, expected):
        page.route("**/save*", lambda route: route.continue_())
        page.goto("/")
        page.evaluate("void fetch('/save?name=first')")
        expected.append("first")
        while not urls.arrived.is_set():
            page.title()

    def test_shared_page(shared_page, expected):
        save(shared_page, expected)

    def test_page_closed(page, expected):
        save(page, expected)
        page.close()
        assert urls.saved == expected

    def test_context_closed(browser, expected):
        with browser.new_context() as context:
            save(context.new_page(), expected)
        assert urls.saved == expected

    def test_page_left(page, expected):
        save(page, expected)
        page.reload()

    def test_worker_ended(page, expected):
        page.goto("/")
        page.evaluate('''() => {
            const code = new Blob([`fetch("${origin}/save?name=first")`]);
            window.worker = new Worker(URL.createObjectURL(code));
        }''')
        expected.append("first")
        while not urls.arrived.is_set():
            page.title()
        page.evaluate("worker.terminate()")

    def test_beacon_while_leaving(page, expected):
        page.goto("/")
        page.evaluate("addEventListener('pagehide', () => navigator.sendBeacon('/'))")
        page.reload()

    def test_late_error(page, expected):
        page.goto("/")
        page.evaluate("void fetch('/crash')")
        assert urls.arrived.wait(30)

    @pytest.mark.parametrize("room", [1, 2])
    def test_never_ending(page, room):
        page.goto("/")
        page.evaluate(f'''() => {{
            new EventSource("/stream");
            for (const url of ["/stream", "/declared", "/rooms/{room}/poll"]) fetch(url);
        }}''')
"""
PYPROJECT = """
    [tool.pytest.ini_options]
    DJANGO_SETTINGS_MODULE = "settings"
    pythonpath = ["."]

    [tool.trivet.suites.shop]
    kind = "live"
    tests = "checks"
    fixture = "live_server"
    pending_requests_timeout = 2
    long_polls = ["/decl*"]
"""


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    files = {
        "pyproject.toml": PYPROJECT,
        "settings.py": SETTINGS,
        "urls.py": URLS,
        "checks/test_shop.py": TESTS,
    }
    return Project(tmp_path_factory.mktemp("last")).write(files).pytest("-p", "django")


@pytest.mark.parametrize(
    "name",
    [
        "test_page_first",
        "test_one_request_leads_to_another",
        "test_through_a_route",
        "test_shared_page",
        "test_page_closed",
        "test_context_closed",
        "test_page_left",
        "test_worker_ended",
    ],
)
def test_the_server_has_finished_before_a_fixture_is_torn_down(outcome, name):
    outcome.assert_passed(name)


def test_an_error_in_a_last_response_fails_the_test_that_made_the_request(outcome):
    assert "The server responded with 500" in outcome.failure("test_late_error")
    assert [name for name in outcome.tests if outcome.verdict(name) != "passed"] == [
        "test_late_error"
    ]


def test_only_an_undeclared_long_poll_uses_up_the_limit_and_only_once(outcome):
    notices = [line for line in outcome.output.splitlines() if "was still pending" in line]

    assert notices == [
        "GET /rooms/*/poll was still pending 2 s after a test, so later tests did not wait for it. "
        'In [tool.trivet.suites.shop], add long_polls = ["/rooms/*/poll"], or raise '
        "pending_requests_timeout: 1"
    ]
