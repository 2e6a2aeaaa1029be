"""What the driver `compose` decides from settings, Compose's model and a published artifact."""

import pytest
from support.containers.archives import COMPOSE_FILE, Blobs

from trivet.config.containers import Artifact, ComposeSettings
from trivet.errors import ConfigError, SetupError
from trivet.live.drivers import compose
from trivet.live.drivers.compose import Resource
from trivet.live.drivers.compose_artifact import verified_files
from trivet.live.drivers.stack import is_older

CONFIG = {
    "services": {
        "web": {"ports": [{"target": 80}, {"target": 443}], "container_name": "front"},
        "api": {"ports": [{"target": 8000, "protocol": "tcp"}, {"target": 53, "protocol": "udp"}]},
        "db": {},
    },
    "volumes": {"data": {"name": "pgdata"}, "cache": {"name": "shared", "external": True}},
    "networks": {"default": {"name": "run_default"}},
}
ENV_FILE = "application/vnd.docker.compose.envfile"


@pytest.mark.parametrize(
    ("existing", "is_conflict"),
    [
        (Resource("container", "anything", "run"), True),
        (Resource("container", "run-web-1"), True),
        (Resource("network", "run"), True),
        (Resource("volume", "run_old"), True),
        (Resource("container", "front", "shop"), True),
        (Resource("volume", "pgdata", "shop"), True),
        (Resource("network", "run_default", "shop"), True),
        (Resource("volume", "shared"), False),
        (Resource("network", "pgdata"), False),
        (Resource("container", "runner"), False),
        (Resource("container", "run-2-web-1", "run-2"), False),
    ],
    ids=str,
)
def test_what_already_has_a_name_of_the_project(existing, is_conflict):
    assert compose.conflicts("run", CONFIG, [existing]) == [existing] * is_conflict


def test_the_service_and_port_need_naming_only_if_there_is_a_choice():
    def application(config, **settings):
        return compose.application("[live]", ComposeSettings(**settings), config)

    assert application({"services": {"api": CONFIG["services"]["api"], "db": {}}}) == ("api", 8000)
    assert application(CONFIG, service="web", port=443) == ("web", 443)
    for config, settings, reason in [
        (CONFIG, {}, r"compose.service must be set: .* \(api, web\)"),
        (CONFIG, {"service": "wbe"}, "Did you mean 'web'"),
        (CONFIG, {"service": "web"}, r"compose.port must be set: .* \(443, 80\)"),
        (CONFIG, {"service": "api", "port": 53}, "'53' is not a container port"),
        ({"services": {"db": {}}}, {}, "there is no service that publishes a port"),
    ]:
        with pytest.raises(ConfigError, match=reason):
            application(config, **settings)


@pytest.mark.parametrize(
    ("status", "code", "health", "failure", "waiting"),
    [
        ("running", 0, None, None, []),
        ("running", 0, "healthy", None, []),
        ("running", 0, "starting", None, ["db has not passed its health check"]),
        ("running", 0, "unhealthy", "Service db is unhealthy.", []),
        ("exited", 0, "unhealthy", None, []),
        ("exited", 3, None, "Service db exited with 3.", []),
        ("restarting", 1, None, None, ["db is restarting"]),
        ("created", 0, None, None, ["db is created"]),
    ],
)
def test_a_containers_state(status, code, health, failure, waiting):
    container = {
        "Config": {"Labels": {"com.docker.compose.service": "db"}},
        "State": {"Status": status, "ExitCode": code, "Health": health and {"Status": health}},
    }
    assert compose.why_it_failed(container) == failure
    assert list(compose.still_starting([container])) == waiting


@pytest.mark.parametrize(
    ("addresses", "engine", "url"),
    [
        (["::", "0.0.0.0"], "unix:///run/engine.sock", "http://127.0.0.1:5001"),
        (["::1"], "npipe:////./pipe/engine", "http://[::1]:5000"),
        (["127.0.0.2"], "unix:///run/engine.sock", "http://127.0.0.2:5000"),
        (["0.0.0.0"], "tcp://engine.test:2376", "http://engine.test:5000"),
        (["0.0.0.0"], "ssh://me@engine.test", "http://engine.test:5000"),
    ],
)
def test_where_a_published_port_is(addresses, engine, url):
    bindings = [{"HostIp": each, "HostPort": str(n)} for n, each in enumerate(addresses, 5000)]
    ports = {"80/tcp": bindings, "53/udp": bindings, "9000/tcp": None}
    assert compose.published({"NetworkSettings": {"Ports": ports}}, engine) == {80: url}


def test_only_a_version_that_is_known_to_be_old_is_refused():
    versions = ["1.29.2", "v2.9.0", "2.20.0", "5.0.1-desktop.1", "dev", "1a2b3c4"]
    assert [each for each in versions if is_older(each, (2, 20))] == ["1.29.2", "v2.9.0"]


def read(blobs, digest):
    artifact = Artifact("registry.test", "shop", digest)
    return verified_files(artifact, lambda path: blobs[path.partition("/")[2]])


def env_file(blobs, name):
    return blobs.add(ENV_FILE, b"A=1", annotations={"com.docker.compose.envfile": name})


def test_an_artifact_gives_its_compose_file_and_env_files():
    blobs = Blobs()
    digest = blobs.artifact([blobs.add(COMPOSE_FILE, b"services:"), env_file(blobs, "ab.env")])
    assert read(blobs, digest) == {"compose.yaml": b"services:", "ab.env": b"A=1"}


def test_an_artifact_in_the_format_of_oci_1_0_is_known_by_its_config():
    blobs = Blobs()
    config = blobs.add("application/vnd.docker.compose.config.empty.v1+json", b"{}")
    digest = blobs.manifest(config, [blobs.add(COMPOSE_FILE, b"services:")])["digest"]
    assert read(blobs, digest) == {"compose.yaml": b"services:"}


def test_any_other_artifact_is_refused():
    blobs = Blobs()
    file, changed = blobs.add(COMPOSE_FILE, b"services:"), blobs.add(COMPOSE_FILE, b"one")
    swapped = blobs.artifact([file, file, file])
    blobs[changed["digest"]], blobs[swapped] = b"two", blobs[blobs.artifact([file])]
    for digest, reason in [
        (blobs.artifact([file], "application/x-chart"), "artifactType is 'application/x-chart'"),
        (blobs.artifact([file], None), "artifactType is missing"),
        (blobs.artifact([]), "it has 0 layers"),
        (blobs.artifact([file, file]), "it has 2 layers"),
        (blobs.artifact([file, blobs.add("text/plain", b"")]), "unexpected type 'text/plain'"),
        (blobs.artifact([file, env_file(blobs, "../a.env")]), "unexpected name '../a.env'"),
        (blobs.artifact([changed]), f"sent for {changed['digest']} has the digest sha256:3fc4ccfe"),
        (swapped, f"sent for {swapped} has the digest"),
        (file["digest"], "it is not an OCI manifest"),
    ]:
        with pytest.raises(SetupError, match=reason):
            read(blobs, digest)
