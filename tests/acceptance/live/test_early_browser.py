"""The browser starts while the gate waits, unless the project could tell."""

import pytest

pytestmark = pytest.mark.slow

SUPPORT = """
    import asyncio, psutil
    from pydantic import BaseModel
    from trivet import Fact

    class Keys(BaseModel):
        had_a_browser: list[bool]

    def discover(gate):
        seen = []

        def third_round(api):
            asyncio.run(asyncio.sleep(0))
            children = psutil.Process().children(recursive=True)
            seen.append(any("--remote-debugging-pipe" in one.cmdline() for one in children))
            return len(seen) == 3

        gate.wait([Fact("it is the third round", third_round)], interval=0)
        return Keys(had_a_browser=seen)
"""
TEST = """
    def test_page(page, keys):
        page.set_content("<h1>Tea</h1>")
        assert page.inner_text("h1") == "Tea"
        assert keys.had_a_browser == {}
"""
OWN_FIXTURE = """
    import asyncio, pytest

    @pytest.fixture(scope="session", autouse=True)
    def seeded():
        asyncio.run(asyncio.sleep(0))
"""


@pytest.fixture
def project(user_project, product):
    settings = product.table('discover = "support:discover"')
    return user_project.write({"pyproject.toml": settings, "support.py": SUPPORT})


def test_the_browser_starts_in_the_first_pause_and_a_fact_can_still_use_asyncio(project):
    project.write({"journeys/test_it.py": TEST.format([False, True, True])})

    project.pytest().assert_passed("test_page")


def test_a_session_fixture_of_the_project_still_comes_before_the_browser(project):
    files = {"journeys/test_it.py": TEST.format([False] * 3), "journeys/conftest.py": OWN_FIXTURE}

    project.write(files).pytest().assert_passed("test_page")


def test_a_browser_that_cannot_start_fails_only_the_tests_that_need_it(project):
    project.env["TRIVET_BROWSER"] = "no-such-browser"
    tests = "def test_page(page): pass\ndef test_keys(keys): pass\n"

    outcome = project.write({"journeys/test_it.py": tests}).pytest()

    assert "TRIVET_BROWSER is 'no-such-browser'" in outcome.output
    assert "1 passed, 1 error" in outcome.output
