"""Real services, brought up as a suite's table says."""

import tomllib

import httpx
import pytest

from trivet.config.project import parse_project
from trivet.errors import SetupError
from trivet.hosting.deployment import deploy
from trivet.run.run import Run

SERVER = "exec python -m http.server -b 127.0.0.1 {port}"


@pytest.fixture
def run(tmp_path):
    with Run.begin(tmp_path) as run:
        yield run


def suite(folder, keys):
    table = {"suites": {"live": {"kind": "live", "tests": ".", **tomllib.loads(keys)}}}
    return parse_project(folder / "pyproject.toml", table).suites["live"]


def test_build_services_setup_and_application_run_in_order_with_their_addresses(tmp_path, run):
    (tmp_path / "a folder").mkdir()
    (tmp_path / "a folder" / "up").touch()
    fetch = "python -c 'import sys, urllib.request as r; r.urlopen(sys.argv[1])'"
    keys = f"""
        build = "echo build {{second.url}} >> log"
        setup = "{fetch} {{second.url}} && echo setup $FIRST >> log"
        start = "echo app {{port}} >> log; {SERVER}"
        env.FIRST = "{{first.port}}"

        [services.first]
        start = "echo first {{port}} $APP $DEBUG >> ../log; {SERVER}"
        stop = "echo stop >> ../log"
        ready = "{{first.url}}/up"
        cwd = "a folder"
        env = {{ APP = "{{app.url}}", DEBUG = true }}

        [services.second]
        start = "{fetch} {{first.url}}/up && echo second $FIRST >> log; {SERVER}"
    """
    deployment = deploy(suite(tmp_path, keys), run)

    first, second = deployment.services["first"], deployment.services["second"]
    assert deployment.origins == (first, second)
    assert httpx.get(f"{first}/up", trust_env=False).is_success
    assert run.end() == []
    first_port, app_port = httpx.URL(first).port, httpx.URL(deployment.url).port
    assert (tmp_path / "log").read_text().splitlines() == [
        f"build {second}",
        f"first {first_port} {deployment.url} true",
        "second",
        f"setup {first_port}",
        f"app {app_port}",
        "stop",
    ]
    with pytest.raises(httpx.ConnectError):
        httpx.get(first, trust_env=False)


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ('services.db.start = "echo No disk; exit 3"', r"(?s)service db .* exited with 3.*No disk"),
        (
            'services.db = { start = "sleep 60", ready_timeout = 0.1 }',
            r"Waited 0.1 s for 127.0.0.1:\d+ to accept a connection",
        ),
        ('services.db = { start = "true", cwd = "absent" }', "absent: there is no such folder"),
        ('setup = "echo No table; exit 1"', r"(?s)setup .* exited with 1.*No table"),
    ],
)
def test_the_application_does_not_start_after_a_failure(tmp_path, run, keys, reason):
    with pytest.raises(SetupError, match=reason):
        deploy(suite(tmp_path, f'start = "touch started"\n{keys}'), run)
    assert not (tmp_path / "started").exists()
