"""Lets a user's own `route_from_har` file replay on another port than it was recorded on."""

import hashlib
import json
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from trivet.hosting.deployment import Deployment
from trivet.replay.exchange import as_bytes, as_text, moving
from trivet.run.run import Run
from trivet.support.connections import is_loopback
from trivet.support.origins import Origin


def for_this_run(har: Path, deployment: Deployment, run: Run) -> Path:
    """Return a copy that has this run's origins, or `har` if it needs none.

    A file that cannot be read is left for Playwright to report.
    """
    try:
        key = hashlib.sha256(har.read_bytes() + f"{har.resolve()} {deployment.url}".encode())
        copy = run.file(f"har-{key.hexdigest()}-{os.getpid()}") / "copy.har"
        if copy.exists() or _write_copy(har, copy, deployment):
            return copy
    except (OSError, ValueError, LookupError, TypeError, StopIteration, zipfile.BadZipFile):
        pass
    return har


def _write_copy(har: Path, copy: Path, deployment: Deployment) -> bool:
    copy.parent.mkdir(exist_ok=True)
    if har.suffix == ".zip":
        with zipfile.ZipFile(har) as archive:
            archive.extractall(copy.with_name("unpacked"))
        har = next(copy.with_name("unpacked").glob("*.har"))
    entries = json.loads(har.read_bytes())["log"]["entries"]
    old, new = _origin_of_pages(entries), Origin.of(deployment.url)
    if not old or not new:
        return False
    move = moving(str(old), str(new))
    entries = json.loads(move(json.dumps(entries)))
    for number, content in enumerate(_attached(entries)):
        file = (har.parent / content["_file"]).resolve()
        file.relative_to(har.parent.resolve())  # as Playwright does, refuse any other file
        content["_file"] = str(number)
        copy.with_name(str(number)).write_bytes(as_bytes(move(as_text(file.read_bytes()))))
    entries += _for_services(entries, new, deployment.origins)
    copy.write_text(json.dumps({"log": {"entries": entries}}), encoding="utf-8")
    return True


def _origin_of_pages(entries: list[Any]) -> Origin | None:
    """Return the first page's loopback origin. An API on a fixed port must stay where it is."""
    for request in (entry["request"] for entry in entries):
        headers = {header["name"].lower(): header["value"] for header in request["headers"]}
        origin = Origin.of(headers.get("referer") or headers.get("origin") or request["url"])
        if origin and is_loopback(origin.host):
            return origin
    return None


def _for_services(entries: list[Any], own: Origin, services: tuple[str, ...]) -> list[Any]:
    """A service has a new port too. Nothing says which one it had, so each gets every entry."""
    copies: list[Any] = []
    for entry in entries:
        old = Origin.of(entry["request"]["url"])
        if old and is_loopback(old.host) and old != own:
            copies += (json.loads(moving(str(old), new)(json.dumps(entry))) for new in services)
    return copies


def _attached(entries: list[Any]) -> Iterator[dict[str, Any]]:
    for entry in entries:
        for content in (entry["request"].get("postData"), entry["response"].get("content")):
            if content and "_file" in content:
                yield content
