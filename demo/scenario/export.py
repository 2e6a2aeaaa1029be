"""The demo build: Fleet's own front end, beside the real back end's answers as static files."""

import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any
from urllib.parse import quote

import httpx
import uvicorn

from fleet.app import FRONT_END, create_app, packaged_files
from fleet.reads import COLLECTIONS
from fleet.reconciler import report
from fleet.settings import Settings
from scenario.projections import CLUSTER, post_inputs, write_inputs

NEVER = 1e6  # seconds between snapshots: every exported answer comes from the same one


def export(folder: Path, mermaid: Path) -> None:
    with TemporaryDirectory(prefix="fleet-") as data:
        settings = Settings(Path(data), "shop.example/demo", "demo", mermaid, NEVER, read_only=True)
        write_inputs(settings.data, "full")
        shutil.copytree(FRONT_END, folder, dirs_exist_ok=True)
        (folder / "packages").mkdir(exist_ok=True)
        for name, file in packaged_files(settings).items():
            shutil.copyfile(file, folder / "packages" / name)
        with serving(settings) as fleet:
            report(fleet, settings.data / CLUSTER)
            post_inputs(fleet, settings.signing_key)
            fleet.cookies.set("fleet_csrf", "demo")  # or each build would hold another token
            _save_answers(fleet, folder)


@contextmanager
def serving(settings: Settings) -> Iterator[httpx.Client]:
    """Serve Fleet from a thread of this process, and give a client of it."""
    server = uvicorn.Server(uvicorn.Config(create_app(settings), log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=url, trust_env=False, timeout=30) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


def _save_answers(fleet: httpx.Client, folder: Path) -> None:
    def save(path: str) -> Any:
        answer = fleet.get(quote(path)).raise_for_status()
        file = folder / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(answer.content)
        return answer.json()

    save("/api/session")
    for collection in COLLECTIONS:
        following = f"/api/{collection}/page/1"
        while following:
            page = save(following)
            following = page["next"]
            for item in page["items"]:
                save(f"/api/{collection}/{item['key']}")
                for before, after in product(item.get("revisions", []), repeat=2):
                    save(f"/api/comparisons/{before['key']}/{after['key']}")
