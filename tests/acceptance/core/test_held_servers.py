"""`trivet serve` holds a suite's servers, and `pytest --trivet-reuse` uses them while fresh."""

import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from support.git import git
from support.waiting import wait_until

from trivet.config.project import require_project
from trivet.errors import SetupError
from trivet.held_servers import find_held

BUILD = """
    import shutil, sys
    print("built", file=open("builds.log", "a"))
    shutil.copytree("src", sys.argv[1])
    print("saved too late for this build", file=open("src/index.html", "a"))
"""
TEST = """
    from urllib.request import ProxyHandler, build_opener

    def test_home(base_url):
        print(base_url, file=open("urls.log", "a"))
        assert b"Shop" in build_opener(ProxyHandler({})).open(base_url).read()
"""
LAUNCHER = """
    import http.server, sys, threading

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_POST(self):
            server.socket.close()
            self.send_error(410)
            threading.Event().wait()

    server = http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    server.serve_forever()
"""
SERVERS = {
    "fixed": 'serve = "{workdir}/site"',
    "docs": 'config = "{workdir}/site"',
    "live": 'start = "python -m http.server -b 127.0.0.1 -d {workdir}/site {port}"\n'
    "surfaces.full.capabilities = []\nsurfaces.lite.capabilities = []",
}


def shop(project, kind):
    settings = f'kind = "{kind}"\ntests = "journeys"\nbuild = "python build.py {{workdir}}/site"\n'
    git(project.root, "init")
    return project.write(
        {
            "pyproject.toml": f"[tool.trivet.suites.shop]\n{settings}{SERVERS[kind]}\n",
            ".gitignore": "*.log",
            "build.py": BUILD,
            "src/index.html": "<!doctype html><html lang=en><title>Shop</title><h1>Shop</h1>",
            "journeys/test_home.py": TEST,
        }
    )


@contextmanager
def serving(project):
    with subprocess.Popen(
        [Path(sys.executable).with_name("trivet"), "serve", "shop"],
        cwd=project.root,
        env=project.env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            lines = []
            while " is held at " not in (line := process.stdout.readline()):
                assert line, "".join(lines)
                lines.append(line)
            yield process, line.split()[-1]
        finally:
            process.kill()


def refusal(project, monkeypatch, surface=None):
    monkeypatch.setattr("tempfile.tempdir", str(project.temp))
    settings = require_project(project.root)
    with pytest.raises(SetupError) as error:
        find_held(settings, settings.suites["shop"], surface)
    return str(error.value)


def assert_nothing_is_left(project, url):
    assert list(project.temp.glob("trivet-*")) == []
    with pytest.raises(httpx.ConnectError):
        httpx.get(url, trust_env=False)


def test_tests_reuse_a_held_server_until_it_is_stale(user_project, monkeypatch, tmp_path_factory):
    project = shop(user_project, "live")
    with serving(project) as (process, url):
        project.write({"journeys/test_more.py": "def test_more(): ...", "ignored.log": ""})

        fresh = project.pytest("--trivet-reuse")

        fresh.assert_passed("test_home", "test_more")
        assert "may lack the changes to src/index.html, made as they started: 1" in fresh.output
        assert (project.lines("builds.log"), project.lines("urls.log")) == (["built"], [url])
        assert "on surface 'full', and this run tests 'lite'" in refusal(
            project, monkeypatch, "lite"
        )

        copy = shutil.copytree(project.root, tmp_path_factory.mktemp("other") / "shop")
        other_checkout = require_project(copy)
        with pytest.raises(SetupError, match="no server is held"):
            find_held(other_checkout, other_checkout.suites["shop"], None)

        project.write({"src/index.html": "Bank"})
        stale = project.pytest("--trivet-reuse")

        assert (stale.code, stale.tests) == (4, {})
        assert "is stale: these files have changed: src/index.html." in stale.output

        with (project.root / "pyproject.toml").open("a") as file:
            file.write('env.MODE = "dark"')
        assert "these settings have changed: env." in refusal(project, monkeypatch)

        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0
    assert_nothing_is_left(project, url)
    assert "no server is held for suite 'shop'. Run `trivet serve shop`" in refusal(
        project, monkeypatch
    )


@pytest.mark.slow
def test_a_docs_suite_is_held_once_and_a_kill_leaves_nothing(user_project):
    project = shop(user_project, "docs")
    with serving(project) as (process, url):
        project.pytest("--trivet-reuse", "-k", "test_home").assert_passed("test_home")
        second = project.trivet("serve")

        assert (project.lines("builds.log"), project.lines("urls.log")) == (["built"], [url])
        assert second.returncode == 2
        assert f"Suite 'shop' is already held, by process {process.pid}." in second.stderr
    wait_until(lambda: not list(project.temp.glob("trivet-*")), "the clean-up")
    assert_nothing_is_left(project, url)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["fixed", "docs"])
def test_workers_and_a_scan_use_the_held_build(user_project, kind):
    project = shop(user_project, kind)
    assert "no server is held for suite 'shop'" in project.pytest("--trivet-reuse", "-n1").output
    with serving(project) as (process, url):
        run = project.pytest("--trivet-reuse", "-n1")

        assert run.code == 0, run.output
        assert (project.lines("builds.log"), project.lines("urls.log")) == (["built"], [url])
        process.terminate()
        assert process.wait(30) == 0
    assert_nothing_is_left(project, url)


@pytest.mark.slow
def test_a_process_that_has_stopped_listening_is_not_reused(user_project, monkeypatch):
    settings = 'kind = "fixed"\ntests = "."\nstart = "python launch.py {port}"'
    files = {"pyproject.toml": f"[tool.trivet.suites.shop]\n{settings}", "launch.py": LAUNCHER}
    project = user_project.write(files)
    with serving(project) as (_, url):
        httpx.post(url, trust_env=False)

        assert f"nothing is listening at {url}" in refusal(project, monkeypatch)
