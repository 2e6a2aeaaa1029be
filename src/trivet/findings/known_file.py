"""Reads and updates the file of known findings."""

import re
from collections.abc import Collection, Iterator
from itertools import groupby
from pathlib import Path

import yaml

from trivet.errors import ConfigError
from trivet.findings.known import Entry, Kind, KnownFindings
from trivet.support.files import locked_for_update, write_file
from trivet.support.text import did_you_mean
from trivet.support.yaml_files import line_of, read_comments, read_yaml

VERSION = 1
SIZE_LIMIT = 20_000_000
_KINDS: tuple[Kind, ...] = ("pages", "tests")
_HEADING = "# Trivet reports these findings as known, and fails on any other."
_FORMAT_HINT = "Each finding has a `code`, a `subject`, and a list of `tests` or `pages`."
_NEEDS_NO_QUOTES = re.compile(r"[A-Za-z/](?:[\w./@+=,()\[\]*-]|:(?! |$)| (?=[\w(/*]))*", re.ASCII)
_YAML_WORDS = ("y", "n", "yes", "no", "on", "off", "true", "false", "null")

_Comments = dict[tuple[str, str] | None, list[str]]
"""The comments of each finding by its code and subject, and under None those at the top."""


def read_known(file: Path) -> KnownFindings:
    """Return the file's entries. There are none until the first accepting run creates it."""
    return KnownFindings(entry for _, entries in _findings_in(file) for entry in entries)


def update_known(file: Path, add: Collection[Entry], remove: Collection[Entry]) -> None:
    """Change the file as it is now, since another shard may have changed it during this run."""
    with locked_for_update(file):
        findings = list(_findings_in(file))
        before = {entry for _, entries in findings for entry in entries}
        after = before.difference(remove).union(add)
        if after == before and file.exists():
            return
        write_file(file, "\n".join(_lines(after, _comments(file, findings))) + "\n")


def _findings_in(file: Path) -> Iterator[tuple[yaml.Node, list[Entry]]]:
    def mistake(node: yaml.Node, reason: str) -> ConfigError:
        return ConfigError(f"{file}:{line_of(node)}: {reason}")

    def mapping(node: yaml.Node, valid: Collection[str], hint: str) -> dict[str, yaml.Node]:
        if not isinstance(node, yaml.MappingNode):
            raise mistake(node, hint)
        values = {}
        for key, value in node.value:
            name = text(key).lower()
            if name not in valid:
                raise mistake(key, f"unknown key '{name}'. {did_you_mean(name, valid, hint)}")
            if name in values:
                raise mistake(key, f"`{name}` is given twice. {hint}")
            values[name] = value
        return values

    def text(node: yaml.Node) -> str:
        if not isinstance(node, yaml.ScalarNode):
            raise mistake(node, "expected text. Quote text that contains a colon or brackets.")
        return str(node.value).strip()

    def items(node: yaml.Node | None) -> list[yaml.Node]:
        if node is None or node.value == "":
            return []
        if not isinstance(node, yaml.SequenceNode):
            raise mistake(node, "expected a list, with each item on a line that begins with `- `.")
        return list(node.value)

    try:
        root = read_yaml(file, SIZE_LIMIT, _FORMAT_HINT)
    except FileNotFoundError:
        return
    if root is None:
        return
    not_ours = f"A file of known findings has `version: {VERSION}` and a list of `findings`."
    version = None
    if isinstance(root, yaml.MappingNode):
        version = next((value for key, value in root.value if text(key).lower() == "version"), None)
    if not version:
        raise mistake(root, f"there is no `version`. {not_ours}")
    if text(version) != str(VERSION):
        reason = f"this Trivet reads version {VERSION}, not '{text(version)}'. Upgrade Trivet."
        raise mistake(version, reason)
    for node in items(mapping(root, ("version", "findings"), not_ours).get("findings")):
        keys = mapping(node, ("code", "subject", *_KINDS), _FORMAT_HINT)
        if not {"code", "subject"} < keys.keys():
            raise mistake(node, f"a key is missing. {_FORMAT_HINT}")
        code, subject = text(keys["code"]).lower(), text(keys["subject"])
        places = ((kind, text(place)) for kind in _KINDS for place in items(keys.get(kind)))
        yield node, [Entry(code, subject, kind, place) for kind, place in places]


def _comments(file: Path, findings: list[tuple[yaml.Node, list[Entry]]]) -> _Comments:
    if not file.exists():
        return {None: [_HEADING]}
    owners = {line_of(node): entries[0][:2] for node, entries in findings if entries}
    comments: _Comments = {}
    for line, found in read_comments(file, owners).items():
        comments.setdefault(owners.get(line), []).extend(comment.text for comment in found)
    return comments


def _lines(entries: Collection[Entry], comments: _Comments) -> Iterator[str]:
    yield from comments.get(None, ())
    yield f"version: {VERSION}"
    yield "findings:" if entries else "findings: []"
    for (code, subject), same in groupby(sorted(entries), lambda entry: entry[:2]):
        yield from (f"  {comment}" for comment in comments.get((code, subject), ()))
        yield f"  - code: {_scalar(code)}"
        yield f"    subject: {_scalar(subject)}"
        for kind, listed in groupby(same, lambda entry: entry.kind):
            yield f"    {kind}:"
            yield from (f"      - {_scalar(entry.place)}" for entry in listed)


def _scalar(text: str) -> str:
    if _NEEDS_NO_QUOTES.fullmatch(text) and text.lower() not in _YAML_WORDS:
        return text
    style = {"default_style": '"', "allow_unicode": True, "width": SIZE_LIMIT}
    return str(yaml.safe_dump(text, **style)).strip()  # type: ignore[call-overload]
