"""The scenario as a Compose file and as Kubernetes manifests. Each holds all of its inputs."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from scenario.projections import CLUSTER, input_files, posts
from scenario.surfaces import OPERATIONAL_TARGET, SURFACES

PORT = 8000
_URL = f"http://fleet:{PORT}"
_PINNED = re.compile(r"([^@\s]+@)?sha256:[0-9a-f]{64}")
_SEED = """\
import json, pathlib, sys, httpx
url, file = sys.argv[1:]
# Kubernetes starts this beside Fleet, so the first connections may be refused.
with httpx.Client(base_url=url, transport=httpx.HTTPTransport(retries=8)) as fleet:
    for path, body in json.loads(pathlib.Path(file).read_bytes()):
        fleet.post(path, json=body).raise_for_status()
"""
_HEALTH_CHECK = f"import httpx; httpx.get('http://127.0.0.1:{PORT}/healthz').raise_for_status()"


@dataclass(frozen=True)
class Container:
    command: list[str]
    files: dict[str, str]
    """The text of each file below /data."""
    env: dict[str, str] = field(default_factory=dict)


def _containers(surface: str, domain: str, signing_key: str) -> dict[str, Container]:
    files = input_files(surface)
    cluster = {CLUSTER: files.pop(CLUSTER)} if OPERATIONAL_TARGET in SURFACES[surface] else {}
    flags = ["--host=0.0.0.0", f"--port={PORT}", "--data=/data", "--mermaid=/app/mermaid.js"]
    containers = {
        "fleet": Container(
            ["python", "-m", "fleet", *flags, f"--domain={domain}"],
            files,
            {"FLEET_SIGNING_KEY": signing_key},
        ),
        "seed": Container(
            ["python", "/data/seed.py", _URL, "/data/posts.json"],
            {"seed.py": _SEED, "posts.json": json.dumps(posts(signing_key))},
        ),
    }
    if cluster:
        flags = [f"--url={_URL}", f"--cluster=/data/{CLUSTER}"]
        containers["reconciler"] = Container(["python", "-m", "fleet.reconciler", *flags], cluster)
    return containers


def _key(path: str) -> str:
    return path.replace("/", "-")


def compose_file(image: str, domain: str, signing_key: str) -> str:
    """With no `name` and no bind mount, the file can be published and run under any name."""
    if not _PINNED.fullmatch(image):
        raise ValueError(f"The image {image} is not pinned. Write it as NAME@sha256:DIGEST.")
    containers = _containers("compose", domain, signing_key)
    services: dict[str, dict[str, Any]] = {
        name: {
            "image": image,
            "command": each.command,
            "environment": each.env,
            "configs": [{"source": _key(path), "target": f"/data/{path}"} for path in each.files],
        }
        for name, each in containers.items()
    }
    services["fleet"] |= {
        "ports": [f"127.0.0.1::{PORT}"],
        "healthcheck": {
            "test": ["CMD", "python", "-c", _HEALTH_CHECK],
            "interval": "1s",
            "start_period": "30s",
        },
    }
    services["seed"]["depends_on"] = {"fleet": {"condition": "service_healthy"}}
    configs = {
        _key(path): {"content": text}
        for each in containers.values()
        for path, text in each.files.items()
    }
    # Compose would take a lone `$` for the start of a variable.
    return yaml.safe_dump({"services": services, "configs": configs}).replace("$", "$$")


def manifests(image: str, domain: str, signing_key: str) -> str:
    documents = []
    for name, container in _containers("kind", domain, signing_key).items():
        data = {_key(path): text for path, text in container.files.items()}
        documents.append(_object("v1", "ConfigMap", name, data=data))
        pod = _pod(name, container, image)
        if name == "seed":
            pod["spec"]["restartPolicy"] = "Never"
            spec = {"template": pod, "backoffLimit": 0}
            documents.append(_object("batch/v1", "Job", name, spec=spec))
        else:
            spec = {"template": pod, "selector": {"matchLabels": {"app": name}}}
            documents.append(_object("apps/v1", "Deployment", name, spec=spec))
    spec = {"selector": {"app": "fleet"}, "ports": [{"port": PORT}]}
    return yaml.safe_dump_all([_object("v1", "Service", "fleet", spec=spec), *documents])


def _object(version: str, kind: str, name: str, **fields: object) -> dict[str, object]:
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, **fields}


def _pod(name: str, container: Container, image: str) -> dict[str, Any]:
    spec: dict[str, Any] = {
        "name": name,
        "image": image,
        "imagePullPolicy": "Never",
        "command": container.command,
        "env": [{"name": key, "value": value} for key, value in container.env.items()],
        # One mount a file leaves /data writable, for the database.
        "volumeMounts": [
            {"name": "inputs", "subPath": _key(path), "mountPath": f"/data/{path}"}
            for path in container.files
        ],
    }
    if name == "fleet":
        spec["readinessProbe"] = {"httpGet": {"path": "/healthz", "port": PORT}, "periodSeconds": 1}
    volumes = [{"name": "inputs", "configMap": {"name": name}}]
    return {
        "metadata": {"labels": {"app": name}},
        "spec": {"containers": [spec], "volumes": volumes},
    }
