"""A user's project in a scratch folder, and real runs of pytest and `trivet` in it."""

import os
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from xml.etree import ElementTree

import pytest

import trivet.cli
from support.in_process import as_a_process

# A conftest.py under which pytest-playwright seems never to set `rep_setup` and `rep_call`.
WITHOUT_REP_CALL = """
    import pytest

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(item):
        report = yield
        del vars(item)[f"rep_{report.when}"]
        return report
"""
# A conftest.py that gives tests a browser, and the `Handler` in server.py, with no suite.
WITHOUT_A_SUITE = """
    import threading
    import pytest
    from server import Handler, ThreadingHTTPServer
    from trivet.browser.launch import launch

    @pytest.fixture(scope="session")
    def launch_browser(playwright, browser_name):
        return lambda: launch(playwright)

    @pytest.fixture(scope="session")
    def base_url():
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}"
"""
_UNUSED_PLUGINS = ("django", "hypothesispytest", "anyio", "cacheprovider")
# These act on the whole process, and the last starts a thread that never ends.
_PROCESS_PLUGINS = ("faulthandler", "threadexception", "unraisableexception", "rerunfailures")


@dataclass
class Outcome:
    code: int
    output: str
    tests: dict[str, tuple[str, str]]
    """Each test's name, less the browser's, with its verdict and the text of its failure."""

    def verdict(self, name):
        assert name in self.tests, self.output
        return self.tests[name][0]

    def assert_passed(self, *names):
        for name in names:
            assert self.verdict(name) == "passed", self.tests[name][1]

    def failure(self, name, verdict="failure"):
        assert self.verdict(name) == verdict, self.tests[name][1] or f"{name} passed"
        return self.tests[name][1]


class Project:
    def __init__(self, folder: Path):
        self.root = folder / "mi proyecto (año 1)"
        self.temp = folder / "tmp $HOME"
        self.junit = folder / "junit.xml"
        self.root.mkdir()
        self.temp.mkdir()
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
        # Or every inner run would compile pytest's plugins afresh.
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        self.env.pop("GITHUB_STEP_SUMMARY", None)  # it belongs to the job that runs these tests
        self.env |= {"TMPDIR": str(self.temp), "COLUMNS": "200"}

    def write(self, files):
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(text), encoding="utf-8")
        return self

    def start(self, *args, cwd="."):
        return subprocess.Popen(
            [sys.executable, "-m", "pytest", *self._options(), *args],
            cwd=self.root / cwd,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def pytest(self, *args, cwd="."):
        self.junit.unlink(missing_ok=True)
        with self.start(*args, cwd=cwd) as process:
            try:
                output, _ = process.communicate(timeout=180)
            finally:
                process.kill()
        return Outcome(process.returncode, output, self._results())

    def trivet(self, *args, cwd="."):
        return subprocess.run(
            [Path(sys.executable).with_name("trivet"), *args],
            cwd=self.root / cwd,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
            check=False,
        )

    def pytest_in_process(self, *args, cwd="."):
        """As `pytest`, but not for a test of a browser, workers, signals, imports or streams."""
        self.junit.unlink(missing_ok=True)
        options = [*self._options(), *(f"-pno:{name}" for name in _PROCESS_PLUGINS)]
        # Without this, pytest-asyncio's warning at start-up would reach the outer run.
        words = [*options, "-oasyncio_default_fixture_loop_scope=function", *args]
        with _stream() as output:
            with self._as_a_process(["pytest", *words], cwd, output, output):
                sys.path.insert(0, str(Path.cwd()))  # as `python -m` does
                code = pytest.main(words)
            return Outcome(int(code), _text_of(output), self._results())

    def trivet_in_process(self, *args, cwd="."):
        """As `trivet`, but not for a test of a browser, signals, imports or streams."""
        with _stream() as stdout, _stream() as stderr:
            with (
                self._as_a_process(["trivet", *args], cwd, stdout, stderr),
                pytest.raises(SystemExit) as ending,
            ):
                trivet.cli.main()
            code = ending.value.code or 0
            return subprocess.CompletedProcess(args, code, _text_of(stdout), _text_of(stderr))

    def lines(self, name):
        path = self.root / name
        return path.read_text().splitlines() if path.exists() else []

    def _options(self):
        return [*(f"-pno:{name}" for name in _UNUSED_PLUGINS), f"--junitxml={self.junit}"]

    def _as_a_process(self, command, cwd, stdout, stderr):
        folders = {"root": self.root, "cwd": self.root / cwd}
        return as_a_process(command, **folders, env=self.env, stdout=stdout, stderr=stderr)

    def _results(self):
        results = {}
        for case in ElementTree.parse(self.junit).iter("testcase") if self.junit.exists() else ():
            name = case.get("name", "").replace("[chromium]", "").replace("chromium-", "")
            marks = [mark for mark in case if mark.tag in ("failure", "error", "skipped")]
            text = "\n".join(f"{mark.get('message')}\n{mark.text}" for mark in marks)
            results[name] = (marks[0].tag if marks else "passed", text)
        return results


def _stream():
    return TemporaryFile("w+", encoding="utf-8")


def _text_of(stream):
    stream.seek(0)
    return stream.read()


def copy_of(project, user_project):
    shutil.copytree(project.root, user_project.root, dirs_exist_ok=True)
    return user_project
