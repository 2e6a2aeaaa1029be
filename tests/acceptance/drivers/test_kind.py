"""The driver `kind`, with the real kubectl and control plane, and stand-ins for kind and a node."""

import json
import os
import re
import secrets
import shlex
import signal
import sys
from pathlib import Path

import httpx
import pytest
from support.containers.cluster import Node, control_plane
from support.containers.fleet import run_fleets_journeys
from support.waiting import wait_until

pytestmark = pytest.mark.slow

STAND_IN = Path(__file__).parents[2] / "support/containers/node_commands.py"
SETTINGS = """
[tool.trivet.suites.live]
kind = "live"
tests = "journeys"
driver = "kind"
cluster.manifests = "k8s"
cluster.images = ["shop:test"]
"""
ATTACHED = SETTINGS + 'cluster.name = "dev"\n'
MANIFESTS = """
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8000}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: server
          image: shop:test
          command: [python, -m, http.server, --bind, 0.0.0.0, "8000"]
          readinessProbe: {httpGet: {path: /, port: 8000}}
"""
FAILING_JOB = """---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec:
  backoffLimit: 0
  ttlSecondsAfterFinished: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: job, image: "shop:test", command: [python, -c, "exit('no table')"]}]
"""
PRIORITY = """---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: NAME}
value: 1
"""
PRIORITIES = "/apis/scheduling.k8s.io/v1/priorityclasses"
ASKS_BEFORE_DELETING = """
apiVersion: kubectl.config.k8s.io/v1beta1
kind: Preference
defaults: [{command: delete, options: [{name: interactive, default: "true"}]}]
"""
WAITING_TEST = """
    import pathlib, time

    def test_it(base_url):
        pathlib.Path("url").write_text(base_url)
        pathlib.Path("started").touch()
        while not pathlib.Path("go-on").exists():
            time.sleep(0.01)
"""


@pytest.fixture(scope="module")
def api(programs, tmp_path_factory):
    with control_plane(programs, tmp_path_factory.mktemp("control-plane")) as api:
        yield api


class Kind:
    """Puts the stand-ins first on a project's PATH. One cluster, `dev`, already exists."""

    def __init__(self, project, workloads, api, programs):
        self.folder = folder = workloads.folder
        self.namespace = f"cluster-{secrets.token_hex(4)}"
        api.post("/api/v1/namespaces", json={"metadata": {"name": self.namespace}})
        for name in ("bin", "clusters", "node-images"):
            (folder / name).mkdir(parents=True)
        (folder / "clusters/dev").touch()
        self._settings = {"kubeconfig": api.kubeconfig, "namespace": self.namespace}
        self.set(pod_port=workloads.ports[8000])
        stand_in = shlex.join([sys.executable, "-I", "-S", str(STAND_IN), str(folder)])
        scripts = {
            "kind": f'exec {stand_in} kind "$@"',
            "kubectl": f"""
                case " $* " in *" logs "* | *" port-forward "*) exec {stand_in} kubectl "$@";; esac
                exec {shlex.quote(str(programs / "kubectl"))} "$@"
            """,
        }
        for name, script in scripts.items():
            (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / "bin" / name).chmod(0o700)
        project.env["PATH"] = f"{folder / 'bin'}:{project.env['PATH']}"

    def set(self, **settings):
        self._settings |= settings
        (self.folder / "settings.json").write_text(json.dumps(self._settings))

    def clusters(self):
        return sorted(each.name for each in (self.folder / "clusters").iterdir())

    def calls(self, word):
        lines = (self.folder / "calls").read_text().splitlines()
        return [words for words in map(json.loads, lines) if word in words]


@pytest.fixture
def kind(project, engine, api, programs):
    test = "def test_it(api): assert 'Directory listing' in api.get('/').text"
    files = {"pyproject.toml": SETTINGS, "k8s/web.yaml": MANIFESTS, "journeys/test_a.py": test}
    project.write(files)
    # Any use of the user's own kubeconfig would fail on this, or would change it.
    (users := Path(project.env["KUBECONFIG"])).write_text("[not a kubeconfig")
    kind = Kind(project, engine.workloads, api, programs)
    with Node(api, engine.workloads) as kind.node:
        yield kind
    assert users.read_text() == "[not a kubeconfig"


def names(api, path):
    return [item["metadata"]["name"] for item in api.get(path).json()["items"]]


def test_a_new_cluster_is_created_loaded_tested_and_deleted(project, kind, api):
    project.write({"pyproject.toml": SETTINGS + 'cluster.config = "kind.yaml"', "kind.yaml": ""})
    outcome = project.pytest()

    assert outcome.code == 0, outcome.output
    outcome.assert_passed("test_it")
    assert names(api, f"/apis/apps/v1/namespaces/{kind.namespace}/deployments") == ["web"]
    assert [len(kind.calls(word)) for word in ("create", "load", "port-forward")] == [1, 1, 1]
    assert kind.calls("create")[0][-2:] == ["--config", str(project.root / "kind.yaml")]
    assert kind.calls("port-forward")[0][-1].endswith(":80")
    assert kind.clusters() == ["dev"]


def test_a_killed_run_removes_its_objects_from_an_existing_cluster(project, kind, api):
    manifests = MANIFESTS + PRIORITY.replace("NAME", "urgent")
    kustomization = "resources: [web.yaml]\nnamePrefix: own-"
    files = {"k8s/web.yaml": manifests, "k8s/kustomization.yaml": kustomization}
    project.write({**files, "pyproject.toml": ATTACHED, "journeys/test_a.py": WAITING_TEST})
    project.write({".kube/kuberc": ASKS_BEFORE_DELETING}).env["HOME"] = str(project.root)
    before = names(api, "/api/v1/namespaces"), names(api, PRIORITIES)
    with project.start() as run:
        wait_until(lambda: (project.root / "started").exists() or run.poll(), "the test", 90)
        assert "own-urgent" in names(api, PRIORITIES)
        [namespace] = set(names(api, "/api/v1/namespaces")) - set(before[0])
        assert names(api, f"/api/v1/namespaces/{namespace}/services") == ["own-web"]
        os.kill(run.pid, signal.SIGKILL)
    wait_until(lambda: not list(project.temp.glob("trivet-*")), "the clean-up", 90)

    assert (names(api, "/api/v1/namespaces"), names(api, PRIORITIES)) == before
    assert kind.calls("create") == kind.calls("delete") == []


def test_objects_that_cannot_be_removed_are_listed(project, kind):
    test = "def test_it(base_url): [f.write_text('[') for f in TEMP.glob('*/.trivet/*/kubeconfig')]"
    test = f"import os, pathlib\nTEMP = pathlib.Path(os.environ['TMPDIR'])\n{test}"
    files = {
        "k8s/web.yaml": MANIFESTS + PRIORITY.replace("NAME", "left"),
        "journeys/test_a.py": test,
    }
    outcome = project.write({**files, "pyproject.toml": ATTACHED}).pytest()

    assert outcome.code == 1
    listed = r"remains in the cluster dev: Namespace trivet-\w+-live, PriorityClass left\."
    assert re.search(listed, outcome.output), outcome.output


def test_what_an_existing_cluster_has_is_neither_replaced_nor_removed(project, kind, api):
    api.post(PRIORITIES, json={"metadata": {"name": "theirs"}, "value": 7}).raise_for_status()
    manifests = MANIFESTS + PRIORITY.replace("NAME", "theirs")

    result = project.write({"pyproject.toml": ATTACHED, "k8s/web.yaml": manifests}).trivet("ready")

    assert result.returncode == 2
    assert "the cluster dev already has: PriorityClass theirs." in result.stderr
    assert api.get(f"{PRIORITIES}/theirs").json()["value"] == 7


@pytest.mark.parametrize(
    ("manifests", "reason"),
    [
        (MANIFESTS.replace("readinessProbe", "readyProbe"), 'unknown field "readyProbe"'),
        (MANIFESTS + "          imagePullPolicy: Always", "shop:test in Deployment web"),
        (MANIFESTS.replace("shop:test", "missing:1"), "ImagePullBackOff no such image"),
        ("", "no objects passed"),
    ],
    ids=["misspelt", "pulled", "stuck", "empty"],
)
def test_manifests_that_cannot_work_are_explained(project, kind, manifests, reason):
    project.write({"k8s/web.yaml": manifests, "pyproject.toml": SETTINGS + "ready_timeout = 5"})
    result = project.trivet("ready")

    assert (result.returncode, reason in result.stderr) == (2, True), result.stderr
    assert kind.clusters() == ["dev"]


def test_a_failed_job_stops_the_wait_and_its_log_is_saved(project, kind):
    result = project.write({"k8s/web.yaml": MANIFESTS + FAILING_JOB}).trivet("ready")

    assert (result.returncode, "Job migrate failed" in result.stderr) == (2, True), result.stderr
    [log] = project.root.glob("reports/logs/*/*.migrate-*.job.log")
    assert "no table" in log.read_text()


def test_a_node_that_kept_an_older_image_is_named(project, kind):
    kind.set(stale_worker=True)
    result = project.trivet("ready")

    assert result.returncode == 2
    assert "-worker is sha256:older, and not sha256:" in result.stderr


def test_the_port_forward_waits_for_a_pod_that_listens_late(project, kind, tmp_path):
    late = (
        f"import http.server as h, os, time\\nwhile not os.path.exists('{tmp_path}/listen'): "
        "time.sleep(0.01)\\nh.test(h.SimpleHTTPRequestHandler, port=8000, bind='0.0.0.0')"
    )
    manifests = MANIFESTS.partition("command:")[0] + f'command: [python, -c, "{late}"]'
    with project.write({"k8s/web.yaml": manifests}).start() as run:
        wait_until(lambda: kind.node.processes, "the pod", 90)
        wait_until(lambda: len(kind.calls("port-forward")) > 1, "a second port-forward")
        (tmp_path / "listen").touch()
        output = run.communicate()[0]
    assert run.returncode == 0, output


def test_a_connection_that_the_pod_resets_does_not_end_the_run(project, kind):
    server = (
        "import http.server as h, socket as s, struct\\nclass H(h.SimpleHTTPRequestHandler):\\n"
        " def do_POST(self): self.request.setsockopt(s.SOL_SOCKET, s.SO_LINGER, "
        "struct.pack('ii', 1, 0)); self.request.close()\\n"
        "class S(h.ThreadingHTTPServer): shutdown_request = print\\n"
        "h.test(H, S, port=8000, bind='0.0.0.0')"
    )
    test = """
        import httpx, pytest

        def test_it(api):
            with pytest.raises(httpx.TransportError):
                api.post("/")
            assert api.get("/").is_success
    """
    manifests = re.sub(r"command: .*", lambda _: f'command: [python, -c, "{server}"]', MANIFESTS)
    outcome = project.write({"k8s/web.yaml": manifests, "journeys/test_a.py": test}).pytest()

    assert outcome.code == 0, outcome.output
    assert len(kind.calls("port-forward")) == 2


def test_a_port_forward_that_ends_fails_the_run(project, kind):
    with project.write({"journeys/test_a.py": WAITING_TEST}).start() as run:
        wait_until((project.root / "started").exists, "the test", 90)
        [server] = kind.node.processes.values()
        server.kill()
        server.wait()
        with pytest.raises(httpx.TransportError):
            httpx.get(project.lines("url")[0], trust_env=False)
        wait_until(lambda: list(project.temp.glob("*/.trivet/*port-forward*.exit")), "kubectl")
        (project.root / "go-on").touch()
        output = run.communicate()[0]

    assert run.returncode == 1
    assert "The server of suite 'live' died in mid-run" in output
    assert "| error: lost connection to pod" in output
    assert len(kind.calls("port-forward")) == 1


def test_fleets_journeys_pass_on_its_manifests(project, kind):
    outcome = run_fleets_journeys(project, "kind", "trivet-fleet:test")

    assert outcome.code == 0, outcome.output
    assert "skipped" not in outcome.output
    assert sorted(name.split("-")[0] for name in kind.node.processes) == [
        "fleet",
        "reconciler",
        "seed",
    ]
    assert kind.clusters() == ["dev"]
