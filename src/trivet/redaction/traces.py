"""Rewrites a Playwright trace or a HAR file so that it contains no secret or credential."""

import base64
import json
import zipfile
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from trivet.errors import SetupError
from trivet.redaction import credentials
from trivet.redaction.masking import MASK, Secrets, map_strings
from trivet.support.files import open_output, write_file

_EVENT_FILES = (".trace", ".network")
_COMPRESSED = (b"PK\x03\x04", b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"BZh9", b"\xfd7zXZ")

Event = dict[str, Any]


def clean_trace(path: Path, declared: Iterable[str]) -> str | None:
    """Redact a trace or a HAR file in place. If that fails, delete it and return the reason."""
    secrets = Secrets(declared)
    try:
        with path.open("rb") as file:
            is_plain_har = file.read(1) == b"{"
        if is_plain_har:
            _clean_har_and_attachments(path, secrets)
            return None
        with (
            open_output(path) as output,
            zipfile.ZipFile(path) as source,
            zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
        ):
            if any(name.endswith(".har") for name in source.namelist()):
                _copy_clean_har(source, target, secrets)
            else:
                _copy_clean(source, target, secrets)
    except (OSError, SetupError, ValueError, LookupError, zipfile.BadZipFile) as error:
        path.unlink()
        return str(error)
    return None


def _clean_har_and_attachments(path: Path, secrets: Secrets) -> None:
    har = json.loads(path.read_bytes())
    write_file(path, _clean_har(har, secrets))
    for name in {body["_file"] for body in _bodies(har) if "_file" in body}:
        attached = path.parent / name
        if attached.is_file():
            write_file(attached, _clean_body(attached.read_bytes(), secrets))


def _copy_clean_har(source: zipfile.ZipFile, target: zipfile.ZipFile, secrets: Secrets) -> None:
    # The log goes first, as it shows what else is secret.
    for name in sorted(source.namelist(), key=lambda name: not name.endswith(".har")):
        if name.endswith(".har"):
            target.writestr(name, _clean_har(json.loads(source.read(name)), secrets))
        else:
            target.writestr(name, _clean_body(source.read(name), secrets))


def _clean_har(har: Event, secrets: Secrets) -> str:
    secrets.add(list(_take_credentials(har)))
    for body in _bodies(har):
        if body.get("encoding") == "base64" and "text" in body:
            cleaned = _clean_body(base64.b64decode(body["text"]), secrets)
            body["text"] = base64.b64encode(cleaned)  # as bytes, which a mask cannot break
    _drop_parsed_queries(har, secrets)
    return json.dumps(map_strings(har, secrets.hide), indent=2, default=bytes.decode)


def _bodies(har: Event) -> Iterator[Event]:
    for entry in har["log"]["entries"]:
        yield entry["request"].get("postData") or {}
        yield entry["response"].get("content") or {}


def _clean_body(data: bytes, secrets: Secrets) -> bytes:
    """A HAR file is still of use without a body that cannot be searched."""
    try:
        return _clean_resource(data, secrets)
    except ValueError:
        return b""


def _drop_parsed_queries(node: Any, secrets: Secrets) -> None:
    """A secret with `&` or `=` in it is whole in the URL, but in pieces among its parameters."""
    if isinstance(node, dict):
        if node.get("queryString") and secrets.appear_in(node.get("url", "")):
            node["queryString"] = []
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            _drop_parsed_queries(child, secrets)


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
    _drop_parsed_queries(
        [one for one in every_event if one.get("type") == "resource-snapshot"], secrets
    )
    frames = set(map(_frame_file, every_event))
    snapshots = [event for event in every_event if event.get("type") == "frame-snapshot"]
    # A snapshot has a string for each tag and attribute, and few of them differ.
    hide, hide_headers = cache(secrets.hide), cache(credentials.hide_headers)
    # Screencast frames cannot be searched, so drop them if a page may have shown a secret.
    keep_frames = bool(snapshots) and map_strings(snapshots, hide) == snapshots
    keep_frames = keep_frames or not secrets.values
    for name in source.namelist():
        if name in events:
            kept = [event for event in events[name] if keep_frames or not _frame_file(event)]
            lines = map_strings(kept, lambda text: hide_headers(hide(text)))
            data = "".join(f"{json.dumps(line)}\n" for line in lines).encode()
        elif Path(name).name in frames:
            if not keep_frames:
                continue
            data = source.read(name)
        else:
            data = _clean_resource(source.read(name), secrets)
        target.writestr(name, data)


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
        if key == "storageState":
            yield from credentials.in_storage_state(node)
        name, value = node.get("name"), node.get("value")
        if isinstance(name, str) and isinstance(value, str):
            # Query parameters and form fields have a name and a value too.
            is_header = "headers" in key.lower() or name.lower() in credentials.HEADERS
            if is_header and credentials.is_credential_header(name):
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
