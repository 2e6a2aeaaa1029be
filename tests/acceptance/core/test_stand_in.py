"""A page that loads its scripts and styles from CDNs, in a suite that lists them."""

import json
import re

import pytest
from support.npm import digest, registry

JSDELIVR, UNPKG = "https://cdn.jsdelivr.net/npm/", "https://unpkg.com/"
SCRIPT = "document.title += ' café';"
SUITE = '[tool.trivet.suites.shop]\nkind = "fixed"\ntests = "checks"\nserve = "site"\n'
PAGE = """<!doctype html><title>Shop</title><link rel="icon" href="data:,"><h1>Shop</h1>"""
ON_THE_CDN = f'integrity="{digest(b"as the CDN minified it")}" crossorigin="anonymous"'
TESTS = """
    from playwright.sync_api import expect

    def test_shop(page):
        responses = {}
        page.on("response", lambda r: responses.update({r.url.split("/")[-1]: r.status}))
        page.goto("/")
        expect(page).to_have_title("Shop café café module", timeout=WAIT)
        expect(page.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
        expect(page.locator("h1")).to_have_css("font-size", "11px")
        assert responses["dot.svg"] == 200

    def test_a_wrong_hash_still_stops_a_script(page, faults):
        faults.expect_finding("resource-unusable", "integrity hash")
        page.goto("/tampered.html")
        assert page.title() == "Shop"

    def test_another_package(page):
        page.goto("/other.html")
"""


def test_the_failure_offers_the_line_that_makes_the_page_work(user_project, tmp_path):
    exact = f'<script src="{JSDELIVR}till@1.0.0/till.js" crossorigin integrity="%s"></script>'
    site = {
        "site/index.html": f"""{PAGE}
            <link rel="stylesheet" href="{UNPKG}@shop/looks">
            <link rel="stylesheet" href="{JSDELIVR}@shop/looks/css/size.min.css" {ON_THE_CDN}>
            {exact % digest(SCRIPT.encode())}
            <script src="{JSDELIVR}till@1.0.0/till.min.js" {ON_THE_CDN}></script>
            <script type="module" src="{UNPKG}basket@^2"></script>""",
        "site/tampered.html": PAGE + exact % digest(b"another"),
        "site/other.html": f'{PAGE}<script src="{JSDELIVR}till@1.0.0/till.js"></script>'
        f'<script src="{JSDELIVR}other@1/other.js"></script>',
    }
    user_project.write(
        {**site, "pyproject.toml": SUITE, "checks/test_shop.py": TESTS.replace("WAIT", "1")}
    )
    hint = user_project.pytest("-k", "test_shop and not hash and not another").failure("test_shop")
    [line] = set(re.findall(r"stand_in = \[.*?\]", hint))

    with registry() as served:
        served.publish("till", "1.0.0", {"till.js": SCRIPT})
        looks = {
            "css/all.css": "h1 { color: rgb(1, 2, 3); background: url('../dot.svg') }",
            "css/size.css": "h1 { font-size: 11px }",
            "dot.svg": '<svg xmlns="http://www.w3.org/2000/svg"/>',
        }
        served.publish("@shop/looks", "3.0.0", looks, main="css/all.css")
        modules = {
            "es/main.js": 'import "./chunk.js"',
            "es/chunk.js": "document.title += ' module'",
        }
        served.publish("basket", "2.1.0", modules, unpkg="es/main.js")
        user_project.env |= {"TRIVET_CACHE": str(tmp_path / "cache"), "no_proxy": "127.0.0.1"}
        user_project.env |= {"npm_config_cache": str(tmp_path / "npm")}
        user_project.env = {
            k: v for k, v in user_project.env.items() if k.lower() != "npm_config_registry"
        }
        files = {"pyproject.toml": SUITE + line, ".npmrc": f"registry={served.url}"}
        outcome = user_project.write(
            {**files, "checks/test_shop.py": TESTS.replace("WAIT", "None")}
        ).pytest()

    outcome.assert_passed("test_shop", "test_a_wrong_hash_still_stops_a_script")
    failure = outcome.failure("test_another_package")
    assert set(re.findall(r"was aborted: (\S+)", failure)) == {f"{JSDELIVR}other@1/other.js"}
    assert f"{line[:-1]}, {json.dumps(f'{JSDELIVR}other@1/other.js')}]" in failure


@pytest.mark.slow
def test_a_live_suites_sign_in_page_gets_them_too(user_project):
    htmx = f"{JSDELIVR}htmx.org@2.0.4/dist/htmx.min.js"
    suite = """[tool.trivet.suites.shop]\nkind = "live"\ntests = "checks"\nserve = "site"
        login.admin = "roles:admin"\n"""
    files = {
        "site/index.html": f'{PAGE}<script src="{htmx}"></script>',
        "roles.py": """def admin(page):
            page.goto("/")
            page.evaluate("localStorage.htmx = htmx.version")""",
        "checks/test_it.py": """def test_it(page):
            page.goto("/")
            assert page.evaluate("localStorage.htmx") == '2.0.4'""",
    }
    refused = user_project.write({**files, "pyproject.toml": suite}).pytest()
    line = f'stand_in = ["{htmx}"]'
    assert line in refused.failure("test_it", "error")
    user_project.write({"pyproject.toml": suite + line}).pytest().assert_passed("test_it")
