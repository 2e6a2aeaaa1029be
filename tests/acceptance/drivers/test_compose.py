"""The driver `compose`, with the real `docker` and `docker-compose` and a stand-in engine."""

import os
import re
import signal

import psutil
import pytest
from support.containers.fleet import run_fleets_journeys
from support.waiting import wait_until

from trivet.run.operating_system import is_running

pytestmark = pytest.mark.slow

SETTINGS = """
    [tool.trivet.suites.live]
    kind = "live"
    tests = "journeys"
    driver = "compose"
    compose.service = "web"
"""
COMPOSE = """
    name: shop
    services:
      web:
        image: shop:1
        command: [python, -m, http.server, --bind, 0.0.0.0, --directory, /data, "8000"]
        ports: ["8000"]
        configs: [{source: page, target: /data/index.html}]
        volumes: ["uploads:/uploads"]
        healthcheck:
          test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8000))"]
          start_period: 1m
      api:
        image: shop:1
        command: [python, -m, http.server, --bind, 0.0.0.0, "8001"]
        ports: ["127.0.0.1::8001"]
        healthcheck:
          test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8001))"]
          start_period: 1m
      migrate:
        image: shop:1
        command: [python, -c, "print('migrated with ${DB_PASSWORD:-nothing}')"]
    configs:
      page: {content: "<title>Shop</title><h1>Open</h1>"}
    volumes:
      uploads: {}
"""
LABEL = "com.docker.compose.project"


@pytest.fixture
def shop(project, engine):
    """A project beside a developer's own copy of its stack."""
    engine.add_container("shop-web-1", {"Labels": {LABEL: "shop"}})
    engine.volumes["1"] = {"Id": "1", "Name": "shop_uploads", "Labels": {LABEL: "shop"}}
    test = "def test_it(base_url): ..."
    project.write({"pyproject.toml": SETTINGS, "compose.yaml": COMPOSE, "journeys/test_a.py": test})
    return project


def assert_only_the_developers_stack_is_left(engine):
    assert engine.names() == ["shop-web-1", "shop_uploads"]


def test_five_lines_of_settings_run_a_journey(shop, engine):
    test = """
        from playwright.sync_api import expect

        def test_home(page, services):
            page.goto("/")
            expect(page.get_by_role("heading")).to_have_text("Open")
            page.goto(services["api"])
            expect(page.get_by_role("heading")).to_contain_text("Directory listing")
    """
    outcome = shop.write({"journeys/test_a.py": test}).pytest()

    assert outcome.code == 0, outcome.output
    outcome.assert_passed("test_home")
    assert engine.requests.count("POST /containers/create") == 3
    assert_only_the_developers_stack_is_left(engine)
    assert not (shop.root / "reports").exists()
    assert list(shop.temp.glob("trivet-*")) == []


def test_a_failure_saves_each_log_without_its_secrets(shop, engine):
    shop.env["DB_PASSWORD"] = "correct-horse-battery"
    shop.write(
        {
            "pyproject.toml": SETTINGS + '    secrets = ["DB_PASSWORD"]',
            "journeys/test_a.py": "def test_it(api): api.get('/gone').raise_for_status()",
        }
    )
    outcome = shop.pytest("-n", "2")

    [folder] = (shop.root / "reports/logs").iterdir()
    logs = {file.name: file.read_text() for file in folder.iterdir()}
    assert f"Service logs saved in {folder}: 3" in outcome.output
    assert sorted(logs) == ["api-1.log", "migrate-1.log", "web-1.log"]
    assert "GET /gone" in logs["web-1.log"]
    assert re.search(r"(?s)Output of live's container web-1.*GET /gone", outcome.output)
    assert "migrated with" in logs["migrate-1.log"]
    assert "correct-horse" not in logs["migrate-1.log"]
    assert_only_the_developers_stack_is_left(engine)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (
            "start_period: 1m\n      migrate:",
            "start_period: 1m\n      db:\n        image: db\n"
            "        command: [python, -c, \"exit('disk full')\"]\n      migrate:",
            r"Service db exited with 1\.\nIts log ends with:\n  \| disk full",
        ),
        (
            "import socket; socket.create_connection(('127.0.0.1', 8001))\"]\n"
            "          start_period: 1m",
            "exit('no database')\"]",
            r"Service api is unhealthy\. Its last health check said:\n  \| no database",
        ),
    ],
    ids=["exited", "unhealthy"],
)
def test_a_service_that_fails_to_start_is_named(shop, engine, old, new, reason):
    result = shop.write({"compose.yaml": COMPOSE.replace(old, new)}).trivet("ready")

    assert result.returncode == 2
    assert re.search(reason, result.stderr), result.stderr
    assert list(shop.root.glob("reports/logs/*/web-1.log"))
    assert_only_the_developers_stack_is_left(engine)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("uploads: {}", "uploads: {name: shop_uploads}", "already exists: volume shop_uploads."),
        (
            'ports: ["8000"]',
            'ports: ["8000"]\n        container_name: shop-web-1',
            "container shop",
        ),
        ('ports: ["8000"]', "", "'web' is not a service that publishes a port"),
        ('ports: ["8000"]', "prots: []", "'prots' not allowed"),
    ],
    ids=["volume", "container", "port", "invalid"],
)
def test_a_refusal_changes_nothing(shop, engine, old, new, reason):
    result = shop.write({"compose.yaml": COMPOSE.replace(old, new)}).trivet("ready")

    assert (result.returncode, reason in result.stderr) == (2, True), result.stderr
    assert {each.split()[0] for each in engine.requests} <= {"GET", "HEAD"}


def test_the_url_setting_gets_the_published_port(shop, engine):
    settings = SETTINGS + '    url = "http://localhost:{port}"'
    test = "def test_it(base_url): open('url', 'w').write(base_url)"
    shop.write({"pyproject.toml": settings, "journeys/test_a.py": test}).pytest()
    assert shop.lines("url") == [f"http://localhost:{engine.workloads.ports[8000]}"]


def test_a_file_saved_on_windows_works(shop):
    file = shop.root / "compose.yaml"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    result = shop.trivet("ready")
    assert result.returncode == 0, result.stderr


def test_a_container_that_ends_fails_the_run(shop, engine):
    test = """
        import pathlib, time

        def test_it(base_url):
            pathlib.Path("started").touch()
            while not pathlib.Path("ended").exists():
                time.sleep(0.01)
    """
    with shop.write({"journeys/test_a.py": test}).start() as run:
        wait_until((shop.root / "started").exists, "the test", 90)
        [web] = [key for key, each in engine.containers.items() if "live-web" in each["Name"]]
        engine.processes[web].kill()
        wait_until(lambda: list(shop.temp.glob("*/.trivet/*container*.exit")), "the watcher")
        (shop.root / "ended").touch()
        output = run.communicate()[0]

    assert run.returncode == 1
    assert "died in mid-run: live's container web" in output
    assert "Its container exited with 137." in output


def test_a_run_killed_during_up_leaves_nothing(shop, engine):
    engine.may_start.clear()
    with shop.start() as run:
        wait_until(lambda: any(each.endswith("/start") for each in engine.requests), "`up`", 90)
        assert len(engine.names()) == 7
        os.kill(run.pid, signal.SIGKILL)
    wait_until(lambda: not list(shop.temp.glob("trivet-*")), "the clean-up", 90)

    assert_only_the_developers_stack_is_left(engine)


def test_trivet_clean_removes_a_stack_from_the_engine_that_has_it(shop, engine, tmp_path):
    test = "import time\ndef test_it(base_url): open('started', 'w'); time.sleep(600)"
    with shop.write({"journeys/test_a.py": test}).start() as run:
        wait_until((shop.root / "started").exists, "the test", 90)
        everything = [psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True)]
        for process in sorted(everything, key=lambda p: "trivet.run.cleanup" not in p.cmdline()):
            process.kill()
    wait_until(lambda: not any(map(is_running, everything)), "the processes to end")
    assert len(engine.names()) == 7
    shop.env["DOCKER_HOST"] = f"unix://{tmp_path}/other.sock"
    (shop.root / "compose.yaml").unlink()

    result = shop.trivet("clean")

    assert result.returncode == 0, result.stdout + result.stderr
    assert_only_the_developers_stack_is_left(engine)


def test_fleets_journeys_pass_on_its_compose_file(project, engine):
    image = "registry.test/fleet@sha256:" + "ab" * 32
    outcome = run_fleets_journeys(project, "compose", image)

    assert outcome.code == 0, outcome.output
    assert "'compose' does not provide operational-target, so tests were skipped" in outcome.output
    assert engine.requests.count("POST /containers/create") == 2
    assert engine.names() == []
