"""Sign-ins that live in session storage or IndexedDB, and errors in the sign-in page."""

from importlib.metadata import version

import pytest
from support.project import Project

pytestmark = pytest.mark.slow


PAGE = """
    <link rel="icon" href="data:,"><h1></h1><iframe sandbox src="/blank.html"></iframe>
    <script>
      document.querySelector("h1").textContent = sessionStorage.user ?? "nobody";
      const inStore = (use) => new Promise((done) => {
        const opening = indexedDB.open("auth");
        opening.onupgradeneeded = () => opening.result.createObjectStore("users");
        opening.onsuccess = () => {
          const change = opening.result.transaction("users", "readwrite");
          const request = use(change.objectStore("users"));
          change.oncomplete = () => done(request.result);
        };
      });
    </script>
"""
ROLES = """
    def buyer(page):
        page.goto("/")
        page.evaluate("sessionStorage.user = 'buyer'; sessionStorage.jwt = 'a-' + 'secret-token'")

    def stored(page):
        page.goto("/")
        page.evaluate("inStore((users) => users.put({name: 'stored'}, 'me'))")

    def careless(page):
        page.goto("/faulty.html")
        page.evaluate("sessionStorage.user = 'careless'")

    def by_api(api):
        import httpx
        header = {"Set-Cookie": "id=1; SameSite=None"}
        request = api.build_request("POST", "/login")
        api.cookies.extract_cookies(httpx.Response(200, headers=header, request=request))

    def stuck(page):
        page.goto("/faulty.html")
        raise TimeoutError("no form")
"""
TESTS = """
    import pytest

    def who(page):
        page.goto("/")
        return page.get_by_role("heading").inner_text()

    def test_signing_out_lasts(page):
        assert page.url == "about:blank"
        assert who(page) == "buyer"
        assert page.evaluate("Object.keys(sessionStorage).sort()") == ["jwt", "user"]
        print("token:", page.evaluate("sessionStorage.jwt"))
        page.evaluate("sessionStorage.clear()")
        page.reload()
        page.goto("about:blank")
        assert who(page) == "nobody"

    def test_roles(page_as, browser):
        assert (who(page_as("careless")), who(page_as(None))) == ("careless", "nobody")
        assert who(browser.new_page()) == "buyer"

    @pytest.mark.login("stored")
    def test_indexed_db(page):
        assert who(page) == "nobody"
        assert page.evaluate("inStore((users) => users.get('me'))") == {"name": "stored"}

    @pytest.mark.login("by_api")
    def test_faulty_cookie(page):
        page.goto("/")
        assert page.evaluate("document.cookie") == "id=1"

    @pytest.mark.login("stuck")
    def test_stuck(page):
        pass
"""
SUITE = """
[tool.trivet.suites.{0}]
kind = "live"
tests = "{0}"
serve = "site"
"""


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    names = "buyer", "stored", "careless", "stuck", "by_api"
    roles = [f'login.{role} = "roles:{role}"\n' for role in names]
    strict = [SUITE.format("strict"), roles[2], "fail_on_login_errors = true"]
    files = {
        "pyproject.toml": "".join([SUITE.format("shop"), *roles, *strict]),
        "site/index.html": PAGE,
        "site/blank.html": "",
        "site/faulty.html": "<img src=/gone.png><script>throw Error('no widget')</script>",
        "roles.py": ROLES,
        "shop/test_shop.py": TESTS,
        "strict/test_strict.py": "def test_strict(page): pass",
    }
    return Project(tmp_path_factory.mktemp("storage")).write(files).pytest("-rP")


def test_session_storage_is_carried_once_to_each_page(outcome):
    outcome.assert_passed("test_signing_out_lasts", "test_roles")


def test_a_token_in_session_storage_is_hidden(outcome):
    assert "token: ***" in outcome.output


@pytest.mark.skipif(version("playwright").startswith("1.50."), reason="it cannot save IndexedDB")
def test_indexed_db_is_carried(outcome):
    outcome.assert_passed("test_indexed_db")


def test_an_error_in_the_sign_in_page_is_a_notice(outcome):
    assert "shop] login.careless: The page threw Error: no widget" in outcome.output
    assert "shop] login.careless: The server responded with 404" in outcome.output


def test_a_cookie_that_a_browser_would_refuse_is_a_notice(outcome):
    outcome.assert_passed("test_faulty_cookie")
    assert "login.by_api: A browser would refuse the cookie 'id': SameSite=None" in outcome.output


def test_it_fails_the_sign_in_once_that_is_turned_on(outcome):
    failure = outcome.failure("test_strict", "error")

    assert "login.careless had errors." in failure
    assert "no widget" in failure


def test_a_sign_in_that_fails_shows_its_pages_errors(outcome):
    assert "The page threw Error: no widget" in outcome.failure("test_stuck", "error")
