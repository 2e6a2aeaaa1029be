"""`python -m scenario up`, as someone runs it to look at Fleet."""

import socket
import subprocess
import sys

import httpx
import psutil
import pytest
from support.waiting import wait_until

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("surface", "processes", "targets"), [("full", 2, 11), ("lite", 1, 0)])
def test_a_surface_runs_its_processes_and_leaves_nothing(tmp_path, surface, processes, targets):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    options = [f"--port={port}", f"--surface={surface}", f"--workdir={tmp_path}"]
    command = [sys.executable, "-m", "scenario", "up", *options]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as up,
        httpx.Client(base_url=url, trust_env=False) as fleet,
    ):
        try:
            assert up.stdout.readline() == f"Fleet ({surface}) is at {url}\n"
            children = psutil.Process(up.pid).children()
            assert len(children) == processes
            assert fleet.get("/api/services/page/1").json()["total"] == 11
            wait_until(
                lambda: fleet.get("/api/targets/page/1").json()["total"] == targets, "targets"
            )
        finally:
            up.terminate()
    assert not any(child.is_running() for child in children)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        ("up --port {busy}", "port {busy} cannot be used: Address already in use"),
        ("up --port 99999", "--port must be from 1 to 65535"),
        ("up --surface tiny", "invalid choice: 'tiny'"),
        ("up --port {busy} --workdir missing", "--workdir missing is not a folder"),
        ("export file/demo", "Not a directory"),
    ],
)
def test_a_mistake_is_explained_in_one_line(tmp_path, args, reason):
    (tmp_path / "file").touch()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        busy = listener.getsockname()[1]
        command = [sys.executable, "-m", "scenario", *args.format(busy=busy).split()]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    [line] = done.stderr.splitlines()
    assert reason.format(busy=busy) in line
    assert done.returncode == 2
