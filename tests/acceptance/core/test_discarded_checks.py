"""A check that cannot fail fails its test, wherever the test's code keeps it."""

import pytest
import yaml
from support.plain_suite import project_in
from support.stories import feature

# These are found without running them, so no browser is needed.
DISCARDED = {
    "page.get_by_text('Paid').is_visible()": "is thrown away",
    "page.is_checked('#gift')": "is thrown away",
    "row = page.locator('tr').first; row.is_hidden()": "`row.is_hidden()` is thrown away",
    "not shop.banner.is_enabled(), 'why'": "`shop.banner.is_enabled()` is thrown away",
    "[row.is_hidden() for row in page.locator('tr').all()]": "is thrown away",
    "shop and page.locator('p').is_enabled()": "`page.locator('p').is_enabled()` is thrown away",
    "assert shop and page.locator('p').is_visible": "is never called",
    "tab = context.new_page(); tab.is_visible('p')": "is thrown away",
    "admin_page.is_hidden('p')": "is thrown away",
    "def look(tab: Page): tab.is_visible('p')": "is thrown away",
    "try: page.locator('p').is_visible()\n        except TimeoutError: pass": "thrown away",
    "try: expect(page)\n        except AssertionError: raise": "has no matcher",
    "page.locator('tr').count() == 3": "is thrown away",
    "page.get_by_text('Paid')": "only describes an element",
    "expect(page)": "has no matcher",
    "expect(page.locator('p')).to_be_visible": "is never called",
    "title = expect.soft(page); title.not_to_have_title": "is never called",
    "assert page.locator('p').is_visible": "is never called",
    "await page.locator('p').is_visible()": "is thrown away",
    "assert page.locator('p').is_visible()  # not awaited": "is never awaited",
    "async_api.expect(page).to_have_url('/')": "is never awaited",
    "from playwright.async_api import expect as e; e(page).to_have_url('/')": "is never awaited",
}
SOUND = [
    "shown = page.locator('p').is_visible()",
    "assert page.locator('p').is_visible()",
    "if page.locator('p').is_visible(): pass",
    "page.locator('p').is_visible() and page.click('p')",
    "print(page.locator('p').is_visible())",
    "heading = expect(page); heading.to_have_title('Shop')",
    "matcher = expect(page).to_have_title",
    "await async_api.expect(page).to_have_url('/')",
    "waiting = async_api.expect(page).to_have_url('/'); await waiting",
    "with pytest.raises(Exception): page.locator('p').is_checked()",
    "with pytest.raises(Exception): page.locator('p').is_visible()",
    "try: page.locator('p').is_checked()\n        except TimeoutError: pass",
    "login_page.is_editable('name')",
    "page.locator('p').inner_text()",
    "shop.is_editable()",
    "widget = Mock(); widget.is_enabled()",
    "flags.is_enabled('gifts')",
    "books.get_by_title('Emma')",
    "from string import capwords as expect; expect('a')",
    "page.locator('p').check(); shop.pay()",
]
HELPERS = """
    from playwright.sync_api import expect

    class Shop:
        def is_editable(self):
            expect(self.form).to_be_editable()

        def is_disabled(self):
            return self.form.is_disabled()

        def pay(self):
            pass

        def refund(self):
            if self is None:
                self.page.get_by_text("Refunded").is_visible()

    def check(page):
        if page:
            page.get_by_text("Done").is_visible()
"""
TESTS = """
import pytest
from playwright import async_api
from playwright.sync_api import expect
from helpers import Shop, check

@pytest.fixture
def shop():
    return Shop()

@pytest.fixture
def signed_in(page=None):
    if page:
        page.get_by_text("Welcome").is_visible()

def test_helper(): check(None)
def test_method(shop): shop.refund()
def test_fixture(signed_in): pass
def test_wrapper(shop):
    if not shop:
        shop.is_disabled()
"""
STEPS = """
    from trivet import then

    @then("it is paid")
    def paid():
        if False:
            page.get_by_text("Paid").is_visible()
"""


def as_test(name, line):
    kind = "async def" if "await" in line else "def"
    return f"def test_{name}(shop):\n    {kind} body(page):\n        {line}\n"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    tests = [as_test(f"discarded_{n}", line) for n, line in enumerate(DISCARDED)]
    tests += [as_test(f"sound_{n}", line) for n, line in enumerate(SOUND)]
    files = {"helpers.py": HELPERS, "e2e/test_app.py": "\n".join([TESTS, *tests])}
    files |= {"e2e/steps.py": STEPS, "e2e/a.feature": feature({"pay": "Then it is paid"})}
    files["unit/test_unit.py"] = f"def test_outside():\n    if False: {next(iter(DISCARDED))}"
    return project_in(tmp_path_factory.mktemp("discarded"), files)


@pytest.fixture(scope="module")
def run(project):
    return project.pytest_in_process()


@pytest.mark.parametrize(("index", "line"), list(enumerate(DISCARDED)))
def test_each_kind_fails_its_test(run, index, line):
    failure = run.failure(f"test_discarded_{index}")
    assert "check-discarded" in failure
    assert DISCARDED[line] in failure


@pytest.mark.parametrize(("index", "line"), list(enumerate(SOUND)))
def test_a_result_that_is_used_or_is_not_playwrights_is_fine(run, index, line):
    run.assert_passed(f"test_sound_{index}", "test_outside")


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("test_helper", "helpers.py:20: check-discarded `page.get_by_text('Done')"),
        ("test_method", "helpers.py:16: check-discarded"),
        ("test_fixture", "e2e/test_app.py:14: check-discarded"),
        ("test_wrapper", "e2e/test_app.py:21: check-discarded"),
        ("pay", "e2e/steps.py:7: check-discarded"),
    ],
)
def test_it_is_found_in_the_code_that_a_test_uses(run, name, place):
    assert place in run.failure(name)


def test_it_can_be_accepted_and_does_not_hide_a_second(project, run):
    assert project.pytest_in_process("--trivet-accept", "-k", "helper or method").code == 0
    stored = yaml.safe_load((project.root / "known.yml").read_text())["findings"]
    assert stored[0]["subject"] == "page.get_by_text('Done').is_visible() in check"

    again = '            page.get_by_text("Done").is_visible()\n'
    project.write({"helpers.py": f"\n\n{HELPERS}{again}"})
    later = project.pytest_in_process("-k", "helper or method")

    later.assert_passed("test_method")
    assert "helpers.py:23: check-discarded" in later.failure("test_helper")
