"""Stands in for `kind`, and for the two kubectl commands that need a node: logs and port-forward.

It is a script. Its first argument is a folder with its settings, its clusters and its record.
"""

import json
import socket
import socketserver
import sys
import tarfile
import threading
from contextlib import suppress
from pathlib import Path

folder, words = Path(sys.argv[1]), sys.argv[2:]
settings = json.loads((folder / "settings.json").read_text())
with (folder / "calls").open("a") as calls:
    calls.write(json.dumps(words) + "\n")


def after(word):
    return words[words.index(word) + 1]


def nodes():
    return [f"{after('--name')}-control-plane", f"{after('--name')}-worker"]


def load_archive():
    with tarfile.open(words[-1]) as tar:
        [top] = json.load(tar.extractfile("index.json"))["manifests"]
        manifest = json.load(tar.extractfile("blobs/" + top["digest"].replace(":", "/")))
    for node in nodes():
        is_stale = settings.get("stale_worker") and node.endswith("-worker")
        (folder / "node-images" / node).write_text(
            "sha256:older" if is_stale else manifest["config"]["digest"]
        )


def port_forward():
    """Like kubectl, end the whole tunnel at the first connection that fails."""
    lost = threading.Event()
    local, remote = words[-1].split(":")

    def copy(source, target):
        while data := source.recv(65536):
            target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_WR)

    def upload(client, pod):
        with suppress(OSError):
            copy(client, pod)

    class Forward(socketserver.BaseRequestHandler):
        def handle(self):
            try:
                with socket.create_connection(("127.0.0.1", settings["pod_port"])) as pod:
                    threading.Thread(target=upload, args=[self.request, pod], daemon=True).start()
                    copy(pod, self.request)
            except OSError as error:
                cause = error.strerror.lower()
                print(f"an error occurred forwarding {local} -> {remote}: {cause}", flush=True)
                lost.set()
                threading.Event().wait()

    socketserver.ThreadingTCPServer.allow_reuse_address = True
    socketserver.ThreadingTCPServer.daemon_threads = True
    socketserver.ThreadingTCPServer.request_queue_size = 64
    address = after("--address"), int(local or 0)
    server = socketserver.ThreadingTCPServer(address, Forward)
    print("Forwarding from {}:{} ->".format(*server.server_address), remote, flush=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    lost.wait()
    sys.exit("error: lost connection to pod")


match words:
    case ["kind", "version"]:
        print("kind (stand-in)")
    case ["kind", "get", "clusters"]:
        print(*(each.name for each in (folder / "clusters").iterdir()), sep="\n")
    case ["kind", "get", "nodes", *_]:
        print(*nodes(), f"{after('--name')}-external-load-balancer", sep="\n")
    case ["kind", "get", "kubeconfig", *_]:
        print(json.dumps(settings["kubeconfig"]))
    case ["kind", "create", "cluster", *_]:
        (folder / "clusters" / after("--name")).touch(exist_ok=False)
        # The tests share one API server, so an empty namespace plays the part of a new cluster.
        settings["kubeconfig"]["contexts"][0]["context"]["namespace"] = settings["namespace"]
        Path(after("--kubeconfig")).write_text(json.dumps(settings["kubeconfig"]))
    case ["kind", "delete", "cluster", *_]:
        (folder / "clusters" / after("--name")).unlink(missing_ok=True)
    case ["kind", "load", "image-archive", *_]:
        load_archive()
    case ["kubectl", *_] if "logs" in words:
        print((folder / after("logs") / "log").read_text())
    case ["kubectl", *_] if "port-forward" in words:
        port_forward()
    case _:
        sys.exit(f"The stand-in does not know {words}.")
