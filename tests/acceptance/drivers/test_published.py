"""Compose files in a real registry, which the real `docker-compose publish` put there."""

import base64
import json
import subprocess
from hashlib import sha256

import httpx
import pytest
from support.containers.archives import COMPOSE_FILE, MANIFEST, Blobs
from support.containers.cluster import responds, server
from support.waiting import wait_until

from trivet.hosting.readiness import free_port

pytestmark = pytest.mark.slow

LOGIN = ("reader", "open sesame")
HTPASSWD = "reader:$2b$04$CZ7Ocwkt.fFajqxRhRzz4e43R6pQ0n/WqKQjlsKfNOfHCTz2BhFzG"  # bcrypt
COMPOSE = """
services:
  web:
    image: shop:1
    command: [python, -m, http.server, --bind, 0.0.0.0, "8000"]
    ports: ["8000"]
"""


@pytest.fixture(scope="module")
def registry(programs, tmp_path_factory):
    folder, address = tmp_path_factory.mktemp("registry"), f"127.0.0.1:{free_port()}"
    (folder / "htpasswd").write_text(HTPASSWD)
    settings = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": str(folder)}},
        "http": {"addr": address},
        "auth": {"htpasswd": {"realm": "tests", "path": str(folder / "htpasswd")}},
    }
    (folder / "settings.yml").write_text(json.dumps(settings))
    with (
        server([programs / "docker-registry", "serve", folder / "settings.yml"], folder / "log"),
        httpx.Client(base_url=f"http://{address}", auth=LOGIN, trust_env=False) as client,
    ):
        wait_until(lambda: responds(client, "/v2/"), f"the registry; see {folder}")
        client.address, client.folder = address, folder
        yield client


@pytest.fixture
def ready(project, engine, registry, tmp_path):
    """Run `trivet ready` on a digest, as a user who has run `docker login`."""
    auths = {registry.address: {"auth": base64.b64encode(":".join(LOGIN).encode()).decode()}}
    (tmp_path / "docker").mkdir()
    (tmp_path / "docker/config.json").write_text(json.dumps({"auths": auths}))

    def ready(digest):
        settings = f"""
            [tool.trivet.suites.live]
            kind = "live"
            tests = "."
            driver = "compose"
            compose.file = "oci://{registry.address}/shop@{digest}"
        """
        return project.write({"pyproject.toml": settings}).trivet("ready")

    return ready


def push(registry, text):
    blobs = Blobs()
    digest = blobs.artifact([blobs.add(COMPOSE_FILE, text.encode())])
    manifest = blobs.pop(digest)
    for key, content in blobs.items():
        upload = httpx.URL(registry.post("/v2/shop/blobs/uploads/").headers["Location"])
        registry.put(upload.copy_add_param("digest", key), content=content).raise_for_status()
    path = f"/v2/shop/manifests/{digest}"
    registry.put(path, content=manifest, headers={"Content-Type": MANIFEST}).raise_for_status()
    return digest


@pytest.mark.parametrize("env_file", ["", "    env_file: web.env\n"], ids=["plain", "env-file"])
def test_what_compose_published_is_brought_up(ready, project, engine, registry, programs, env_file):
    project.write({"src/compose.yaml": COMPOSE + env_file, "src/web.env": "COLOUR=green"})
    flags = ["--yes", "--with-env", "--insecure-registry"]
    publish = [programs / "docker-compose", "publish", *flags, f"{registry.address}/shop:1"]
    subprocess.run(publish, cwd=project.root / "src", env=project.env, check=True)
    published = registry.get("/v2/shop/manifests/1", headers={"Accept": MANIFEST})
    assert len(published.json()["layers"]) == (2 if env_file else 1)

    result = ready(published.headers["Docker-Content-Digest"])

    assert result.returncode == 0, result.stderr
    assert (engine.requests.count("POST /containers/create"), engine.names()) == (1, [])


def test_a_file_that_changed_in_the_registry_is_refused(ready, engine, registry):
    text = COMPOSE + "# one"
    digest = push(registry, text)
    [stored] = registry.folder.glob(f"**/blobs/*/*/{sha256(text.encode()).hexdigest()}/data")
    stored.write_text(COMPOSE + "# two")

    result = ready(digest)

    assert (result.returncode, "was refused: what the registry sent" in result.stderr) == (2, True)
    assert "POST /containers/create" not in engine.requests


def test_a_login_comes_from_dockers_credential_helper(ready, project, registry, tmp_path):
    digest = push(registry, COMPOSE)
    (tmp_path / "docker/config.json").write_text("{}")
    assert f"HTTP 401. Run `docker login {registry.address}`" in ready(digest).stderr

    helper = tmp_path / "docker/docker-credential-vault"
    login = json.dumps({"Username": LOGIN[0], "Secret": LOGIN[1]})
    helper.write_text(f"#!/bin/sh\n[ \"$1 $(cat)\" = 'get {registry.address}' ] && echo '{login}'")
    helper.chmod(0o700)
    project.env["PATH"] += f":{helper.parent}"
    helpers = {"credHelpers": {registry.address: "vault"}}
    (tmp_path / "docker/config.json").write_text(json.dumps(helpers))
    result = ready(digest)
    assert result.returncode == 0, result.stderr
