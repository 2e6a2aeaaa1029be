"""Reads and writes recordings, which are HAR 1.2 files. Large bodies are shared files."""

import base64
import hashlib
import json
import re
from collections.abc import Sequence
from datetime import datetime
from http.client import responses
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from trivet.errors import SetupError
from trivet.replay.exchange import Exchange, Matching, Message, as_bytes, as_text
from trivet.replay.find_secrets import JWT
from trivet.replay.player import says_the_same
from trivet.support.files import FileKind, relative_path, write_file

VERSION = 1
RECORDING = FileKind("a recording", rb'\{\s*"log":\s*\{\s*"_trivet"')
_BODIES = "_bodies"
_BODY_NAME = re.compile(r"[0-9a-f]{20}\.\w+")
_LARGE_BYTES = 8192


def file_name(test: str) -> str:
    """Return a name that no other test has, even where the file system ignores letter case."""
    name = re.sub(r"[^\w.-]+", "-", test.replace("::", "."), flags=re.ASCII).strip("-.")[:100]
    if not re.fullmatch(r"[\w:-]{1,60}(\[[a-z\d_.-]{0,38}[a-z\d]\])?", test, re.ASCII):
        name += f"-{hashlib.sha256(as_bytes(test)).hexdigest()[:8]}"
    return f"{name}.har"


def read(file: Path, folder: Path) -> list[Exchange]:
    """Return the exchanges, or none if there is no such file. `folder` holds all recordings."""
    if not file.exists():
        return []
    try:
        log = json.loads(file.read_bytes())["log"]
        version = log["_trivet"]["version"]
        if version != VERSION:
            raise SetupError(f"{file} has format {version!r}, not {VERSION}. Upgrade Trivet.")
        return [_exchange(entry, folder) for entry in log["entries"]]
    except OSError as error:
        reason = f"{error.filename} cannot be read: {error.strerror}"
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        reason = f"it is damaged, or Trivet did not write it ({error!r})"
    raise SetupError(f"Cannot replay {file}: {reason}. Restore it, or run pytest --trivet-record.")


def save(
    file: Path, folder: Path, exchanges: Sequence[Exchange], matching: Matching, renew: bool = False
) -> bool:
    """Write the recording unless the file says the same already. Return whether it changed.

    With `renew`, a file that has a JWT is written anyway, so that it expires later.
    """
    is_due = renew and any(JWT.search(text) for one in exchanges for text in one.response.texts)
    try:
        if not is_due and says_the_same(read(file, folder), exchanges, matching):
            return False
    except SetupError:
        pass  # recording again is how a damaged file is repaired
    if not exchanges and RECORDING.matches(file):
        file.unlink()
        return True
    log = {
        "_trivet": {"version": VERSION},
        "version": "1.2",
        "creator": {"name": "Trivet", "version": str(VERSION)},
        "entries": [_entry(exchange, file, folder) for exchange in exchanges],
    }
    write_file(file, json.dumps({"log": log}, indent=2, ensure_ascii=False) + "\n", RECORDING)
    return True


def remove_unused_bodies(folder: Path) -> None:
    texts = (as_text(file.read_bytes()) for file in folder.rglob("*.har"))
    used = {name for text in texts for name in re.findall(rf"{_BODIES}/([\w.]+)", text)}
    for body in (folder / _BODIES).glob("*"):
        if _BODY_NAME.fullmatch(body.name) and body.name not in used:
            body.unlink()


def _entry(exchange: Exchange, file: Path, folder: Path) -> dict[str, Any]:
    def message(one: Message) -> dict[str, Any]:
        sizes = {"headersSize": -1, "bodySize": len(as_bytes(one.body))}
        return {"httpVersion": "HTTP/1.1", "cookies": [], "headers": _pairs(one.headers), **sizes}

    query = _pairs(parse_qsl(urlsplit(exchange.url).query, keep_blank_values=True))
    request: dict[str, Any] = {"method": exchange.method, "url": exchange.url, "queryString": query}
    request |= message(exchange.request)
    if exchange.request.body:
        request["postData"] = _content(exchange.request, file, folder)
    response = {
        "status": exchange.status,
        "statusText": responses.get(exchange.status, ""),
        **message(exchange.response),
        "redirectURL": exchange.response.header("location"),
        "content": _content(exchange.response, file, folder),
    }
    entry = {
        "startedDateTime": exchange.started.isoformat(timespec="milliseconds"),
        "request": request,
        "response": response,
        "cache": {},
        "time": 0,
        "timings": {"send": 0, "wait": 0, "receive": 0},
    }
    if exchange.is_late:
        entry["_late"] = True
    return entry


def _pairs(pairs: Sequence[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in pairs]


def _content(message: Message, file: Path, folder: Path) -> dict[str, Any]:
    body, kind = as_bytes(message.body), message.header("content-type")
    content = {"size": len(body), "mimeType": kind}
    if len(body) > _LARGE_BYTES:
        suffix = re.search(r"(\w{1,10})\s*(;|$)|$", kind, re.ASCII)
        assert suffix
        shared = folder / _BODIES / f"{hashlib.sha256(body).hexdigest()[:20]}.{suffix[1] or 'bin'}"
        write_file(shared, body)
        write_file(shared.with_name(".gitattributes"), "* -text\n")  # or Git may change line ends
        return content | {"_file": relative_path(shared, file.parent)}
    if re.search("[\0\udc80-\udcff]", message.body):
        return content | {"encoding": "base64", "text": base64.b64encode(body).decode()}
    return content | {"text": message.body}


def _exchange(entry: dict[str, Any], folder: Path) -> Exchange:
    def message(stored: dict[str, Any], content: dict[str, Any]) -> Message:
        body = content.get("text", "")
        if "_file" in content:
            body = as_text((folder / _BODIES / Path(content["_file"]).name).read_bytes())
        elif content.get("encoding") == "base64":
            body = as_text(base64.b64decode(body))
        if not isinstance(body, str):
            raise TypeError("a body's text must be a string")
        headers = ((header["name"].lower(), str(header["value"])) for header in stored["headers"])
        return Message(tuple(headers), body)

    request, response = entry["request"], entry["response"]
    return Exchange(
        request["method"].upper(),
        request["url"].strip(),
        message(request, request.get("postData", {})),
        int(response["status"]),
        message(response, response["content"]),
        datetime.fromisoformat(entry["startedDateTime"]),
        entry.get("_late", False),
    )
