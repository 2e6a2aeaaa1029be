"""The report that one shard of a pytest run writes, and that `trivet report` reads."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from trivet.errors import ConfigError, SetupError
from trivet.findings.known_in_tests import KnownFile
from trivet.report.html.page import STORED_NAME, folder_of, remove_others, store_files
from trivet.report.model import Result, Shard
from trivet.support.files import FileKind, write_file

VERSION = 2
KIND = "pytest-shard"
SHARD_REPORT = FileKind("a shard's report", rb'\{\s*"version":\s*\d+,\s*"kind":\s*"pytest-shard"')
_KIND_IN_JSON = re.compile(rb'"kind":\s*"pytest-shard"')


class Selection(BaseModel):
    """What every shard of one run must agree on."""

    commit: str = ""
    sources: str = ""
    """A digest of `pyproject.toml` and of the selected tests' files."""
    uncommitted: dict[str, str] = {}
    """A digest of each tracked file that differs from the commit."""
    surface: str = ""
    targets: dict[str, str] = {}
    """What each suite's tests ran against, in words. It has no URL, as each shard has its own."""
    tests: list[str] = []
    """The ids of the whole run's tests, sorted."""
    tests_digest: str = ""
    """It is taken before secrets are hidden in the ids, as each shard knows different ones."""
    durations_digest: str = ""
    whole_suites: list[str] = []
    """The suites of which no test was deselected."""


class ShardReport(BaseModel):
    version: int = VERSION
    kind: Literal["pytest-shard"] = "pytest-shard"
    shard: Shard
    selection: Selection = Selection()
    finished: dict[int, float] = {}
    """The seconds of each test that ran, by its index in `selection.tests`."""
    notices: list[tuple[str, str | None]] = []
    whole_run_failures: list[str] = []
    unused_baselines: dict[str, list[str]] = {}
    """By suite, the baselines that this shard did not use."""
    unused_recordings: dict[str, list[str]] = {}
    known: list[KnownFile] = []
    result: Result = Result(verdict="Did not finish")
    exit_status: int | None = 0
    """pytest's own, which is None until it has ended."""


def write_shard(part: ShardReport, file: Path, redact: Callable[[str], str], start: Path) -> None:
    """Write the file without its secrets, and copy its traces and videos beside it."""
    folder = start / folder_of(file)
    try:
        names = store_files(part.result, folder, redact, start)
        remove_others(folder, set(names.values()))
        data = part.model_dump()
        for test in data["result"]["cases"]:
            for kind in ("traces", "videos"):
                test[kind] = [names[path] for path in test[kind] if path in names]
        safe = ShardReport.model_validate(_redacted(data, redact))
        write_file(start / file, safe.model_dump_json(), SHARD_REPORT)
    except OSError as error:
        raise SetupError(f"Cannot write {start / file}: {error.strerror}.") from None


def record_exit_status(file: Path, status: int) -> None:
    if SHARD_REPORT.matches(file):  # or else the shard counts as missing
        data = {**json.loads(file.read_bytes()), "exit_status": int(status)}
        write_file(file, json.dumps(data, ensure_ascii=False, separators=(",", ":")), SHARD_REPORT)


def _redacted(value: Any, redact: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return redact(value).encode(errors="backslashreplace").decode()
    if isinstance(value, list | tuple):
        return [_redacted(each, redact) for each in value]
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("png"), bytes):
        shows = value.get("shows") or "\n".join(value.get("labels", ()))
        value = {**value, "shows": "", "labels": ()}
        if redact(shows) != shows:
            value["png"] = b""
    return {key: _redacted(each, redact) for key, each in value.items()}


def is_shard_of_tests(file: Path) -> bool:
    """Whether this is a pytest shard's file, as opposed to a docs scan's or any other."""
    try:
        # Not parsed, so that a file which is cut short is still known for what it was.
        return _KIND_IN_JSON.search(file.read_bytes()) is not None
    except OSError:
        return False  # whichever reader gets the file says what is wrong with it


def read_shard(file: Path) -> ShardReport:
    """Read a shard's file. Its traces and videos become paths from the current folder."""
    try:
        data = json.loads(file.read_bytes())
        if not isinstance(data, dict) or data.get("kind") != KIND:
            raise ValueError
        version = data.get("version")
        if version == 1:
            data = _from_version_1(data)
        elif version != VERSION:
            raise ConfigError(f"{file} has version {version}, but 1 or {VERSION} is required.")
        part = ShardReport.model_validate(data)
        if not all(0 <= index < len(part.selection.tests) for index in part.finished):
            raise ValueError
    except OSError as error:
        raise ConfigError(f"Cannot read {file}: {error.strerror}.") from None
    # pydantic's ValidationError is a ValueError. The others come from a damaged version 1.
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        raise ConfigError(f"{file} is not a whole report from `pytest --trivet-shard`.") from None
    folder = folder_of(file)
    for test in part.result.tests:
        for names in (test.traces, test.videos):
            found = [n for n in names if STORED_NAME.fullmatch(n) and (folder / n).is_file()]
            absent = f"Traces and videos that are missing from {folder}"
            part.notices += [(absent, name) for name in names if name not in found]
            names[:] = [(folder / name).as_posix() for name in found]
    return part


def _from_version_1(data: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had no cases for pages, and each of its "problems" held its own evidence."""
    report = data["report"]
    for test in report["tests"]:
        problems = test["problems"]
        test["findings"] = list(map(_finding_from_version_1, problems))
        test["places"] = [{**one, "cause": p["cause"]} for p in problems for one in p["pictures"]]
    findings = []
    blocked: dict[tuple[str, str], list[str]] = {}
    for problem in report["problems"]:
        picture = next((one["png"] for one in problem["pictures"]), None)
        findings.append({**_finding_from_version_1(problem), "picture": picture})
        # It lists the requests of all its pages, so a page's are those that all its problems list.
        for page in problem["pages"]:
            so_far = blocked.get((problem["suite"], page), problem["blocked"])
            blocked[problem["suite"], page] = [url for url in so_far if url in problem["blocked"]]
    pages = [
        {"kind": "page", "suite": suite, "name": name, "verdict": "unfinished", "blocked": urls}
        for (suite, name), urls in blocked.items()
        if urls
    ]
    for picture in report["gallery"]:
        position, page = picture["caption"].removeprefix("Diagram ").split(" on ", 1)
        picture.update(page=page, position=position, labels=())
    report.update(cases=[*report["tests"], *pages], findings=findings, seconds=data["seconds"])
    return {**data, "version": VERSION, "result": report}


def _finding_from_version_1(problem: dict[str, Any]) -> dict[str, Any]:
    message = f"{problem['title']}\n{problem['message']}".strip()
    finding = {**problem, "message": message, "repeat": problem["command"], "excerpt": ""}
    source = problem["excerpt"]
    if source:
        finding.update(source=source, excerpt=source["lines"].get(str(source["line"]), ""))
    return finding
