"""When something that a check reads is absent, the run fails. It never passes in silence."""

import zipfile
from contextlib import closing
from importlib.metadata import version

import pytest
from support.docs import CDN, chart, document, scan
from support.listener import Listener
from support.project import WITHOUT_REP_CALL

pytestmark = pytest.mark.slow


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
        ("del _pytest.pathlib.import_path", [], "pytest", "import_path"),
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
        "conftest.py": f"import pytest, _pytest.pathlib, _pytest.python\n{removal}",
        "e2e/test_app.py": "def test_it(): assert True",
    }

    outcome = user_project.write(files).pytest(*args)

    assert (outcome.code, outcome.tests) == (4, {}), outcome.output
    [line] = [line for line in outcome.output.splitlines() if line.startswith("ERROR")]
    assert f"Trivet cannot run with {package} {version(package)}" in line
    assert name in line
    assert "Traceback" not in outcome.output


def test_a_run_whose_work_folder_was_deleted_fails(user_project):
    conftest = """
        import os, pathlib, shutil, pytest

        @pytest.hookimpl(wrapper=True)
        def pytest_runtestloop():
            yield
            for folder in pathlib.Path(os.environ["TMPDIR"]).glob("trivet-*/"):
                shutil.rmtree(folder)
    """
    files = {
        "pyproject.toml": SUITE,
        "conftest.py": conftest,
        "e2e/test_app.py": "def test_it(): assert True",
        "e2e/test_skipped.py": "import pytest\npytest.importorskip('no_such_library')",
    }

    outcome = user_project.write(files).pytest()

    assert outcome.code == 1, outcome.output
    assert "was deleted during the run" in outcome.output


def test_a_matrix_marker_that_pytest_cannot_apply_fails_its_test(user_project):
    tests = """
        import unittest, pytest

        @pytest.mark.matrix
        class TestLooks(unittest.TestCase):
            def test_it(self): assert True
    """

    outcome = user_project.write(
        {"pyproject.toml": SUITE, "e2e/test_app.py": tests}
    ).pytest_in_process()

    assert "@pytest.mark.matrix had no effect" in outcome.failure("test_it", "error")


def test_secrets_are_hidden_whatever_other_plugins_do_to_the_reports(user_project):
    conftest = """
        import os, pytest

        class Failure:
            def toterminal(self, out): out.line(str(self))
            def __str__(self): return "typed " + os.environ["PASSWORD"]

        @pytest.hookimpl(wrapper=True, trylast=True)
        def pytest_runtest_makereport():
            report = yield
            report.longrepr = report.longrepr and Failure()
            return report

        @pytest.hookimpl(tryfirst=True)
        def pytest_sessionstart():
            from pytest_playwright import pytest_playwright
            pytest_playwright._attach_artifacts_to_report = lambda *_: None
    """
    tests = """
        import os

        def test_it(page):
            page.set_content("<input>")
            page.fill("input", os.environ["PASSWORD"])
            assert False
    """
    settings = SUITE + "secrets = ['PASSWORD']"
    user_project.env["PASSWORD"] = "swordfish-41"
    user_project.write(
        {"pyproject.toml": settings, "conftest.py": conftest, "e2e/test_it.py": tests}
    )

    outcome = user_project.pytest("--tracing=on")

    [trace] = user_project.root.glob("test-results/*/trace.zip")
    with zipfile.ZipFile(trace) as archive:
        actions = archive.read("trace.trace").decode()
    shown = {"report": outcome.failure("test_it"), "trace": actions}
    assert [name for name, text in shown.items() if "swordfish" in text or "***" not in text] == []


def test_the_dark_check_fails_a_page_whose_diagram_it_cannot_read(user_project):
    def page(when_dark):
        return document(
            "<style>@media (prefers-color-scheme: dark) { body { color: white } }</style>"
            f'<pre class="mermaid">{chart("Basket")}</pre>'
            f"<script>if (matchMedia('(prefers-color-scheme: dark)').matches) {when_dark}</script>"
            f'<script src="{CDN}/dist/mermaid.min.js"></script>'
        )

    user_project.write(
        {"index.html": page(";"), "gone.html": page("document.querySelector('pre').remove()")}
    )

    result = scan(user_project, ".", "--check", "dark")

    assert result.errors() == {("diagram-unreadable", "/gone.html")}
    assert "not in the dark one" in result.finding("diagram-unreadable")["message"]
