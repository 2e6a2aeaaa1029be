"""A recording stand-in for Docker's Engine API, for the real `docker` and `docker-compose`."""

import io
import json
import re
import secrets
import struct
import subprocess
import tarfile
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from support.containers.archives import Image

API_VERSION = "1.48"
_ROUTES = []


def route(method, pattern):
    def register(function):
        _ROUTES.append((method, re.compile(pattern), function))
        return function

    return register


def frame(output):
    """Output in the form of a container that has no terminal."""
    return struct.pack(">BxxxI", 1, len(output)) + output if output else b""


class Engine:
    def __init__(self, workloads):
        self.workloads = workloads
        self.requests = []
        self.containers, self.networks, self.volumes = {}, {}, {}
        self.processes = {}
        self.image = Image("linux/amd64", "linux/arm64")
        self.node_images = workloads.folder / "node-images"
        """The stand-in for kind writes the id of the image that it loaded here."""
        self.may_start = threading.Event()
        self.may_start.set()

    def names(self):
        things = [*self.containers.values(), *self.networks.values(), *self.volumes.values()]
        return sorted(each["Name"].lstrip("/") for each in things)

    def add_container(self, name, config):
        key = secrets.token_hex(32)
        self.containers[key] = {
            "Id": key,
            "Name": f"/{name}",
            "Image": config.get("Image"),
            "Config": config,
            "Labels": config.get("Labels", {}),
            "HostConfig": config.get("HostConfig", {}),
            "NetworkSettings": {
                "Networks": config.get("NetworkingConfig", {}).get("EndpointsConfig", {})
            },
        }
        return key

    def find(self, things, text):
        for key, each in list(things.items()):
            if key.startswith(text) or each["Name"].lstrip("/") == text:
                return each
        raise LookupError(text)

    def matching(self, things, query):
        filters = json.loads(query.get("filters", "{}"))

        def matches(thing):
            labels = thing.get("Labels") or {}
            has = {*labels, *(f"{key}={value}" for key, value in labels.items())}
            named = all(re.search(name, thing["Name"]) for name in filters.get("name", ()))
            return named and has.issuperset(filters.get("label", ()))

        return [each for each in list(things.values()) if matches(each)]

    def status(self, container):
        process = self.processes.get(container["Id"])
        return "created" if not process else "running" if process.poll() is None else "exited"

    def exit_code(self, container):
        code = self.status(container) == "exited" and self.processes[container["Id"]].returncode
        return 128 - code if code < 0 else int(code)

    def health(self, container):
        check = container["Config"]["Healthcheck"]
        if container.get("Health", {}).get("Status") != "healthy":
            command = self.workloads.moved(container["Id"], check["Test"][1:])
            result = subprocess.run(command, capture_output=True, text=True)
            failed = "starting" if check.get("StartPeriod") else "unhealthy"
            container["Health"] = {
                "Status": failed if result.returncode else "healthy",
                "Log": [{"ExitCode": result.returncode, "Output": result.stdout + result.stderr}],
            }
        return container["Health"]

    @route("GET", "/_ping")
    @route("HEAD", "/_ping")
    def ping(self, query, body):
        return b"OK"

    @route("GET", "/version")
    def version(self, query, body):
        return {"Version": "28.0.0", "ApiVersion": API_VERSION, "Os": "linux", "Arch": "amd64"}

    @route("GET", "/info")
    def info(self, query, body):
        return {"OSType": "linux", "Swarm": {"LocalNodeState": "inactive"}}

    @route("GET", "/images/json")
    def list_images(self, query, body):
        return []

    @route("GET", "/images/get")
    def save_image(self, query, body):
        # As with containerd's image store, only this machine's platform has been downloaded.
        wanted = "{os}/{architecture}".format(**json.loads(query["platform"]))
        return self.image.archive(only=wanted, without=self.image.parts["linux/arm64"].values())

    @route("GET", "/images/(.+)/json")
    def inspect_image(self, query, body, name):
        key = self.image.parts["linux/amd64"]["config"]
        return {"Id": key, "Os": "linux", "Architecture": "amd64", "Config": {}}

    @route("GET", "/(networks|volumes)")
    def list_things(self, query, body, kind):
        found = self.matching(getattr(self, kind), query)
        return found if kind == "networks" else {"Volumes": found}

    @route("POST", "/(networks|volumes)/create")
    def create_thing(self, query, body, kind):
        thing = {"Id": secrets.token_hex(32), "Containers": {}, **json.loads(body)}
        getattr(self, kind)[thing["Id"]] = thing
        return thing

    @route("GET", "/(networks|volumes)/([^/]+)")
    def inspect_thing(self, query, body, kind, name):
        return self.find(getattr(self, kind), name)

    @route("DELETE", "/(containers|networks|volumes)/([^/]+)")
    def remove(self, query, body, kind, name):
        del getattr(self, kind)[self.find(getattr(self, kind), name)["Id"]]

    @route("GET", "/containers/json")
    def list_containers(self, query, body):
        return [
            {**each, "Names": [each["Name"]], "State": self.status(each)}
            for each in self.matching(self.containers, query)
            if query.get("all") or self.status(each) == "running"
        ]

    @route("POST", "/containers/create")
    def create_container(self, query, body):
        return {"Id": self.add_container(query["name"], json.loads(body)), "Warnings": []}

    @route("GET", "/containers/([^/]+)/json")
    def inspect_container(self, query, body, name):
        if name.endswith(("-control-plane", "-worker")):
            return {"Id": name, "State": {"Running": True}}
        container = self.find(self.containers, name)
        status = self.status(container)
        state = {"Status": status, "Running": status == "running"}
        state["ExitCode"] = self.exit_code(container)
        ports = {}
        if status == "running":
            for port, [binding] in (container["HostConfig"].get("PortBindings") or {}).items():
                own = str(self.workloads.ports[int(port.partition("/")[0])])
                ports[port] = [{"HostIp": binding.get("HostIp") or "0.0.0.0", "HostPort": own}]
            if container["Config"].get("Healthcheck"):
                state["Health"] = self.health(container)
        network = container["NetworkSettings"] | {"Ports": ports}
        return {**container, "State": state, "NetworkSettings": network}

    @route("PUT", "/containers/([^/]+)/archive")
    def copy_in(self, query, body, name):
        with tarfile.open(fileobj=io.BytesIO(body)) as tar:
            for member in tar:
                content = tar.extractfile(member).read()
                self.workloads.write(self.find(self.containers, name)["Id"], member.name, content)
        return b""

    @route("POST", "/containers/([^/]+)/start")
    def start(self, query, body, name):
        self.may_start.wait()
        container = self.find(self.containers, name)
        key, config = container["Id"], container["Config"]
        env = dict(each.split("=", 1) for each in config.get("Env") or ())
        self.processes[key] = self.workloads.start(key, config["Cmd"], env)

    @route("POST", "/containers/([^/]+)/stop")
    def stop(self, query, body, name):
        if process := self.processes.get(self.find(self.containers, name)["Id"]):
            process.terminate()
            process.wait()

    @route("POST", "/containers/([^/]+)/wait")
    def wait(self, query, body, name):
        container = self.find(self.containers, name)
        self.processes[container["Id"]].wait()
        return {"StatusCode": self.exit_code(container)}

    @route("GET", "/containers/([^/]+)/logs")
    def logs(self, query, body, name):
        log = self.workloads.log(self.find(self.containers, name)["Id"])
        lines = log.read_bytes().splitlines(keepends=True) if log.exists() else []
        if lines and query.get("timestamps"):  # every line has the time of the last
            moment = datetime.fromtimestamp(log.stat().st_mtime, UTC)
            lines = [f"{moment:%Y-%m-%dT%H:%M:%S.%f}000Z ".encode() + line for line in lines]
        return frame(b"".join(lines))

    @route("POST", "/containers/([^/]+)/exec")
    def create_exec(self, query, body, node):
        assert json.loads(body)["Cmd"][:2] == ["crictl", "inspecti"]
        return {"Id": node}

    @route("POST", "/exec/([^/]+)/start")
    def start_exec(self, query, body, node):
        return frame(json.dumps({"status": {"id": (self.node_images / node).read_text()}}).encode())

    @route("GET", "/exec/([^/]+)/json")
    def inspect_exec(self, query, body, node):
        return {"ExitCode": 0}

    def respond(self, method, target, body):
        url = urlsplit(target)
        path = re.sub(r"^/v[\d.]+", "", unquote(url.path))
        self.requests.append(f"{method} {path}")
        for own_method, pattern, function in _ROUTES:
            if own_method == method and (match := pattern.fullmatch(path)):
                try:
                    result = function(self, dict(parse_qsl(url.query)), body, *match.groups())
                except LookupError as error:
                    return 404, {"message": f"no such object: {error}"}
                return (204, b"") if result is None else (200, result)
        return 501, {"message": f"the stand-in has no {method} {path}"}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        status, result = self.server.engine.respond(self.command, self.path, self.body())
        content = result if isinstance(result, bytes) else json.dumps(result).encode()
        if self.headers["Upgrade"] == "tcp":
            self.send_response(101)
            self.send_header("Connection", "Upgrade")
            self.send_header("Upgrade", "tcp")
            self.close_connection = True
        else:
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
        self.send_header("Api-Version", API_VERSION)
        self.send_header("Ostype", "linux")
        with suppress(ConnectionError):  # a test may have killed the client
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else content)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = respond

    def body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        content = b""
        while size := int(self.rfile.readline(), 16):
            content += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return content

    def log_message(self, *args):
        pass


@contextmanager
def running_engine(workloads):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.engine = engine = Engine(workloads)
        engine.host = f"tcp://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield engine
        finally:
            engine.may_start.set()
            server.shutdown()
