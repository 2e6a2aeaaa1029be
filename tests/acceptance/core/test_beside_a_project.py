"""Trivet's flags, markers and fixtures give way to a project's own."""

import pytest

pytestmark = pytest.mark.slow


LIVE_SUITE = """
    [tool.pytest.ini_options]
    testpaths = ["checks"]
    [tool.trivet.suites.shop]
    kind = "live"
    tests = "checks"
    serve = "."
    surfaces.full.capabilities = []
    surfaces.lite.capabilities = []
"""
OWN_FLAGS = """
    def pytest_addoption(parser):
        parser.addoption("--tags")
        parser.addoption("--surface", dest="device_kind", default="web")
        parser.addoption("--evidence", action="store_true")
        parser.addoption("--log-messages", dest="messages", default="own")
        parser.addoption("--update-screenshots", choices=["all", "none"])
"""


def test_a_project_with_no_suite_gets_no_short_flag_and_no_marker(user_project):
    test = """
        def test_it(pytestconfig):
            assert pytestconfig.getoption("--tags") == "smoke"
            assert pytestconfig.getoption("--messages", "undeclared") == "undeclared"
            assert not [line for line in pytestconfig.getini("markers") if "login" in line]
    """
    user_project.write({"conftest.py": OWN_FLAGS, "test_it.py": test})

    user_project.pytest_in_process("--tags", "smoke").assert_passed("test_it")


def test_a_suite_leaves_a_projects_flags_markers_and_fixtures_to_it(user_project):
    settings = """
        [tool.pytest.ini_options]
        addopts = "-p helpers"
        markers = ["login", "needs(service): ours", "matrix: ours"]
        [tool.trivet.suites.shop]
        kind = "live"
        tests = "checks"
        serve = "."
    """
    fixtures = """
    import pytest

    @pytest.fixture
    def capture(): return "ours"
    """
    inside = """
        import pytest

        @pytest.mark.login(user="ada")
        @pytest.mark.needs("redis")
        @pytest.mark.matrix("nightly")
        def test_inside(pytestconfig, api, capture):
            names = ["tags", "device_kind", "evidence", "messages", "update_screenshots"]
            values = ["a and b", "tv", True, "own", "all"]
            assert [pytestconfig.getoption(name) for name in names] == values
            assert capture == "ours"
    """
    outside = "import pytest\n@pytest.mark.matrix\ndef test_outside(): pass"
    tests = {"checks/test_inside.py": inside, "test_outside.py": outside}
    user_project.write({"pyproject.toml": settings, "helpers.py": OWN_FLAGS + fixtures, **tests})

    flags = ["--tags=a and b", "--surface", "tv", "--update-screenshots=all", "--evidence"]
    outcome = user_project.pytest_in_process(*flags)

    outcome.assert_passed("test_inside", "test_outside")
    assert outcome.code == 0, outcome.output


def test_an_error_names_the_flag_as_it_was_typed(user_project):
    user_project.write({"pyproject.toml": LIVE_SUITE, "checks/conftest.py": OWN_FLAGS})

    assert "ERROR: --trivet-tags: " in user_project.pytest_in_process("--trivet-tags=@a and").output


def test_a_short_flag_is_trivets_only_where_it_is_free(user_project):
    early = "def pytest_addoption(parser): parser.addoption('--evidence', action='store_true')"
    late = "def pytest_addoption(parser): parser.addoption('--tags', default='late')"
    test = """
        def test_it(pytestconfig, surface):
            read = pytestconfig.getoption
            assert [surface.name, read("--surface"), read("surface")] == ["lite"] * 3
            assert (read("evidence"), read("--trivet-evidence")) == (True, None)
            assert (read("--tags"), read("--trivet-tags")) == ("late", None)
    """
    files = {"checks/conftest.py": early, "checks/deep/conftest.py": late}
    user_project.write({"pyproject.toml": LIVE_SUITE, "checks/deep/test_it.py": test, **files})

    outcome = user_project.pytest_in_process(
        "--import-mode=importlib", "--surface", "lite", "--evidence"
    )

    outcome.assert_passed("test_it")
