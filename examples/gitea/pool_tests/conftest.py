"""Whole pytest runs, attached to one Gitea, that share one pool of two repositories."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[1]
TABLE = """
[tool.trivet.suites.pool]
kind = "live"
tests = "tests"
url = "{url}"
discover = "plumbing:discover"
login.member = "server.account:authorization"
forges.gitea.owner = "journeys"
pools.repositories = {{ slots = "trivet:Repositories", size = 2, wait = 60 }}
"""


class Machine:
    """A checkout and a temporary folder of its own: it shares only the server with others."""

    def __init__(self, folder, url, tests):
        self.folder = folder
        (folder / "tests").mkdir()
        (folder / "tmp").mkdir()
        (folder / "pyproject.toml").write_text(TABLE.format(url=url))
        shutil.copy(Path(__file__).with_name("holders.py"), folder / "tests" / "test_holders.py")
        self._tests = tests
        self._env = {k: v for k, v in os.environ.items() if not k.startswith(("PYTEST", "TRIVET"))}
        path = os.pathsep.join(filter(None, [str(EXAMPLE), os.environ.get("PYTHONPATH")]))
        self._env |= {"TMPDIR": str(folder / "tmp"), "PYTHONPATH": path}

    def start(self, *args, **env):
        unused = ["-pno:asyncio", "-pno:django", "-pno:hypothesispytest"]
        return self._start("pytest", "tests", *unused, "-k", self._tests, *args, **env)

    def pytest(self, *args, **env):
        return self.finish(self.start(*args, **env))

    def clean(self):
        return self.finish(self._start("trivet", "clean"))

    def finish(self, process):
        with process:
            try:
                output, _ = process.communicate(timeout=100)
            finally:
                process.kill()
        return process.returncode, output

    def _start(self, program, *args, **env):
        return subprocess.Popen(
            [Path(sys.executable).with_name(program), *args],
            cwd=self.folder,
            env=self._env | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )


@pytest.fixture
def machine(api, base_url, tmp_path_factory):
    """`machine(name)` runs the tests of that name in holders.py."""
    yield lambda tests: Machine(tmp_path_factory.mktemp("machine"), base_url, tests)
    for repository in api.read_all("/api/v1/orgs/journeys/repos"):
        api.delete(f"/api/v1/repos/{repository['full_name']}").raise_for_status()
