"""The rendered Compose file and manifests differ by the reconciler, and by nothing else."""

import pytest
import yaml

from scenario import SURFACES
from scenario.containers import compose_file, manifests
from scenario.projections import input_files

IMAGE = "registry.test/fleet@sha256:" + "ab" * 32


def on_compose():
    """Each container's command, environment and files, read back from the rendered text."""
    project = yaml.safe_load(compose_file(IMAGE, "shop", "key"))
    return {
        name: (
            each["command"],
            each["environment"],
            {c["target"]: project["configs"][c["source"]]["content"] for c in each["configs"]},
        )
        for name, each in project["services"].items()
    }


def on_kind():
    objects = list(yaml.safe_load_all(manifests("fleet:test", "shop", "key")))
    data = {each["metadata"]["name"]: each["data"] for each in objects if "data" in each}
    found = {}
    for workload in (each for each in objects if each["kind"] in ("Deployment", "Job")):
        pod = workload["spec"]["template"]["spec"]
        [container], [volume] = pod["containers"], pod["volumes"]
        texts = data[volume["configMap"]["name"]]
        found[container["name"]] = (
            container["command"],
            {each["name"]: each["value"] for each in container["env"]},
            {each["mountPath"]: texts[each["subPath"]] for each in container["volumeMounts"]},
        )
    return found


def test_compose_and_kind_differ_only_by_the_reconciler():
    compose, kind = on_compose(), on_kind()
    assert SURFACES["kind"] - SURFACES["compose"] == {"operational-target"}
    assert "fleet.reconciler" in kind.pop("reconciler")[0]
    assert compose == kind
    assert sorted(compose) == ["fleet", "seed"]


def test_the_containers_get_the_files_that_the_processes_get():
    kind = on_kind()
    files = kind["fleet"][2] | kind["reconciler"][2]
    in_containers = {path.removeprefix("/data/"): text for path, text in files.items()}
    assert in_containers == input_files("full")
    assert len(files) == 16


def test_the_compose_file_can_be_published_and_run_under_any_name():
    project = yaml.safe_load(compose_file(IMAGE, "costs $5", "key"))
    assert sorted(project) == ["configs", "services"]
    assert {key for each in project["configs"].values() for key in each} == {"content"}
    for service in project["services"].values():
        assert not service.keys() & {"volumes", "build", "container_name", "env_file"}
        assert service["image"] == IMAGE
    assert "--domain=costs $$5" in project["services"]["fleet"]["command"]


def test_the_compose_file_refuses_an_image_that_can_move():
    with pytest.raises(ValueError, match="fleet:1 is not pinned"):
        compose_file("fleet:1", "shop", "key")
