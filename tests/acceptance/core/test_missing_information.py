"""When something that a check reads is absent, the run fails. It never passes in silence."""

from contextlib import closing
from importlib.metadata import version

import pytest
from support.listener import Listener
from support.project import WITHOUT_REP_CALL

SUITE = "[tool.trivet.suites.app]\nkind = 'fixed'\ntests = 'e2e'\nserve = '.'\n"


def test_a_leak_fails_without_the_reports_that_pytest_playwright_puts_on_a_test(user_project):
    tests = """
        import pytest

        def test_on_loading(page): page.goto("/hello.html")
        def test_on_closing(page): page.goto("/goodbye.html")
        def test_no_leak(page): page.goto("/plain.html")

        @pytest.mark.expect_page_error("boom")
        def test_expected_error(page): page.goto("/plain.html")
    """
    with closing(Listener()) as other:
        url = f"http://127.0.0.1:{other.port}"
        files = {
            "pyproject.toml": SUITE,
            "conftest.py": WITHOUT_REP_CALL,
            "e2e/test_app.py": tests,
            "plain.html": "Hello",
            "hello.html": f"<img src='{url}/hello'>",
            "goodbye.html": f"<body onpagehide=\"navigator.sendBeacon('{url}/bye')\">",
        }
        outcome = user_project.write(files).pytest()

        assert not other.was_reached()
    assert f"{url}/hello" in outcome.failure("test_on_loading")
    assert f"{url}/bye" in outcome.failure("test_on_closing")
    assert "expected-fault-absent" in outcome.failure("test_expected_error")
    assert "3 failed, 1 passed" in outcome.output


@pytest.mark.parametrize(
    ("removal", "args", "package", "name"),
    [
        ("del _pytest.runner.runtestprotocol", [], "pytest", "runtestprotocol"),
        ("del _pytest.python.PyCollector._genfunctions", [], "pytest", "_genfunctions"),
        ("_pytest.python.Function._initrequest = lambda self: None", [], "pytest", "_request"),
        (
            "def pytest_configure_node(node): del node.workerinput\n"
            "pytest_configure_node = pytest.hookimpl(tryfirst=True)(pytest_configure_node)",
            ["-n1"],
            "pytest-xdist",
            "workerinput",
        ),
    ],
    ids=["import", "method", "attribute", "xdist"],
)
def test_a_missing_private_name_stops_the_run(user_project, removal, args, package, name):
    files = {
        "pyproject.toml": SUITE,
        "conftest.py": f"import pytest, _pytest.python, _pytest.runner\n{removal}",
        "e2e/test_app.py": "def test_it(): assert True",
    }

    outcome = user_project.write(files).pytest(*args)

    assert (outcome.code, outcome.tests) == (4, {}), outcome.output
    [line] = [line for line in outcome.output.splitlines() if line.startswith("ERROR")]
    assert f"Trivet cannot run with {package} {version(package)}" in line
    assert name in line
    assert "Traceback" not in outcome.output
