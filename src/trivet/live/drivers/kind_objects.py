"""Pure decisions about Kubernetes objects, as `kubectl --output json` prints them."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from trivet.config.containers import ClusterSettings
from trivet.live.drivers.stack import choose

_NEXT = re.compile(r"\S")


def objects_in(output: str) -> list[Any]:
    """kubectl prints nothing, one object, a List, or several objects one after another."""
    objects: list[Any] = []
    position = 0
    while start := _NEXT.search(output, position):
        document, position = json.JSONDecoder().raw_decode(output, start.start())
        if document["kind"] == "List":
            objects += document["items"]
        else:
            objects.append(document)
    return objects


def title(item: Any) -> str:
    return f"{item['kind']} {item['metadata'].get('name')}"


def application(heading: str, settings: ClusterSettings, objects: list[Any]) -> tuple[Any, int]:
    """Return the Service that tests open, and its port."""
    services = {
        item["metadata"]["name"]: item
        for item in objects
        if (item["apiVersion"], item["kind"]) == ("v1", "Service")
    }
    what = "Service in the manifests"
    service = choose(f"{heading} cluster.service", settings.service, services, what)
    ports = {
        str(each["port"]): each["port"]
        for each in service["spec"].get("ports", ())
        if each.get("protocol", "TCP") == "TCP"
    }
    what = f"TCP port of {title(service)}"
    return service, choose(f"{heading} cluster.port", settings.port, ports, what)


def pulled_anyway(objects: Iterable[Any], loaded: Iterable[str]) -> Iterator[str]:
    """Name each use of a loaded image that a node would replace with a registry's copy."""
    names = set(map(_full_name, loaded))
    for item in objects:
        for container in containers_of(item.get("spec")):
            image = container.get("image")
            if not isinstance(image, str):
                continue
            name = _full_name(image)
            default = "Always" if name.endswith(":latest") else "IfNotPresent"
            if name in names and container.get("imagePullPolicy", default) == "Always":
                yield f"{image} in {title(item)}"


def containers_of(value: Any) -> Iterator[Any]:
    """Yield the containers at any depth, since an object that is not validated has any shape."""
    if isinstance(value, list):
        for each in value:
            yield from containers_of(each)
    elif isinstance(value, dict):
        for key, inner in value.items():
            if key in ("initContainers", "containers") and isinstance(inner, list):
                yield from (each for each in inner if isinstance(each, dict))
            else:
                yield from containers_of(inner)


def keep_finished_jobs(objects: Iterable[Any]) -> None:
    """Stop Kubernetes from deleting a Job before its result and its log have been read."""
    for item in objects:
        is_job = (item["apiVersion"], item["kind"]) == ("batch/v1", "Job")
        if is_job and isinstance(item.get("spec"), dict):
            item["spec"].pop("ttlSecondsAfterFinished", None)


def _full_name(image: str) -> str:
    name = image.removeprefix("docker.io/").removeprefix("library/")
    return name if ":" in name.rpartition("/")[2] else f"{name}:latest"


def why_it_failed(item: Any) -> str | None:
    """Say why an object will never be ready."""
    if item["apiVersion"] == "batch/v1" and _condition(item, "Failed"):
        return f"{title(item)} failed: {_condition(item, 'Failed').get('message')}"
    if item["kind"] == "Pod" and item.get("status", {}).get("phase") == "Failed":
        return f"{title(item)} failed"
    return None


def why_not_ready(item: Any) -> str | None:
    status = item.get("status") or {}
    match item["apiVersion"], item["kind"]:
        case "apps/v1", "Deployment" | "StatefulSet" | "ReplicaSet":
            wanted, ready = item["spec"]["replicas"], status.get("readyReplicas", 0)
        case "apps/v1", "DaemonSet":
            wanted, ready = status.get("desiredNumberScheduled", 0), status.get("numberReady", 0)
        case "batch/v1", "Job" if not _condition(item, "Complete"):
            return f"{title(item)} has not completed"
        case "v1", "Pod" if not _condition(item, "Ready") and status.get("phase") != "Succeeded":
            return f"{title(item)} is not ready"
        case _, "CustomResourceDefinition" if not _condition(item, "Established"):
            return f"{title(item)} is not established"
        case _:
            return None
    if status.get("observedGeneration", 0) < item["metadata"]["generation"]:
        return f"{title(item)} has not been seen by its controller"
    if ready < wanted:
        return f"{title(item)} has {ready} of {wanted} pods ready"
    if item["kind"] == "Deployment" and status.get("updatedReplicas") != status.get("replicas"):
        return f"{title(item)} still has old pods"
    return None


def pod_problems(pods: Iterable[Any]) -> Iterator[str]:
    """Yield what Kubernetes says about each pod that is stuck, such as ImagePullBackOff."""
    for pod in pods:
        status = pod.get("status", {})
        states = []
        for key in ("initContainerStatuses", "containerStatuses"):
            for container in status.get(key, ()):
                for name, state in container.get("state", {}).items():
                    if name == "waiting" or state.get("exitCode"):
                        states.append(state)
        for condition in status.get("conditions", ()):
            if condition.get("reason") == "Unschedulable":
                states.append(condition)
        for state in states:
            yield f"{title(pod)}: {state.get('reason', '')} {state.get('message', '')}".strip()


def _condition(item: Any, name: str) -> Any:
    conditions = (item.get("status") or {}).get("conditions") or ()
    return next((c for c in conditions if (c["type"], c["status"]) == (name, "True")), None)
