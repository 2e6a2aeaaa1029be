"""A docs suite in a user's project, with the table that the guide shows."""

from pathlib import Path

import pytest
from support.docs import CDN, chart, config, document, fence, scan
from support.project import Project

TABLE = Path(__file__).with_name("suite.toml").read_text()
COUNTS_BUILDS = """
def on_pre_build(config):
    with open("builds.txt", "a") as log:
        log.write("built\\n")
"""
OWN_TEST = """
    import trivet

    def test_own(page):
        page.goto("orders/")
        trivet.assert_diagrams(page, [["Basket"]])
        assert page.get_by_alt_text("Logo").evaluate("image => image.naturalWidth") == 9
"""
SITE = {
    "pyproject.toml": TABLE,
    "mkdocs.yml": config("site_url: https://example.com/shop/", "hooks: [hook.py]"),
    "hook.py": COUNTS_BUILDS,
    "docs/index.md": "# Shop",
    "docs/logo.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>',
    "docs/orders.md": fence(chart("Basket")) + "![Logo](https://example.com/shop/logo.svg)",
    "docs/refunds.md": fence(chart("Refund")),
    "docs/legacy/old.md": "<script>throw new Error('tolerated')</script>",
    "docs/new.md": "<script>throw new Error('fresh')</script>",
    "docs_site/diagrams.yml": "# Ours.\n/orders/:\n  - [Basket]\nrefunds:\n  - [Voucher, End]\n",
    "docs_site/test_own.py": OWN_TEST,
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("suite")).write(SITE)


@pytest.fixture(scope="module")
def outcome(project):
    return project.pytest("docs_site", "-n", "2")


def test_each_declared_page_is_a_test_and_the_rest_is_one(outcome):
    outcome.assert_passed("/orders/", "test_own")
    assert "does not show [Voucher]" in outcome.failure("refunds")
    rest = outcome.failure("the rest of the site")
    assert "fresh" in rest
    assert "tolerated" not in rest
    assert "repeat: trivet docs --suite docs --only /new/" in rest


def test_two_workers_share_one_build_and_warnings_are_counted(project, outcome):
    assert project.lines("builds.txt") == ["built"]
    assert "docs: Requests to other origins (1 warning): unpkg.com." in outcome.output


def test_in_a_self_contained_site_a_request_that_a_test_causes_fails_it(user_project):
    table = """[tool.trivet.suites.docs]\nkind = "docs"\ntests = "checks"\nconfig = "out"
        self_contained = true\nblock = ["http://127.0.0.1:7"]\nignore = ["external-runtime"]"""
    urls = {
        "unknown": "http://127.0.0.1:9/a.js",
        "on-npm": "https://cdn.jsdelivr.net/npm/katex@0.16.9",
        "blocked": "http://127.0.0.1:7/a.js",
        "ignored": f"{CDN}/dist/mermaid.min.js",
    }
    own = f"""
        import contextlib, pytest

        @pytest.mark.parametrize("name", {list(urls)})
        def test_own(page, name):
            page.goto("./")
            with contextlib.suppress(Exception):
                page.add_script_tag(url={urls}[name])
    """
    files = {"pyproject.toml": table, "out/index.html": document("Home"), "checks/test_own.py": own}
    outcome = user_project.write(files).pytest("checks/test_own.py")

    outcome.assert_passed("test_own[blocked]", "test_own[ignored]")
    for name in ("unknown", "on-npm"):
        assert f"was aborted: {urls[name]}" in outcome.failure(f"test_own[{name}]")


def test_collection_builds_nothing_and_a_generated_test_can_be_named(user_project):
    outcome = user_project.write(SITE).pytest("--co", "-q", "docs_site/diagrams.yml::/orders/")
    assert "1 test collected" in outcome.output
    assert user_project.lines("builds.txt") == []


def test_a_mistake_in_the_declarations_is_a_usage_error(user_project):
    user_project.write({**SITE, "docs_site/diagrams.yml": "/orders/:\n  - Basket\n"})
    outcome = user_project.pytest("docs_site")
    assert outcome.code == pytest.ExitCode.USAGE_ERROR
    assert "diagrams.yml:2: /orders/: Each diagram is one list of labels" in outcome.output


def test_a_failed_build_fails_every_test(user_project):
    table = TABLE + 'build = "echo no space left; exit 3"'
    outcome = user_project.write({**SITE, "pyproject.toml": table}).pytest("docs_site")
    assert "no space left" in outcome.failure("/orders/")
    assert "no space left" in outcome.failure("test_own", "error")


@pytest.mark.slow
def test_update_uses_the_table_and_keeps_the_labels_that_hold(user_project):
    user_project.write({**SITE, "docs/new.md": fence(chart("Parcel"))})
    assert scan(user_project, "--update", cwd="docs").status == 0
    assert user_project.lines("docs_site/diagrams.yml") == [
        *("# Ours.", "/orders/:", "  - [Basket]", "refunds:", "  - [End]"),
        *("/new/:", "  - [Parcel, End]"),
    ]
