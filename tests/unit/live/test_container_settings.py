"""The settings of the drivers `compose` and `kind`, on their own and with surfaces."""

import tomllib
from pathlib import Path

import pytest

from trivet.config.containers import Artifact
from trivet.config.project import parse_project
from trivet.errors import ConfigError
from trivet.live.drivers.stack import stack_name

DIGEST = "sha256:" + "ab" * 32
COMPOSE, KIND = 'driver = "compose"\n', 'driver = "kind"\ncluster.manifests = "k8s"\n'


def suite_with(keys):
    table = {"suites": {"live": {"kind": "live", "tests": ".", **tomllib.loads(keys)}}}
    return parse_project(Path("pyproject.toml"), table).suites["live"]


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        (COMPOSE + 'compose.file = "oci://registry.test/shop:1.2"', "no digest, and a tag can"),
        (COMPOSE + 'compose.file = ["a.yaml", "OCI://registry.test/shop"]', "has no digest"),
        (COMPOSE + 'compose.file = "oci://registry.test/shop@sha256:ab"', "64 hex digits"),
        (COMPOSE + f'compose.file = "oci://shop@{DIGEST}"', "oci://REGISTRY/REPOSITORY@"),
        (COMPOSE + 'compose.file = "{work_dir}/a.yaml"', "Did you mean 'workdir'"),
        (COMPOSE + 'compose.servce = "web"', "Did you mean 'service'"),
        (COMPOSE + 'url = "https://staging.test"', "use {port} in 'url'"),
        (COMPOSE + 'fixture = "live_server"', "remove 'fixture'"),
        ('driver = "kind"', "needs 'cluster.manifests'"),
        (KIND + f'cluster.images = "shop@{DIGEST}"', "must be an image's name and tag"),
        (KIND + 'cluster.images = "registry.test:5000/shop"', "must be an image's name and tag"),
        (KIND + 'cluster.name = "dev"\ncluster.config = "kind.yaml"', "is for a new cluster"),
    ],
)
def test_a_mistake_is_named(keys, reason):
    with pytest.raises(ConfigError, match=reason):
        suite_with(keys)


def test_a_tag_beside_a_digest_is_ignored():
    parsed = Artifact.parse(f"oci://Registry.test:5000/team/shop:1.2@{DIGEST.upper()}")
    assert parsed == ("registry.test:5000", "team/shop", DIGEST)


def test_containers_never_inherit_the_url_of_another_deployment():
    staging = 'url = "https://staging.test"\ncompose.service = "web"\n'
    from_variable = suite_with(staging).on(None, "Compose")
    from_surface = suite_with(staging + 'surfaces.local.driver = "compose"').on("local")
    for suite in (from_variable, from_surface):
        assert (suite.driver, suite.url, suite.compose.service) == ("compose", None, "web")


@pytest.mark.parametrize(
    ("suite", "end"),
    [("live", "live"), ("Año_2 v1.2!", "a-o-2-v1-2"), ("x" * 29 + "_long", "x" * 29)],
)
def test_any_suites_name_gives_a_name_that_compose_and_kubernetes_accept(suite, end):
    assert stack_name("0123456789ab", suite) == f"trivet-0123456789ab-{end}"
