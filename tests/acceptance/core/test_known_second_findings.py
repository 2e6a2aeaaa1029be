"""A file that the first release wrote covers what it did, and no entry hides a second finding."""

from pathlib import Path

import pytest
import yaml
from support.docs import document, scan
from support.project import Project

RELEASED = Path(__file__).parents[2] / "data/v1/known.yml"
NULL = "document.querySelector('#none').remove()"
# By page: what it had when the file was written, a second fault, and what names that fault.
PAGES = {
    "method": (
        "fetch('/api/orders')",
        "fetch('/api/orders', {method: 'HEAD'})",
        "404 for HEAD",
    ),
    "query": ("fetch('/api/list?of=tea')", "fetch('/api/list?of=milk')", "of=milk"),
    "syntax": ("load('ads.js')", "load('app.js')", "app.js"),
    "object": ("Promise.reject({why: 'sold out'})", "Promise.reject({why: 'no card'})", "no card"),
    "file": ("load('banner.js')", "load('cart.js')", "cart.js"),
    "hashed": ("load('gone-BxK3_9aZ.js')", "load('gone-C7f_Qe2k.js')", "gone-C7f_Qe2k.js"),
}
TESTS = f"""
    import pytest

    @pytest.mark.parametrize("name", {[*PAGES, "same"]})
    def test_page(page, name):
        page.goto(f"/{{name}}.html")
        page.wait_for_function("window.done")
"""
FILES = {
    "pyproject.toml": """
        [tool.trivet.suites.shop]
        kind = "fixed"
        tests = "checks"
        serve = "site"
        known = "known.yml"
    """,
    "checks/test_shop.py": TESTS,
    **dict.fromkeys(["site/ads.js", "site/app.js"], "let 1;"),
    **dict.fromkeys(["site/banner.js", "site/cart.js"], NULL),
}


def page_with(*steps):
    """Each step ends before the next begins, so that the old fault is always met first."""
    return document(
        """Shop<script type="module">
        const load = (src) => new Promise((done) => document.head.append(
          Object.assign(document.createElement("script"), { src, onload: done, onerror: done })));
        const settled = () => new Promise((done) => addEventListener("unhandledrejection", done));
        """
        + "".join(
            f"{step}; await settled();" if "reject" in step else f"await {step};" for step in steps
        )
        + "window.done = true</script>"
    )


def site(faults):
    pages = {f"site/{name}.html": page_with(*steps[:faults]) for name, steps in PAGES.items()}
    return pages | {"site/same.html": page_with(*(steps[0] for steps in PAGES.values()))}


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("upgraded")).write(FILES | site(faults=2))
    (project.root / "known.yml").write_bytes(RELEASED.read_bytes())
    return project, project.pytest(), scan(project, "site", "--known", "known.yml")


def test_what_the_file_listed_is_still_known(upgraded):
    _, run, scanned = upgraded
    run.assert_passed("test_page[same]")
    assert "known-finding-unused" not in run.output + scanned.output


@pytest.mark.parametrize("name", PAGES)
def test_a_second_finding_fails_its_test(upgraded, name):
    failure = upgraded[1].failure(f"test_page[{name}]")
    assert PAGES[name][2] in failure


def test_a_second_finding_fails_its_page(upgraded):
    errors = [one for one in upgraded[2].report["findings"] if one["severity"] == "error"]
    pages = sorted(page for one in errors for page in one["pages"])
    assert pages == sorted(f"/{name}.html" for name in PAGES)


def test_accepting_writes_whole_subjects_below_the_same_comments(upgraded):
    project = upgraded[0]

    assert project.pytest("--trivet-accept").code == 0
    assert scan(project, "site", "--known", "known.yml", "--accept").status == 0

    text = (project.root / "known.yml").read_text()
    stored = {one["subject"]: one for one in yaml.safe_load(text)["findings"]}
    assert [subject for subject in stored if subject.startswith("/") or subject == "Object"] == []
    assert stored["HEAD /api/orders"]["tests"] == ["checks/test_shop.py::test_page[method]"]
    assert stored["HEAD /api/orders"]["pages"] == ["/method.html"]
    comment = "  # The depot is replacing this.\n"
    assert text.count(comment) == 1
    assert f"{comment}  - code: missing-resource\n    subject: GET /api/orders\n" in text


LED_TO = """\
version: 1
findings:
  # The router serves its index for this.
  - code: page-error
    subject: "SyntaxError: Unexpected token '<'"
    pages: [/html.html]
    tests: ["checks/test_shop.py::test_page[html]"]
"""


def test_an_error_that_a_request_led_to_keeps_its_entry_and_a_new_one_fails(user_project):
    def both(*, accept=False):
        options = ["--known", "known.yml", *["--accept"] * accept]
        run = user_project.pytest(*["--trivet-accept"] * accept)
        return run, scan(user_project, "site", *options)

    fetching = "fetch('/api/tax').then((reply) => { %s })"
    user_project.write(
        {
            "pyproject.toml": FILES["pyproject.toml"],
            "checks/test_shop.py": TESTS.replace(str([*PAGES, "same"]), "['html', 'tax']"),
            "known.yml": LED_TO,
            "site/html.html": page_with("load('tax.html')"),
            "site/tax.html": page_with(fetching % ""),
        }
    )
    run, scanned = both(accept=True)
    assert (run.code, scanned.status) == (0, 0)
    text = (user_project.root / "known.yml").read_text()
    assert "  # The router serves its index for this.\n  - code: page-error\n" in text
    [error] = [one for one in yaml.safe_load(text)["findings"] if one["code"] == "page-error"]
    assert error["subject"] == "SyntaxError: Unexpected token '<' (in /tax.html)"
    assert (len(error["pages"]), len(error["tests"])) == (1, 1)

    throwing = fetching % "reportError(new Error(`no rate at ${reply.url}`))"
    user_project.write({"site/tax.html": page_with(throwing)})
    run, scanned = both()

    run.assert_passed("test_page[html]")
    assert "page-error The page threw Error: no rate" in run.failure("test_page[tax]")
    assert scanned.errors() == {("page-error", "/tax.html")}
    assert "known-finding-unused" not in run.output + scanned.output
