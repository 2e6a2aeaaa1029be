"""However a run ends, it leaves nothing behind, and touches nothing that is not its own."""

import os
import signal
import socket
from contextlib import suppress

import psutil
import pytest
from support.waiting import wait_until

from trivet.hosting.static_server import serve
from trivet.hosting.static_site import StaticSite

pytestmark = pytest.mark.slow


# The launcher leaves a daemon in a session of its own, as `npm start` and its kin can.
LAUNCHER = """
    import os, subprocess, sys

    server = subprocess.Popen(
        [sys.executable, "-m", "http.server", sys.argv[1], "-b", "127.0.0.1"],
        start_new_session=True,
    )
    print("serving as", server.pid)
    with open("server.pid", "w") as file:
        print(server.pid, file=file)
    if "--wait" in sys.argv:
        server.wait()
"""
TESTS = """
    import multiprocessing, os, pathlib, signal, time, urllib.request
    import pytest

    def test_pass(base_url): assert urllib.request.urlopen(base_url).status == 200
    def test_fail(base_url): assert not base_url
    def test_crash(base_url): os.kill(os.getpid(), signal.SIGKILL)

    def test_held(base_url):
        with open("held", "a") as file:
            print(base_url, file=file)
        while not pathlib.Path("go").exists():
            time.sleep(0.01)
        assert urllib.request.urlopen(base_url).status == 200

    def test_forks(base_url):
        fork = multiprocessing.get_context("fork")
        ended, left = (fork.Process(target=time.sleep, args=[40], daemon=True) for _ in "ab")
        left.start()
        pathlib.Path("fork.pid").write_text(str(left.pid))
        ended.start()
        while ended.is_alive() and left.is_alive():
            ended.terminate()
            ended.join(0.05)
        assert left.is_alive()

    @pytest.fixture
    def visited(base_url): test_server_dies(base_url, 0)

    @pytest.mark.parametrize("n", range(2))
    def test_lost_in_set_up(visited, n): pass

    def test_with_browser(page, base_url): test_held(page.goto("/").url)

    def test_in_a_call(page):
        page.on("console", lambda _: pathlib.Path("held").write_text("yes"))
        page.evaluate("console.log(1); new Promise(() => {})")

    @pytest.mark.parametrize("n", range(5))
    def test_server_dies(base_url, n):
        with urllib.request.urlopen(base_url):
            os.kill(int(pathlib.Path("server.pid").read_text()), signal.SIGKILL)
        while True:
            urllib.request.urlopen(base_url)
"""


def table(start="python launch.py {port}", more="stop = 'echo {run_id} >> stops'"):
    return f"[tool.trivet.suites.app]\nkind = 'live'\ntests = 'e2e'\nstart = '{start}'\n{more}"


@pytest.fixture
def project(user_project):
    files = {"pyproject.toml": table(), "launch.py": LAUNCHER, "e2e/test_app.py": TESTS}
    return user_project.write(files)


def survivors(project):
    """Whatever the run started has inherited its TMPDIR, or a folder in it."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("TMPDIR", "").startswith(str(project.temp)):
                found.append(" ".join(process.cmdline()))
    return found


def assert_nothing_is_left(project):
    assert survivors(project) == []
    assert {path.name for path in project.temp.iterdir() if "pytest-of" not in path.name} == set()
    assert len(project.lines("stops")) == 1


@pytest.mark.parametrize(
    ("args", "code"), [(["-k", "pass"], 0), (["-k", "fail"], 1), (["-k", "crash", "-n", "1"], 1)]
)
def test_a_finished_run_leaves_nothing(project, args, code):
    outcome = project.pytest(*args)

    assert outcome.code == code, outcome.output
    assert_nothing_is_left(project)


@pytest.mark.parametrize(
    ("send", "number", "args"),
    [
        pytest.param(os.killpg, signal.SIGINT, ["-k", "with_browser"], id="Ctrl-C"),
        pytest.param(os.killpg, signal.SIGINT, ["-k", "in_a_call"], id="Ctrl-C in a call"),
        pytest.param(os.kill, signal.SIGTERM, ["-k", "with_browser"], id="SIGTERM"),
        pytest.param(
            os.killpg,
            signal.SIGTERM,
            ["-k", "with_browser", "--tracing=on"],
            id="SIGTERM to the group",
        ),
        pytest.param(os.kill, signal.SIGKILL, ["-k", "with_browser", "-n", "1"], id="SIGKILL"),
        pytest.param(os.killpg, signal.SIGKILL, ["-k", "held"], id="SIGKILL to the group"),
    ],
)
def test_a_run_that_is_cut_short_leaves_nothing(project, send, number, args):
    with project.start(*args) as run:
        wait_until(lambda: project.lines("held"), "the test", seconds=90)
        assert any("http.server" in line for line in survivors(project))
        send(run.pid, number)
        try:
            run.communicate(timeout=60)
        finally:
            run.kill()

    wait_until(lambda: not survivors(project), "the run's processes to end")
    assert run.returncode == (pytest.ExitCode.INTERRUPTED if number == signal.SIGINT else -number)
    assert_nothing_is_left(project)


def test_two_runs_in_one_checkout_do_not_disturb_each_other(project):
    with project.start("-k", "held") as first:
        wait_until(lambda: project.lines("held"), "the first run", seconds=90)
        second = project.pytest("-k", "pass")
        project.write({"go": ""})
        output, _ = first.communicate(timeout=60)

    assert (first.returncode, second.code) == (0, 0), output + second.output
    assert len(set(project.lines("stops"))) == 2


def test_a_port_that_a_stranger_holds_is_neither_adopted_nor_freed(project):
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        port = stranger.getsockname()[1]
        keys = table(f"python launch.py {port}", f"url = 'http://127.0.0.1:{port}'")
        outcome = project.write({"pyproject.toml": keys}).pytest("-k", "pass")

    assert f"127.0.0.1:{port} is already in use" in outcome.failure("test_pass", "error")
    assert project.lines("server.pid") == []


def test_a_stranger_who_takes_the_port_first_is_not_adopted(project):
    project.write({"pyproject.toml": table("echo {port} > port; sleep 600", ""), "index.html": ""})
    with project.start("-k", "pass") as run:
        [port] = wait_until(lambda: project.lines("port"), "the command", seconds=90)
        with serve(StaticSite(root=project.root), int(port)):
            output, _ = run.communicate(timeout=60)

    assert f"(pid {os.getpid()}), not by app's server" in output


def test_a_server_that_dies_is_reported_once_with_its_last_output(project):
    project.write({"pyproject.toml": table("python launch.py {port} --wait", "")})

    outcome = project.pytest("-k", "dies")

    failure = outcome.failure("test_server_dies[0]")
    assert "The server of suite 'app' died in mid-run" in failure
    assert "| serving as" in failure
    assert "Not run: the server" in outcome.failure("test_server_dies[4]", "error")


def test_a_server_lost_in_a_fixture_is_reported_as_dead_although_its_launcher_lives(project):
    project.write({"pyproject.toml": table("python launch.py {port} --wait; sleep 600", "")})

    outcome = project.pytest("-k", "lost_in_set_up")

    assert "died in mid-run" in outcome.failure("test_lost_in_set_up[0]", "error")
    assert "Not run: the server" in outcome.failure("test_lost_in_set_up[1]", "error")


def test_forked_children_neither_end_the_run_nor_keep_it_waiting(project):
    still_alive = """
        import pathlib, psutil

        def pytest_terminal_summary():
            fork = psutil.Process(int(pathlib.Path("fork.pid").read_text()))
            print("the fork lives:", fork.status() != psutil.STATUS_ZOMBIE)
    """

    outcome = project.write({"conftest.py": still_alive}).pytest("-k", "forks")

    outcome.assert_passed("test_forks")
    assert "the fork lives: True" in outcome.output
    assert_nothing_is_left(project)


def test_a_stop_command_that_fails_fails_the_run(project):
    project.write({"pyproject.toml": table(more="stop = 'echo still attached; exit 4'")})

    outcome = project.pytest("-k", "pass")

    assert outcome.code == 1
    assert "exited with 4.\nstill attached" in outcome.output
    assert survivors(project) == []
