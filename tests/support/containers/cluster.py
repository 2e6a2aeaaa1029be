"""A real Kubernetes control plane on loopback, and a stand-in for the node that would run pods."""

import json
import secrets
import ssl
import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress

import httpx

from support.waiting import wait_until
from trivet.hosting.readiness import free_port

_CONTROLLERS = (
    "deployment,replicaset,job,namespace,serviceaccount,garbagecollector,ttl-after-finished"
)


@contextmanager
def server(command, log):
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as own:
        try:
            yield own
        finally:
            own.kill()


def responds(client, path):
    with suppress(httpx.TransportError):
        return client.get(path).is_success


@contextmanager
def control_plane(programs, folder):
    """Yield a client of the API server. Its `kubeconfig` is a dictionary."""
    token, port = secrets.token_hex(), free_port()
    etcd, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate]
    subprocess.run(["openssl", *request, *subject], check=True, capture_output=True)
    url = f"https://127.0.0.1:{port}"
    cluster = {"server": url, "certificate-authority": str(certificate)}
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "own", "cluster": cluster}],
        "users": [{"name": "own", "user": {"token": token}}],
        "contexts": [{"name": "own", "context": {"cluster": "own", "user": "own"}}],
        "current-context": "own",
    }
    (folder / "kubeconfig").write_text(json.dumps(kubeconfig))

    with ExitStack() as stack:

        def start(name, **flags):
            words = [f"--{flag.replace('_', '-')}={value}" for flag, value in flags.items()]
            stack.enter_context(server([programs / name, *words], folder / f"{name}.log"))

        start(
            "etcd",
            data_dir=folder / "etcd",
            listen_client_urls=etcd,
            advertise_client_urls=etcd,
            listen_peer_urls=peer,
            initial_advertise_peer_urls=peer,
            initial_cluster=f"default={peer}",
        )
        start(
            "kube-apiserver",
            etcd_servers=etcd,
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            endpoint_reconciler_type="none",
            secure_port=port,
            tls_cert_file=certificate,
            tls_private_key_file=key,
            token_auth_file=folder / "tokens.csv",
            service_account_issuer=url,
            service_account_key_file=key,
            service_account_signing_key_file=key,
            service_cluster_ip_range="10.96.0.0/16",
        )
        tls = ssl.create_default_context(cafile=certificate)
        headers = {"Authorization": f"Bearer {token}"}
        client = httpx.Client(
            base_url=url, headers=headers, verify=tls, trust_env=False, timeout=30
        )
        stack.enter_context(client)
        wait_until(lambda: responds(client, "/readyz"), f"the API server; see {folder}", 90)
        start(
            "kube-controller-manager",
            kubeconfig=folder / "kubeconfig",
            controllers=_CONTROLLERS,
            leader_elect="false",
            secure_port=0,
        )
        client.kubeconfig = kubeconfig
        yield client


class Node:
    """Runs each new pod's first container, and reports its status as a kubelet does."""

    def __init__(self, api, workloads):
        self.api, self.workloads = api, workloads
        self.processes = {}
        self._earlier = {pod["metadata"]["uid"] for pod in self._pods()}
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._ended.set()
        self._thread.join()

    def _pods(self):
        return self.api.get("/api/v1/pods").json()["items"]

    def _run(self):
        while not self._ended.wait(0.1):
            for pod in self._pods():
                if pod["metadata"]["uid"] not in self._earlier:
                    self._report(pod, self._status(pod))

    def _start(self, pod, container):
        name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
        volumes = {each["name"]: each for each in pod["spec"]["volumes"]}
        for mount in (each for each in container["volumeMounts"] if "subPath" in each):
            source = volumes[mount["name"]]["configMap"]["name"]
            path = f"/api/v1/namespaces/{namespace}/configmaps/{source}"
            text = self.api.get(path).json()["data"][mount["subPath"]]
            self.workloads.write(name, mount["mountPath"], text.encode())
        env = {each["name"]: each["value"] for each in container.get("env", ())}
        self.processes[name] = self.workloads.start(name, container["command"], env)

    def _status(self, pod):
        name, container = pod["metadata"]["name"], pod["spec"]["containers"][0]
        if container["image"].startswith("missing"):
            state = {"waiting": {"reason": "ImagePullBackOff", "message": "no such image"}}
            own = {"name": container["name"], "image": container["image"], "state": state}
            return {"phase": "Pending", "containerStatuses": [own]}
        if name not in self.processes:
            self._start(pod, container)
        code = self.processes[name].poll()
        is_ready = code is None
        if is_ready and (probe := container.get("readinessProbe", {}).get("httpGet")):
            url = f"http://127.0.0.1:{self.workloads.ports[probe['port']]}"
            with httpx.Client(base_url=url, trust_env=False, verify=False) as client:
                is_ready = bool(responds(client, probe["path"]))
        has_ended = code is not None and pod["spec"]["restartPolicy"] == "Never"
        phase = "Running" if not has_ended else "Failed" if code else "Succeeded"
        return {"phase": phase, "conditions": [{"type": "Ready", "status": str(is_ready)}]}

    def _report(self, pod, status):
        self.api.patch(
            "/api/v1/namespaces/{namespace}/pods/{name}/status".format(**pod["metadata"]),
            content=json.dumps({"status": status}),
            headers={"Content-Type": "application/strategic-merge-patch+json"},
        )
