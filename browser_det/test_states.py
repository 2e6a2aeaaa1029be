"""What Fleet shows when there is nothing to show, or the API fails."""

import pytest
from playwright.sync_api import expect

import trivet


def listing(*items):
    return {"snapshot": "another", "items": items, "total": len(items), "next": None}


def test_an_empty_fleet_says_what_is_missing(page):
    page.route("**/api/*/page/1", lambda route: route.fulfill(json=listing()))
    page.goto("/fleet/")
    expect(page.get_by_role("main")).to_have_text(
        """Overview  What runs, what it depends on, and what needs attention.
        Services 0  Targets Unknown  Dependencies 0  Open alerts 0
        Open alerts  No alert is open.
        Dependency drift  Contracts and traffic agree.
        Unhealthy sources  Every source is healthy.
        Services  No contract has been read yet.""",
        use_inner_text=True,
    )
    trivet.assert_accessible(page)
    page.get_by_role("link", name="Graph").click()
    expect(page.get_by_role("main")).to_have_text(
        """Dependency graph  An arrow leads from a service to one that it depends on.
        No contract has been read yet.""",
        use_inner_text=True,
    )


@pytest.mark.expect_status(404, "/fleet/api/services/gone")
def test_an_unknown_key_is_not_found(page):
    page.goto("/fleet/#/services/gone")
    expect(page.get_by_role("heading")).to_have_text(["Not found"])
    page.get_by_role("link", name="Go to the overview").click()
    expect(page).to_have_title("Overview - Fleet")


def test_a_mangled_address_is_not_found(page):
    page.goto("/fleet/#/services/%E0%A4%A")
    expect(page.get_by_role("heading")).to_have_text(["Not found"])


@pytest.mark.parametrize(
    ("fail", "reason"),
    [
        (lambda route: route.fulfill(status=503, json={"detail": "Starting."}), "Starting."),
        (lambda route: route.fulfill(status=502, body="<h1>Bad</h1>"), "The server answered 502."),
        (lambda route: route.abort(), "The server could not be reached."),
    ],
    ids=["refusal", "gateway", "offline"],
)
def test_an_api_error_is_explained_and_can_be_retried(page, fail, reason):
    page.route("**/api/sources/page/1", fail, times=1)
    page.goto("/fleet/#/sources")
    expect(page.get_by_role("heading")).to_have_text(["Could not load this page"])
    expect(page.get_by_role("alert")).to_have_text(reason)
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("heading", name="Sources", level=1)).to_be_focused()


def test_a_list_is_read_again_when_its_pages_come_from_two_snapshots(page):
    page.route("**/api/services/page/2", lambda route: route.fulfill(json=listing()), times=1)
    page.goto("/fleet/#/services")
    expect(page.get_by_role("status")).to_have_text("11 of 11 services")


@pytest.mark.matrix(viewports=["phone"], schemes=["dark"])
def test_an_unhealthy_source_shows_its_problem_as_text(page):
    source = {
        "key": "cut",
        "name": "<i>Cut</i>",
        "kind": "traces",
        "records": 0,
        "healthy": False,
        "problem": "Invalid JSON: <img src=x>",
    }
    page.route("**/api/sources/page/1", lambda route: route.fulfill(json=listing(source)))
    page.route("**/api/sources/cut", lambda route: route.fulfill(json={"item": source}))
    page.goto("/fleet/")
    page.get_by_role("region", name="Unhealthy sources").get_by_role("link").click()
    expect(page.get_by_role("main")).to_have_text(
        """Sources  <i>Cut</i>  Unhealthy
        Details  Provides traces  Read 0 calls
        Problem  Invalid JSON: <img src=x>""",
        use_inner_text=True,
    )
    trivet.assert_layout(page)
    trivet.assert_accessible(page)


@pytest.mark.expect_finding("csp-violation", "script-src")
def test_the_content_security_policy_is_in_force(page):
    """Without a policy, no other test could see a violation."""
    page.goto("/fleet/#/nowhere")
    with page.expect_console_message():
        page.evaluate("""() => {
          const script = document.createElement("script");
          script.text = "document.body.remove()";
          document.head.append(script);
        }""")
    expect(page.get_by_role("heading")).to_have_text(["Not found"])
