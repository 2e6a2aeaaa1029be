"""The code that macOS and Windows take, as far as it can run on any system."""

import os
import socket
import sys

import psutil
import pytest
from support.waiting import wait_until

from trivet.hosting import processes, readiness
from trivet.live.drivers import user_driver
from trivet.live.surface import Surface
from trivet.run import operating_system
from trivet.run.cleanup import Command
from trivet.run.run import Run
from trivet.support.origins import Origin

SLOW_TO_STOP = """
import os, signal, sys, time
from pathlib import Path

def finish(*_):
    time.sleep(0.2)  # as a database does, while it writes its files
    Path("finished").touch()
    sys.exit()

signal.signal(signal.SIGTERM, finish)
print(os.getpid())
signal.pause()
"""
DRIVER = """
from pathlib import Path
from trivet import Driver

class Shop(Driver):
    def start(self): return "http://127.0.0.1:1"
    def stop(self): Path("stopped").touch()
"""


@pytest.fixture
def run(tmp_path):
    with Run.begin(tmp_path) as run:
        yield run


def test_without_a_subreaper_a_background_server_is_alive_and_gets_its_grace_period(
    run, tmp_path, monkeypatch
):
    monkeypatch.setattr(operating_system, "ADOPTS_ORPHANS", False)
    (tmp_path / "server.py").write_text(SLOW_TO_STOP)

    launcher = processes.start(run, "server", Command("python server.py &", str(tmp_path)))
    server = psutil.Process(int(wait_until(launcher.output, "the server")))
    wait_until(lambda: launcher.exit_code() == 0, "the shell to exit")

    assert server.ppid() != launcher.pid
    assert not launcher.has_died()
    assert run.end() == []
    assert (tmp_path / "finished").exists()
    assert not operating_system.is_running(server)


def test_without_the_table_of_sockets_another_listener_is_still_named(run, tmp_path, monkeypatch):
    def denied(kind):
        raise psutil.AccessDenied

    monkeypatch.setattr(psutil, "net_connections", denied)
    origin = Origin("http", "127.0.0.1", readiness.free_port())
    line = f"python -m http.server --bind 127.0.0.1 {origin.port}"
    server = processes.start(run, "server", Command(line, str(tmp_path)))
    idle = processes.start(run, "idle", Command("cat", str(tmp_path)))
    wait_until(lambda: readiness.is_listening(origin), "the server")

    assert readiness.other_listener(origin, server) is None
    assert readiness.other_listener(origin, idle).startswith("python")


@pytest.mark.parametrize("name", ["ssh", "limactl"])
def test_a_virtual_machines_forwarder_is_not_another_listener(run, tmp_path, name):
    (tmp_path / name).symlink_to(os.path.realpath(sys.executable))
    origin = Origin("http", "127.0.0.1", readiness.free_port())
    line = f"./{name} -m http.server --bind 127.0.0.1 {origin.port}"
    processes.start(run, "forwarder", Command(line, str(tmp_path)))
    wait_until(lambda: readiness.is_listening(origin), "the forwarder")
    docker = processes.start(run, "docker run", Command("cat", str(tmp_path)))

    assert readiness.other_listener(origin, docker) is None


def test_on_macos_a_process_is_still_found_after_the_clock_is_set(monkeypatch):
    monkeypatch.setattr(psutil, "LINUX", False)
    monkeypatch.setattr(psutil, "MACOS", True)
    identity = operating_system.identify(os.getpid())
    # psutil then adds the step to every start time.
    create_time = psutil.Process.create_time
    monkeypatch.setattr(psutil.Process, "create_time", lambda process: create_time(process) + 90)

    assert operating_system.find(identity)
    assert not operating_system.find(identity | {"started": identity["started"] - 1})


def test_without_signals_a_driver_is_still_stopped(run, tmp_path):
    (tmp_path / "deploy.py").write_text(DRIVER)
    spec = user_driver.DriverSpec(
        reference="deploy:Shop",
        setting="driver",
        root=tmp_path,
        port=1,
        run_id=run.id,
        workdir=run.workdir,
        surface=Surface(),
        news_file=tmp_path / "news",
        stops_by_signal=False,
    )
    user_driver.start(run, "driver", spec, {}, timeout=60)

    assert run.end() == []
    assert spec.reported("should_stop")
    assert (tmp_path / "stopped").exists()


def test_the_system_gives_nobody_else_the_port_of_a_server_that_is_starting():
    promised = {readiness.free_port() for _ in range(500)}

    for _ in range(2000):
        with socket.create_server(("127.0.0.1", 0)) as other:
            assert other.getsockname()[1] not in promised
