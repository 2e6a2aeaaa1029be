import shutil
from pathlib import Path

import pytest
from support.project import Project

pytestmark = pytest.mark.slow


EXAMPLE = Path(__file__).parents[3] / "examples" / "checks"
FILES = {
    "pyproject.toml": """
        [tool.trivet.suites.plain]
        kind = "fixed"
        tests = "plain"
        serve = "site"

        [tool.trivet.suites.tuned]
        kind = "fixed"
        tests = "tuned"
        serve = "site"
        clock = false
        timezone = "Asia/Tokyo"
        reduced_motion = false
    """,
    "site/index.html": '<meta name="viewport" content="width=device-width"><p>Hello</p>',
    "plain/test_plain.py": """
        import pytest, trivet

        LOOKS = "[innerWidth, matchMedia('(prefers-color-scheme: dark)').matches]"

        def test_defaults(page):
            page.goto("/")
            assert page.evaluate('''[
                new Date().toISOString().slice(0, 13), Date().slice(4, 15),
                Intl.DateTimeFormat().format(), Intl.DateTimeFormat().formatToParts()[4].value,
                Temporal.Now.plainDateISO().toString(), new Date(0).getFullYear(),
                Intl.DateTimeFormat().resolvedOptions().timeZone, navigator.language,
                matchMedia("(prefers-reduced-motion)").matches,
            ]''') == [
                "2025-01-15T12", "Jan 15 2025", "1/15/2025", "2025", "2025-01-15", 1970,
                "UTC", "en-US", True,
            ]
            assert "iPhone" in page.evaluate("navigator.userAgent")

        def test_time_runs_on(page):
            page.goto("/")
            start = page.evaluate("Date.now()")
            page.evaluate("new Promise(done => setTimeout(done, 30))")
            page.reload()
            assert page.evaluate("Date.now()") >= start + 25
            assert page.evaluate("performance.getEntriesByType('navigation').length") == 1
            soon = page.evaluate("new Date(Date.now() + 9e4).toUTCString()")
            page.evaluate(f"document.cookie = 'a=1; expires={soon}'")
            assert page.evaluate("document.cookie") == "a=1"

        def test_playwrights_clock(page):
            page.clock.set_fixed_time("2001-02-03T04:05:06Z")
            page.goto("/")
            assert page.evaluate("new Date().toISOString()") == "2001-02-03T04:05:06.000Z"

        def test_eventually(page):
            heard = []
            page.on("console", lambda message: heard.append(message.text))
            page.evaluate("void setTimeout(() => console.log('late'), 50)")
            trivet.eventually(lambda: heard, equals=["late"])

        @pytest.mark.matrix
        @pytest.mark.browser_context_args(locale="fr-FR")
        def test_cells(page, variant):
            page.goto("/")
            width = {"phone": 375, "desktop": 1280}[variant.viewport]
            assert page.evaluate(LOOKS) == [width, variant.scheme == "dark"]
            assert page.evaluate("navigator.language") == "fr-FR"

        @pytest.fixture(scope="module")
        def shared(browser):
            with browser.new_context() as context:
                yield context.new_page()

        @pytest.mark.matrix("Tablet", ["light", "dark"])
        def test_shared(shared, variant):
            assert shared.evaluate(LOOKS) == [768, variant.scheme == "dark"]

        def test_no_marker(variant):
            pass
    """,
    "tuned/conftest.py": """
        import pytest

        @pytest.fixture(scope="session")
        def browser_context_args(browser_context_args):
            return {**browser_context_args, "locale": "de-DE"}
    """,
    "tuned/test_tuned.py": """
        import time

        def test_settings(page):
            assert abs(page.evaluate("Date.now()") / 1000 - time.time()) < 600
            assert page.evaluate('''[
                new Date().getTimezoneOffset(), navigator.language,
                matchMedia("(prefers-reduced-motion)").matches,
            ]''') == [-540, "de-DE", False]
    """,
}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("pins")).write(FILES).pytest("--device", "iPhone 13")


@pytest.mark.parametrize("name", ["defaults", "time_runs_on", "playwrights_clock", "settings"])
def test_the_pins_hold_and_yield_to_the_users_own_choices(outcome, name):
    outcome.assert_passed(f"test_{name}")


def test_eventually_hears_a_suites_pages(outcome):
    outcome.assert_passed("test_eventually")


def test_the_matrix_runs_each_cell_under_a_readable_id(outcome):
    cells = ["phone-light", "phone-dark", "desktop-light", "desktop-dark"]
    outcome.assert_passed(*(f"test_cells[{cell}]" for cell in cells))
    outcome.assert_passed("test_shared[tablet-light]", "test_shared[tablet-dark]")
    assert "needs @pytest.mark.matrix" in outcome.failure("test_no_marker", "error")


def test_a_mistaken_marker_stops_collection_with_the_reason(user_project):
    marks = {
        "plain/test_a.py": ('viewports=["phon"]', "unknown viewport 'phon'. Did you mean 'phone'?"),
        "plain/test_b.py": ("schemes=[]", "schemes should be a list of names"),
        "plain/test_c.py": ("colours=1", "write it as matrix("),
        "test_d.py": ("", "only in tests under a Trivet suite"),
    }
    test = "import pytest\n@pytest.mark.matrix({})\ndef test_it(page): pass"
    user_project.write(FILES | {file: test.format(args) for file, (args, _) in marks.items()})
    outcome = user_project.pytest_in_process("--collect-only")
    assert outcome.code == 2
    for _, reason in marks.values():
        assert reason in outcome.output


def test_the_guides_example_passes(user_project):
    shutil.copytree(EXAMPLE, user_project.root, dirs_exist_ok=True)
    outcome = user_project.pytest("--update-screenshots")
    assert (outcome.code, len(outcome.tests)) == (0, 11), outcome.output
