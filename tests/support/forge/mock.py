"""What the two mocks share: their data, their servers, their paging and their pretended CI.

Like the real hosts, a mock keeps logs and artifacts on a second origin, and redirects to it.
"""

import hashlib
import io
import itertools
import json
import re
import threading
import zipfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

TOKEN = "mock-token-5f2c9a71d0"
OWNER = "journeys"
PAGE_SIZE = 2
"""Far below the real limit of 100, so that every list in a test has several pages."""


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: object


@dataclass
class Job:
    id: int
    name: str
    commands: list
    artifact: str | None = None
    files: dict = field(default_factory=dict)
    is_plain: bool = False
    """Whether its one file is uploaded as it is, with `archive: false`."""

    @property
    def has_failed(self):
        return "exit 1" in self.commands

    @property
    def log(self):
        return "".join(f"{each[5:]}\n" for each in self.commands if each.startswith("echo "))

    @property
    def archive(self):
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for path, text in self.files.items():
                archive.writestr(path, text)
        return content.getvalue()


@dataclass
class Run:
    id: int
    workflow: str
    sha: str
    event: str
    jobs: list
    has_runner: bool
    stage: int = 0
    """0 is queued, 1 running and 2 done. Each time that the runs are listed, it moves on."""
    ref: str = "main"

    @property
    def created_at(self):
        return moment(self.id)

    @property
    def has_failed(self):
        return any(job.has_failed for job in self.jobs)


@dataclass
class Repo:
    id: int
    name: str
    description: str
    files: dict = field(default_factory=dict)
    commits: list = field(default_factory=list)
    issues: list = field(default_factory=list)
    runs: list = field(default_factory=list)
    former_name: str = ""
    merge_requests: dict = field(default_factory=dict)
    """For each one's number, the commit at its head by the id of each version."""

    def commit(self, path, text, message):
        self.files[path] = text
        sha = hashlib.sha1(f"{self.id} {len(self.commits)}".encode()).hexdigest()
        self.commits.insert(0, {"sha": sha, "message": message})
        return self.commits[0]

    def issue(self, number):
        return self.issues[int(number) - 1]

    def run(self, run_id):
        return next(run for run in self.runs if run.id == int(run_id))

    def job(self, job_id):
        return next(job for run in self.runs for job in run.jobs if job.id == int(job_id))

    def listed_runs(self, sha, event):
        for run in self.runs:
            run.stage = min(2, run.stage + run.has_runner)
        runs = reversed(self.runs)
        return [run for run in runs if sha in (None, run.sha) and event in (None, run.event)]


def moment(number):
    """Return when the thing with this id was created. Three share each second."""
    return f"{datetime(2026, 4, 1) + timedelta(seconds=number // 3):%Y-%m-%dT%H:%M:%SZ}"


def route(method, template):
    """Mark a method as the handler of a path, written as the vendor's description writes it."""

    def mark(handler):
        handler.route = method, template
        return handler

    return mark


class Mock:
    page_size = PAGE_SIZE

    def __init__(self):
        self.repos, self.ids = {}, itertools.count(101)
        self.exchanges, self.storage_requests = [], []
        self._stored, self._lock, self._servers = {}, threading.Lock(), ExitStack()
        self._handlers = [
            getattr(self, name) for name, each in vars(type(self)).items() if hasattr(each, "route")
        ]
        self.origin = self._servers.enter_context(Server(self._respond)).origin
        self.storage = self._servers.enter_context(Server(self._download)).origin
        self.url = self.origin + self.PREFIX

    def close(self):
        self._servers.close()

    def named(self, name):
        return next((repo for repo in self.repos.values() if repo.name == name), None)

    def page(self, request, items, key=None, *, limit=None):
        number, size = int(request.query.get("page", 1)), self.page_size
        shown, headers = items[:limit][(number - 1) * size : number * size], {}
        if number * size < len(items[:limit]):
            query = urlencode(request.query | {"page": number + 1})
            headers["Link"] = f'<{self.origin}{request.path}?{query}>; rel="next"'
        return 200, {"total_count": len(items), key: shown} if key else shown, headers

    def redirect_to(self, content, media_type="application/octet-stream"):
        self._stored[path := f"/blob/{next(self.ids)}"] = content, {"Content-Type": media_type}
        return 302, None, {"Location": f"{self.storage}{path}?sig=signed"}

    def _download(self, request):
        self.storage_requests.append(request)
        return 200, *self._stored.pop(request.path)

    def _respond(self, request):
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            return 401, {"message": "Bad credentials"}
        for handler in self._handlers:
            method, template = handler.route
            pattern = re.sub(r"\{\w+\}", "([^/]+)", template.replace("{path}", "(.+)"))
            found = re.fullmatch(self.PREFIX + pattern, request.path)
            if found and method == request.method:
                with self._lock:
                    try:
                        response = handler(request, *map(unquote, found.groups()))
                    except (KeyError, StopIteration):
                        response = 404, {"message": "Not Found"}
                body = response[1] if isinstance(response[1], dict | list) else None
                exchange = [method, template, list(request.query), request.body, response[0], body]
                self.exchanges.append(exchange)
                return response
        return 501, {"message": f"The mock has no route for {request.method} {request.path}"}


class Server(ThreadingHTTPServer):
    """Responds on loopback with what `respond(request)` returns: a status, a body and headers."""

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.origin = respond, f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_any(self):
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
        headers = {name.lower(): value for name, value in self.headers.items()}
        query, body = dict(parse_qsl(url.query)), json.loads(sent or "null")
        status, body, *more = self.server.respond(
            Request(self.command, url.path, query, headers, body)
        )
        content = json.dumps(body).encode() if isinstance(body, dict | list) else body or b""
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **dict(*more)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = handle_any

    def log_message(self, *_):
        pass
