"""Deploys manifests to a kind cluster, through a kubeconfig that belongs to the run."""

import json
import sys
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from trivet.config.base import expand
from trivet.config.live import LiveSuite
from trivet.errors import ConfigError, SetupError
from trivet.hosting import LOOPBACK, processes, readiness
from trivet.hosting.deployment import Deployment, PreparedSuite
from trivet.hosting.readiness import wait_for_response, wait_until_ready
from trivet.live.drivers import kind_objects, port_forward
from trivet.live.drivers.oci import verified_image_id
from trivet.live.drivers.stack import Stack, is_older, quoted
from trivet.run.run import Run
from trivet.support.origins import Origin
from trivet.support.text import did_you_mean

_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_SAVES_ONE_PLATFORM = (1, 48)


class KindStack(Stack):
    cluster: str = ""

    @property
    def is_attached(self) -> bool:
        return self.cluster != self.name

    @property
    def kubeconfig(self) -> Path:
        return self.folder / "kubeconfig"

    @property
    def kubectl(self) -> tuple[str, ...]:
        return "kubectl", "--kubeconfig", str(self.kubeconfig)

    def check(self) -> None:
        self.engine_version()
        self.output("kind", "version")
        self.output("kubectl", "version", "--client")

    def start(self, run: Run, suite: LiveSuite, prepared: PreparedSuite) -> Deployment:
        settings = suite.cluster
        paths = [self._path(prepared, "manifests", each) for each in settings.manifests]
        images = [expand(each, prepared.values) for each in settings.images]
        self.cluster = expand(settings.name or self.name, prepared.values)
        self.env |= {
            "KUBECONFIG": str(self.kubeconfig),
            "KUBECACHEDIR": str(self.folder / "cache"),  # or each run adds to ~/.kube/cache
            "KUBERC": "off",  # the user's preferences can make `delete` ask, and then do nothing
            "KIND_EXPERIMENTAL_PROVIDER": "docker",
        }
        existing = self.output("kind", "get", "clusters").split()
        if settings.name:
            self._attach(run, suite, existing)
        else:
            self._create(run, suite, prepared, existing)
        for image in images:
            self._load(run, image)
        for path in paths:
            objects = self._render(path)
            kind_objects.keep_finished_jobs(objects)
            uses = list(kind_objects.pulled_anyway(objects, images))
            if uses:
                raise ConfigError(
                    f"{path}: a registry's copy would replace the loaded image: {', '.join(uses)}. "
                    "Set `imagePullPolicy: Never`."
                )
            try:
                self._wait(self._apply(run, objects), suite.ready_timeout)
            except SetupError as error:  # kubectl's message names only the rendered copy
                raise SetupError(f"{path}: {error}") from None
        service, port = kind_objects.application(suite.heading, settings, self._applied_objects())
        return self._forward(run, prepared, service, port)

    def logs(self) -> Iterator[tuple[str, str]]:
        for namespace in self._namespaces():
            kubectl = (*self.kubectl, "--namespace", namespace)
            yield f"{namespace}.events", self.output(*kubectl, "get", "events", with_stderr=True)
            for pod in self._get("pods", "--namespace", namespace):
                name = pod["metadata"]["name"]
                for container in (each["name"] for each in kind_objects.containers_of(pod["spec"])):
                    text = self.log(*kubectl, "logs", name, "--container", container)
                    yield f"{namespace}.{name}.{container}", text

    def remove(self) -> None:
        if not self.is_attached:
            self.output("kind", "delete", "cluster", *self._own_cluster())
            return
        problems = []
        # The last goes first, while any operator that must finalise it is still running.
        for file in reversed(self._applied()):
            try:
                # A namespace outlasts its pods' grace period, by default 30 s, by up to half again.
                flags = ("--ignore-not-found", "--timeout", "90s")
                self.output(*self.kubectl, "delete", *flags, "--filename", str(file))
            except SetupError as error:
                problems.append(str(error))
        if problems:
            # The work folder is about to go, and with it the only list of these.
            outside = [
                kind_objects.title(item)
                for item in self._applied_objects()
                if item["metadata"].get("namespace") != self.name
            ]
            advice = f"Delete what remains in the cluster {self.cluster}: {', '.join(outside)}."
            raise SetupError("\n".join([*problems, advice]))

    def _path(self, prepared: PreparedSuite, key: str, text: str) -> Path:
        path = self.root / expand(text, prepared.values)
        if not path.exists():
            raise ConfigError(f"{prepared.suite.heading} cluster.{key}: there is no {path}.")
        return path

    def _own_cluster(self) -> tuple[str, ...]:
        return "--name", self.name, "--kubeconfig", str(self.kubeconfig)

    def _create(
        self, run: Run, suite: LiveSuite, prepared: PreparedSuite, existing: list[str]
    ) -> None:
        if self.name in existing:
            raise SetupError(f"A kind cluster named {self.name} already exists.")
        flags = [*self._own_cluster(), "--wait", "5m"]
        if suite.cluster.config:
            flags += ["--config", str(self._path(prepared, "config", suite.cluster.config))]
        self.record(run, suite)
        self.step(run, "kind", "create", "cluster", *flags)

    def _attach(self, run: Run, suite: LiveSuite, existing: list[str]) -> None:
        if self.cluster not in existing:
            problem = f"there is no kind cluster '{self.cluster}'"
            advice = did_you_mean(self.cluster, existing)
            raise ConfigError(f"{suite.heading} cluster.name: {problem}. {advice}")
        text = self.output("kind", "get", "kubeconfig", "--name", self.cluster)
        self.kubeconfig.write_text(text, encoding="utf-8")
        self.output(*self.kubectl, "config", "set-context", "--current", "--namespace", self.name)
        self.record(run, suite)
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.name}}
        self._apply(run, [namespace])

        def why_not(_: float) -> str | None:
            if self._get("--ignore-not-found", "serviceaccount", "default"):
                return None
            return "it has no service account, which every pod needs"

        wait_until_ready("the new namespace", why_not, suite.ready_timeout, [])

    def _load(self, run: Run, image: str) -> None:
        version = self.engine_version()
        platform = f"{version['Server']['Os']}/{version['Server']['Arch']}"
        # An older Docker has no such flag. The archive's check tells whether it needed one.
        save = ["docker", "image", "save"]
        if not is_older(version["Client"]["ApiVersion"], _SAVES_ONE_PLATFORM):
            save += ["--platform", platform]
        archive = self.folder / "image.tar"
        self.step(run, *save, "--output", str(archive), image)
        saved = verified_image_id(archive, image, platform)
        self.step(run, "kind", "load", "image-archive", "--name", self.cluster, str(archive))
        archive.unlink()
        listed = self.output("kind", "get", "nodes", "--name", self.cluster).split()
        nodes = [each for each in listed if not each.endswith("-external-load-balancer")]
        if not nodes:
            raise SetupError(f"The kind cluster {self.cluster} has no nodes to load {image} onto.")
        for node in nodes:
            found = self.read_json("docker", "exec", node, "crictl", "inspecti", image)
            loaded = found["status"]["id"]
            if loaded != saved:
                raise SetupError(f"After loading, {image} on {node} is {loaded}, and not {saved}.")

    def _render(self, path: Path) -> list[Any]:
        is_kustomization = any((path / name).is_file() for name in _KUSTOMIZATIONS)
        source = ["--kustomize"] if is_kustomization else ["--recursive", "--filename"]
        dry_run = ("create", "--dry-run=client", "--validate=false", "--output", "json")
        return kind_objects.objects_in(self.output(*self.kubectl, *dry_run, *source, str(path)))

    def _apply(self, run: Run, objects: list[Any]) -> Path:
        draft = self.folder / "draft.json"
        draft.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
        if self.is_attached:
            taken = self._get("--ignore-not-found", "--filename", str(draft))
            if taken:
                titles = ", ".join(map(kind_objects.title, taken))
                raise SetupError(
                    f"The manifests would replace what the cluster {self.cluster} already has: "
                    f"{titles}. Remove it, or remove `cluster.name`."
                )
        # From here on, `remove` deletes these objects.
        file = draft.rename(self.folder / f"applied-{len(self._applied()):04}.json")
        flags = ("--server-side", "--force-conflicts")  # a large definition fits only this way
        self.step(run, *self.kubectl, "apply", *flags, "--filename", str(file))
        return file

    def _wait(self, file: Path, timeout: float) -> None:
        def why_not(_: float) -> str | None:
            objects = self._get("--filename", str(file))
            failed = list(filter(None, map(kind_objects.why_it_failed, objects)))
            if failed:
                raise SetupError(f"{'. '.join(failed)}.")
            return ", ".join(filter(None, map(kind_objects.why_not_ready, objects))) or None

        try:
            wait_until_ready("the manifests to be ready", why_not, timeout, [])
        except SetupError as error:
            pods = [
                p for each in self._namespaces() for p in self._get("pods", "--namespace", each)
            ]
            details = quoted("\n".join(kind_objects.pod_problems(pods)))
            raise SetupError(f"{error}{details}") from None

    def _forward(self, run: Run, prepared: PreparedSuite, service: Any, port: int) -> Deployment:
        suite, metadata = prepared.suite, service["metadata"]
        url = prepared.values["app.url"]
        ready = prepared.ready_url(url)
        command = self.command(
            *(sys.executable, "-P", "-m", port_forward.__name__, str(prepared.port)),
            *self.kubectl,
            *("--namespace", metadata["namespace"], "port-forward", "--address", LOOPBACK),
            *(f"service/{metadata['name']}", f":{port}"),
        )
        deadline = time.monotonic() + suite.ready_timeout
        for attempt in count(1):
            forward = processes.start(run, f"{suite.name}'s port-forward {attempt}", command)
            try:
                wait_for_response(ready, suite.ready_timeout, [*prepared.services, forward])
                break
            except SetupError:
                # A pod with no readiness probe is "ready" before it listens, and kubectl exits
                # at the first connection that the pod refuses.
                if "lost connection to pod" not in forward.output() or time.monotonic() > deadline:
                    raise
        other = readiness.other_listener(Origin("http", LOOPBACK, prepared.port), forward)
        if other:
            raise SetupError(f"Port {prepared.port} is in use by {other}, not by the port-forward.")
        return prepared.deployment(url, forward)

    def _get(self, *words: str) -> list[Any]:
        return kind_objects.objects_in(
            self.output(*self.kubectl, "get", "--output", "json", *words)
        )

    def _applied(self) -> list[Path]:
        return sorted(self.folder.glob("applied-*.json"))

    def _applied_objects(self) -> list[Any]:
        return [
            item
            for file in self._applied()
            for item in kind_objects.objects_in(file.read_text(encoding="utf-8"))
        ]

    def _namespaces(self) -> list[str]:
        found = {item["metadata"].get("namespace") for item in self._applied_objects()}
        return sorted(found - {None})
