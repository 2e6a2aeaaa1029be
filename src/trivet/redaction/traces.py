"""Rewrites a Playwright trace so that it contains no secret, cookie or authorization header."""

import json
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from trivet.redaction import credentials
from trivet.redaction.masking import MASK, Secrets, map_strings

_EVENT_FILES = (".trace", ".network")
_COMPRESSED = (b"PK\x03\x04", b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"BZh9", b"\xfd7zXZ")

Event = dict[str, Any]


def clean_trace(path: Path, declared: Iterable[str]) -> str | None:
    """Redact a trace in place. If that is impossible, delete it and return the reason."""
    cleaned = path.with_name(f"{path.name}.cleaning")
    try:
        with zipfile.ZipFile(path) as source, zipfile.ZipFile(cleaned, "w") as target:
            _copy_clean(source, target, Secrets(declared))
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        cleaned.unlink(missing_ok=True)
        path.unlink()
        return str(error)
    cleaned.replace(path)
    return None


def _copy_clean(source: zipfile.ZipFile, target: zipfile.ZipFile, secrets: Secrets) -> None:
    events = {
        name: [json.loads(line) for line in source.read(name).splitlines() if line]
        for name in source.namelist()
        if name.endswith(_EVENT_FILES)
    }
    if not events:
        raise ValueError("its format is not one that Trivet can search for secrets")
    secrets.add(list(_take_credentials(list(events.values()))))
    every_event = [event for each in events.values() for event in each]
    frames = set(map(_frame_file, every_event))
    snapshots = [event for event in every_event if event.get("type") == "frame-snapshot"]
    # Screencast frames cannot be searched, so drop them if a page may have shown a secret.
    keep_frames = bool(snapshots) and map_strings(snapshots, secrets.hide) == snapshots
    keep_frames = keep_frames or not secrets.values
    for name in source.namelist():
        if name in events:
            kept = [event for event in events[name] if keep_frames or not _frame_file(event)]
            lines = map_strings(kept, lambda text: credentials.hide_headers(secrets.hide(text)))
            data = "".join(f"{json.dumps(line)}\n" for line in lines).encode()
        elif Path(name).name in frames:
            if not keep_frames:
                continue
            data = source.read(name)
        else:
            data = _clean_resource(source.read(name), secrets)
        target.writestr(name, data, zipfile.ZIP_DEFLATED, compresslevel=1)


def _frame_file(event: Event) -> str | None:
    if event.get("type") not in ("screencast-frame", "screenshot"):
        return None
    return Path(event.get("file") or event["sha1"]).name


def _clean_resource(data: bytes, secrets: Secrets) -> bytes:
    if secrets.values and data.startswith(_COMPRESSED):
        raise ValueError("it holds a compressed file, which cannot be searched for secrets")
    return secrets.hide(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def _take_credentials(node: Any, key: str = "") -> Iterator[str]:
    """Mask each secret header and cookie in place, and yield the values that they had."""
    if isinstance(node, list):
        for child in node:
            yield from _take_credentials(child, key)
    elif isinstance(node, dict):
        name, value = node.get("name"), node.get("value")
        if isinstance(name, str) and isinstance(value, str):
            if name.lower() in credentials.HEADERS:
                yield from credentials.in_header(name, value)
                node["value"] = MASK
            elif key == "cookies":
                yield from credentials.in_cookie(name, value)
                node["value"] = MASK
        elif key in ("httpCredentials", "proxy") and "password" in node:
            yield from credentials.in_basic_credentials(node)
            node["password"] = MASK
        elif key == "clientCertificates":
            node.update(dict.fromkeys(node.keys() & {"key", "pfx", "passphrase"}, MASK))
        for child_key, child in node.items():
            yield from _take_credentials(child, child_key)
