"""What the driver `kind` decides from an image's archive and from Kubernetes objects."""

import pytest
from support.containers.archives import Image

from trivet.config.containers import ClusterSettings
from trivet.errors import ConfigError, SetupError
from trivet.live.drivers import kind_objects
from trivet.live.drivers.oci import verified_image_id

AMD, ARM = "linux/amd64", "linux/arm64"
DONE = [{"type": name, "status": "True"} for name in ("Complete", "Ready", "Established")]


@pytest.fixture
def verify(tmp_path):
    def verify(content, platform=AMD):
        (tmp_path / "image.tar").write_bytes(content)
        return verified_image_id(tmp_path / "image.tar", "shop:1", platform)

    return verify


def test_a_whole_archive_gives_the_id_of_the_nodes_platform(verify):
    image = Image(AMD, ARM, "unknown/unknown")
    assert verify(image.archive(), ARM) == image.parts[ARM]["config"]
    one = image.archive(only=AMD, without=image.parts[ARM].values())
    assert verify(one) == image.parts[AMD]["config"]


@pytest.mark.parametrize(
    ("part", "role"),
    [("manifest", "the manifest"), ("config", "the configuration"), ("layer", "a layer")],
)
def test_a_missing_blob_is_named_even_on_another_platform(verify, part, role):
    image = Image(AMD, ARM)
    digest = image.parts[ARM][part]
    with pytest.raises(SetupError, match=f"shop:1 .* lacks {role} of the platform {ARM}, {digest}"):
        verify(image.archive(without=[digest]))


def test_any_other_archive_is_refused(verify):
    whole, damaged = Image(AMD).archive(), Image(AMD)
    damaged.blobs[damaged.parts[AMD]["layer"]] = b"linux/amd65"
    for content, reason in [
        (Image(ARM, "unknown/unknown").archive(), f"platform, {AMD}. It has: {ARM}.$"),
        (damaged.archive(), "a layer of the platform linux/amd64 does not match"),
        (Image(AMD).archive(without=["index.json"]), "no index.json, which Docker writes from"),
        (whole.replace(b'"manifests"', b'"manifests '), "an invalid manifest"),
        (whole[:600], "cannot be loaded"),
        (b"", "cannot be loaded"),
    ]:
        with pytest.raises(SetupError, match=reason):
            verify(content)


def item(kind, version="apps/v1", spec=None, **status):
    return {
        "apiVersion": version,
        "kind": kind,
        "metadata": {"name": "web", "generation": 2},
        "spec": spec or {"replicas": 2},
        "status": {"observedGeneration": 2, **status},
    }


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (item("Deployment", readyReplicas=2, replicas=2, updatedReplicas=2), None),
        (item("Deployment", readyReplicas=2, replicas=3, updatedReplicas=1), "still has old pods"),
        (item("Deployment", spec={"replicas": 0}), None),
        (item("StatefulSet", readyReplicas=1), "has 1 of 2 pods ready"),
        (item("DaemonSet", desiredNumberScheduled=1), "has 0 of 1 pods ready"),
        (item("DaemonSet", observedGeneration=1), "has not been seen by its controller"),
        (item("Job", "batch/v1"), "has not completed"),
        (item("Job", "batch/v1", conditions=DONE), None),
        (item("Job", "jobs.test/v1"), None),
        (item("Pod", "v1", conditions=[{"type": "Ready", "status": "False"}]), "is not ready"),
        (item("Pod", "v1", phase="Succeeded"), None),
        (item("CustomResourceDefinition", conditions=None), "is not established"),
        (item("CustomResourceDefinition", conditions=DONE), None),
    ],
)
def test_when_an_object_is_ready(given, reason):
    assert kind_objects.why_not_ready(given) == (reason and f"{given['kind']} web {reason}")


@pytest.mark.parametrize(
    ("container", "is_pulled"),
    [
        ({"image": "shop"}, True),
        ({"image": "docker.io/library/shop:latest"}, True),
        ({"image": "shop", "imagePullPolicy": "Never"}, False),
        ({"image": "registry.test:5000/api:1"}, False),
        ({"image": "registry.test:5000/api:1", "imagePullPolicy": "Always"}, True),
        ({"image": "postgres"}, False),
    ],
)
def test_a_loaded_image_that_a_node_would_pull_anyway(container, is_pulled):
    template = {"template": {"spec": {"initContainers": [container]}}}
    objects = [
        item("Pod", spec={"containers": [container]}),
        item("Deployment", spec=template),
        item("CronJob", spec={"jobTemplate": {"spec": template}}),
    ]
    found = kind_objects.pulled_anyway(objects, ["shop:latest", "registry.test:5000/api:1"])
    assert len(list(found)) == (3 if is_pulled else 0)


@pytest.mark.parametrize(
    "spec",
    [
        {"containers": {"image": "other"}},
        {"containers": ["shop", {"image": None}, {"image": {"repository": "shop"}}]},
        {"template": {"spec": None}},
        {"jobTemplate": "nightly"},
        ["shop"],
    ],
)
def test_an_object_of_another_shape_is_left_for_the_cluster_to_judge(spec):
    assert list(kind_objects.pulled_anyway([item("Widget", spec=spec)], ["shop:latest"])) == []


def test_a_pod_is_found_anywhere_in_a_custom_resource():
    spec = {"workers": [{"podTemplate": {"containers": [{"image": "shop"}]}}]}
    found = kind_objects.pulled_anyway([item("Widget", spec=spec)], ["shop:latest"])
    assert list(found) == ["shop in Widget web"]


def test_the_service_and_port_need_naming_only_if_there_is_a_choice():
    service = item("Service", "v1", {"ports": [{"port": 80}, {"port": 9090}]})
    objects = [service, item("Service", "serving.test/v1")]
    assert kind_objects.application("[live]", ClusterSettings(port=80), objects) == (service, 80)
    with pytest.raises(ConfigError, match=r"cluster.port must be set: .* \(80, 9090\)"):
        kind_objects.application("[live]", ClusterSettings(), objects)
    with pytest.raises(ConfigError, match="there is no Service in the manifests"):
        kind_objects.application("[live]", ClusterSettings(), objects[1:])
