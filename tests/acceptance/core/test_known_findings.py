"""A project accepts the findings that it has, and then fails on the next new one."""

import shutil

import pytest
import yaml
from support.docs import BROKEN, CDN, document, scan
from support.project import Project

SETTINGS = """
    [tool.trivet.suites.shop]
    kind = "fixed"
    tests = "checks"
    serve = "site"
    known = "known.yml"
    secrets = ["SHOP_TOKEN"]
"""
OLD_FAULTS = """
    <h1>Shop</h1><img src="logo.png"><script src="https://ads.invalid/tag.js"></script>
    <script>throw new Error(`no basket at ${location.href}?t=${Date.now()} for swordfish`)</script>
"""
TESTS = """
    import pytest
    import trivet

    @pytest.fixture(scope="module")
    def kept_page(browser):
        page = browser.new_page()
        page.goto("/kept.html")
        yield page
        page.close()

    def test_home(page):
        page.goto("/")
        trivet.assert_accessible(page)

    def test_plain(page):
        page.goto("/plain.html")

    @pytest.mark.parametrize("turn", [1, 2])
    def test_kept(kept_page, turn):
        assert kept_page.title() == "Shop"

    def test_wrong(page):
        page.goto("/")
        assert page.title() == "Bank"
"""
HOME = "checks/test_shop.py::test_home"


def entries(project):
    stored = yaml.safe_load((project.root / "known.yml").read_text())
    return {
        (one["code"], one["subject"], place)
        for one in stored["findings"]
        for place in one.get("tests", []) + one.get("pages", [])
    }


@pytest.fixture(scope="module")
def accepted(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("known"))
    project.env["SHOP_TOKEN"] = "swordfish"
    project.write(
        {
            "pyproject.toml": SETTINGS,
            "checks/test_shop.py": TESTS,
            "site/index.html": document(OLD_FAULTS),
            "site/plain.html": document("Plain"),
            "site/kept.html": document('<link rel="stylesheet" href="old.css">Kept'),
        }
    )
    return project, project.pytest("--trivet-accept")


@pytest.fixture
def shop(accepted, user_project):
    shutil.copytree(accepted[0].root, user_project.root, dirs_exist_ok=True)
    user_project.env["SHOP_TOKEN"] = "swordfish"
    return user_project


def test_accepting_records_findings_but_never_a_failed_assertion(accepted):
    project, run = accepted
    assert entries(project) == {
        ("accessibility", "image-alt: img [src=logo.png]", HOME),
        ("external-request", "ads.invalid", HOME),
        ("missing-resource", "GET /logo.png", HOME),
        ("missing-resource", "GET /old.css", "checks/*"),
        ("page-error", "Error: no basket at /?t=* for *** (in /)", HOME),
    }
    run.assert_passed("test_home", "test_plain", "test_kept[1]")
    assert "'Shop' == 'Bank'" in run.failure("test_wrong")
    assert run.code == 1
    assert "Entries added to known.yml: 5" in run.output
    assert "help: In [tool.trivet.suites.shop], add allow = " in run.output
    assert "Accepting leaves requests to ads.invalid aborted. In [tool.trivet" in run.output
    assert "were not accepted, because they did not pass: 1" in run.output


def test_edits_keep_a_finding_known_and_a_new_one_fails(shop):
    moved = OLD_FAULTS.replace("<img", "<p>Sale</p>\n<div><img").replace("Error(", "\nError(")
    fixed = moved.replace('<script src="https://ads.invalid/tag.js"></script>', "")
    shop.write(
        {
            "site/index.html": document(fixed),
            "site/plain.html": document('<img alt="" src="logo.png">Plain'),
        }
    )
    before = entries(shop)

    run = shop.pytest("-k", "home or plain or 2")

    run.assert_passed("test_home", "test_kept[2]")
    assert "known.yml lists this for other tests" in run.failure("test_plain")
    assert "Findings that known.yml lists as known: 4" in run.output
    assert run.output.count("known-finding-unused") == 1
    assert "lists external-request for ads.invalid, which no longer occurs" in run.output
    assert entries(shop) == before


@pytest.mark.slow
def test_accepting_removes_only_the_entries_of_what_ran(shop):
    without_wrong = TESTS[: TESTS.index("def test_wrong")]
    shop.write({"checks/test_shop.py": without_wrong.replace("test_home", "test_front")})
    before = entries(shop)

    assert shop.pytest("--trivet-accept", "-k", "plain").code == 0
    assert shop.pytest("--trivet-accept", "-k", "nothing").code == 5
    assert entries(shop) == before

    run = shop.pytest("--trivet-accept", "-n", "2")
    assert run.code == 0, run.output
    renamed = {(code, subject, test.replace("home", "front")) for code, subject, test in before}
    assert entries(shop) == renamed


def test_accepting_needs_a_file(user_project):
    settings = SETTINGS.replace('known = "known.yml"', "")
    run = user_project.write(
        {"pyproject.toml": settings, "checks/test_a.py": ""}
    ).pytest_in_process("--trivet-accept")
    assert run.code == 4
    assert 'add known = "known.yml" to [tool.trivet.suites.shop]' in run.output


def diagrams(*sources):
    script = f'<script src="{CDN}/dist/mermaid.min.js"></script>'
    return document("".join(f'<pre class="mermaid">{source}</pre>' for source in sources) + script)


def test_a_site_accepts_its_findings_page_by_page(user_project):
    known = ("--known", "known.yml")
    lost = document('<img src="lost.png">')
    user_project.write({"site/index.html": diagrams(BROKEN), "site/old.html": lost})
    assert scan(user_project, "site", *known, "--accept").status == 0
    broken = ("diagram-syntax", "flowchart LR A[Charge (card)] --> B[Receipt]", "/")
    assert entries(user_project) == {
        broken,
        ("external-runtime", "cdn.jsdelivr.net", "/"),
        ("missing-resource", "GET /lost.png", "/old.html"),
    }

    refund = BROKEN.replace("Charge", "Refund")
    user_project.write({"site/index.html": diagrams(refund, BROKEN), "site/old.html": document("")})
    second = scan(user_project, "site", *known)
    [error] = [one for one in second.report["findings"] if one["severity"] == "error"]
    assert "Refund" in error["subject"]
    assert second.finding("known-finding-unused")["pages"] == ["/old.html"]
    assert "1 error, 1 warning, 2 known findings." in second.output

    assert scan(user_project, "site", *known, "--accept", "--only", "old.html").status == 0
    assert entries(user_project) == {broken, ("external-runtime", "cdn.jsdelivr.net", "/")}


@pytest.mark.parametrize("only", [["--only=x"], ["--only=x", "--only=/"]])
def test_a_scan_that_misses_its_pages_accepts_nothing(user_project, only):
    listed = "version: 1\nfindings:\n- {code: page-error, subject: Error, pages: [/]}\n"
    user_project.write({"site/index.html": "<img src=lost.png>", "known.yml": listed})
    done = user_project.trivet("docs", "site", "--known", "known.yml", "--accept", *only)
    assert done.returncode == 1
    assert "Nothing was accepted, because the build failed or no page was checked." in done.stderr
    assert (user_project.root / "known.yml").read_text() == listed


@pytest.mark.slow
def test_a_docs_suite_accepts_only_for_the_selected_pages(user_project):
    settings = """
        [tool.trivet.suites.docs]
        kind = "docs"
        tests = "docs_site"
        config = "site"
        declarations = "docs_site/diagrams.yml"
        known = "known.yml"
    """
    lost = document('<img src="lost.png">')
    files = {"site/index.html": lost, "site/old.html": lost, "docs_site/diagrams.yml": "old.html:"}
    user_project.write({"pyproject.toml": settings, **files})

    assert user_project.pytest("--trivet-accept", "-k", "old").code == 0
    assert entries(user_project) == {("missing-resource", "GET /lost.png", "/old.html")}

    run = user_project.pytest()
    run.assert_passed("old.html")
    assert "404 for /lost.png" in run.failure("the rest of the site")
    assert "Findings that known.yml lists as known: 1" in run.output
