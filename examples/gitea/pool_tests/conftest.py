"""Whole pytest runs, attached to one Gitea, that share one pool of two repositories."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from server import account
from trivet import Api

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


@pytest.fixture(scope="session")
def server_folder():
    """Not under pytest's own temporary folder, which an unprivileged Gitea cannot enter."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o711)
        yield Path(name)


@pytest.fixture(scope="session")
def server(server_folder):
    """An API client for a Gitea that is started and seeded for these tests."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with ExitStack() as stack:
        command = [sys.executable, "-m", "server", str(port)]
        env = os.environ | {"TMPDIR": str(server_folder)}
        process = stack.enter_context(subprocess.Popen(command, cwd=EXAMPLE, env=env))
        stack.callback(process.terminate)
        api = Api(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=30)
        stack.enter_context(api)
        deadline = time.monotonic() + 60
        while not is_seeded(api):
            assert process.poll() is None, "Gitea ended"
            assert time.monotonic() < deadline, "Gitea was not seeded in 60 s"
            time.sleep(0.1)
        api.headers.update(account.authorization(api))
        yield api


def is_seeded(api):
    try:
        labels = api.get("/api/v1/orgs/journeys/labels", auth=(account.USER, account.PASSWORD))
    except httpx.TransportError:
        return False
    return labels.is_success and bool(labels.json())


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
def machine(server, tmp_path_factory):
    """`machine(name)` runs the tests of that name in holders.py."""
    yield lambda tests: Machine(tmp_path_factory.mktemp("machine"), server.base_url, tests)
    for repository in server.read_all("/api/v1/orgs/journeys/repos"):
        server.delete(f"/api/v1/repos/{repository['full_name']}").raise_for_status()
