"""Roles, the gate and the keys, in one run with two workers."""

from collections import Counter
from dataclasses import dataclass

import pytest
from support.live import Product, running_product
from support.project import Outcome, Project

SUPPORT = """
    from pydantic import BaseModel, SecretStr
    from trivet import Fact

    def admin(page):
        page.goto("/login")
        page.get_by_label("User").fill("admin")
        page.get_by_role("button").click()
        page.wait_for_url("/")
        page.evaluate("localStorage.setItem('state', JSON.stringify({t: 'stored-0123456789abc'}))")

    def viewer(api):
        api.post("/login", data={"user": "viewer"})

    def robot(api):
        return {"Authorization": f"Bearer {api.post('/token', content='robot').json()['token']}"}

    def idle(api):
        pass

    def wrong(api):
        return "a token"

    def foreign(page):
        page.goto(f"http://localhost:{PORT}/login")

    def tracked(page):
        page.goto("/login")
        page.evaluate(f"fetch('http://localhost:{PORT}/pixel').catch(() => {{}})")
        return {"X-Role": "tracked"}

    class Keys(BaseModel):
        user: str
        deploy_keys: list[SecretStr]

    def discover(gate, api):
        api.post("/events", content="discover")
        me = Fact("the admin is known", lambda api: api.read("/me")["user"])
        return Keys(user=gate.wait([me], role="admin")[me], deploy_keys=["key-of-the-keys"])
"""
TESTS = """
    import pytest

    def who(page):
        page.goto("/")
        return page.get_by_role("heading").inner_text()

    def session(page):
        return page.context.cookies()[0]["value"]

    @pytest.mark.parametrize("turn", range(3))
    def test_default(page, api, keys, turn):
        assert who(page) == api.read("/me")["user"] == keys.user == "admin"
        assert keys.deploy_keys[0].get_secret_value() == "key-of-the-keys"

    @pytest.mark.login("viewer")
    def test_role(page):
        assert who(page) == "viewer"

    @pytest.mark.login(None)
    def test_signed_out(page, api):
        assert (who(page), api.get("/me").status_code) == ("nobody", 401)

    @pytest.mark.login("viewer", fresh=True)
    def test_fresh(page, page_as):
        assert who(page) == "viewer"
        assert session(page) != session(page_as("viewer"))

    def test_two_roles(page, page_as):
        assert (who(page), who(page_as("viewer")), who(page_as(None))) == (
            "admin", "viewer", "nobody"
        )

    @pytest.mark.login("robot")
    def test_leaking(api, keys, page_as):
        admin = page_as("admin")
        admin.goto("/")
        print("stored:", admin.evaluate("JSON.parse(localStorage.state).t"))
        print("token:", api.read("/me")["token"], "cookie:", session(admin))
        pytest.fail(f"key: {keys.deploy_keys[0].get_secret_value()}")

    @pytest.mark.parametrize(
        "case",
        [
            *(pytest.param(role, marks=pytest.mark.login(role))
              for role in ("veiwer", "idle", "wrong", "foreign", "tracked")),
            pytest.param("marker", marks=pytest.mark.login(new=True)),
        ],
    )
    def test_mistake(api, case):
        pass

    def test_own_fixture(lease):
        assert lease == "the project's own"
"""
OWN_FIXTURE = """
    import pytest

    @pytest.fixture
    def lease():
        return "the project's own"
"""


@dataclass
class Run:
    outcome: Outcome
    product: Product
    project: Project


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("login"))
    roles = ("admin", "viewer", "robot", "idle", "wrong", "foreign", "tracked")
    with running_product() as product:
        logins = (f'login.{role} = "support:{role}"' for role in roles)
        project.write(
            {
                "pyproject.toml": product.table('discover = "support:discover"', *logins),
                "support.py": f"{SUPPORT}\n    PORT = {product.server_port}\n",
                "conftest.py": OWN_FIXTURE,
                "journeys/test_roles.py": TESTS,
            }
        )
        return Run(project.pytest("-n2"), product, project)


def test_the_first_role_is_the_default_and_lends_the_gate_its_credentials(run):
    run.outcome.assert_passed(*(f"test_default[{turn}]" for turn in range(3)))


def test_a_marker_picks_a_role_or_a_fresh_sign_in_or_none(run):
    run.outcome.assert_passed("test_role", "test_fresh", "test_signed_out")


def test_one_test_opens_two_roles(run):
    run.outcome.assert_passed("test_two_roles")


def test_each_role_signs_in_once_a_run_and_once_more_for_a_fresh_one(run):
    assert Counter(run.product.sessions.values()) == {"admin": 1, "viewer": 2, "robot": 1}


def test_the_gate_runs_once_and_shows_its_progress(run):
    assert run.product.events == ["discover"]
    assert run.outcome.output.count("live: 1 of 1 facts") == 1


def test_no_cookie_token_or_secret_key_is_shown(run):
    assert "key: ***" in run.outcome.failure("test_leaking")
    assert "stored: ***\ntoken: *** cookie: ***\n" in run.outcome.output
    for secret in [*run.product.sessions, "key-of-the-keys", "stored-0123456789abc"]:
        assert secret not in run.outcome.output + run.project.junit.read_text()


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("veiwer", "has no role 'veiwer'. Did you mean 'viewer'?"),
        ("idle", "login.idle left no cookie, storage or header"),
        ("wrong", "login.wrong must return None, or headers for the API, not str"),
        ("foreign", "were aborted: add it to `allow`"),
        ("tracked", "login.tracked tried to reach another origin.\nRequests to http://localhost:"),
        ("marker", "Write the marker as @pytest.mark.login(role, fresh=False)"),
    ],
)
def test_a_mistake_in_signing_in_is_named(run, case, reason):
    assert reason in run.outcome.failure(f"test_mistake[{case}]", "error")


def test_a_projects_own_fixture_is_not_hidden(run):
    run.outcome.assert_passed("test_own_fixture")


def test_an_unguarded_suite_signs_in_through_another_origin(user_project, product):
    support = f"""
        def admin(page):
            page.goto("http://localhost:{product.server_port}/login")
            page.get_by_label("User").fill("admin")
            page.get_by_role("button").click()
            page.wait_for_url("http://localhost:{product.server_port}/")
    """
    files = {
        "pyproject.toml": product.table("guard = false", 'login.admin = "support:admin"'),
        "support.py": support,
        "journeys/test_it.py": "def test_it(context): assert context.cookies()",
    }
    user_project.write(files).pytest().assert_passed("test_it")
