"""Reads and updates the file of known findings."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import yaml

from trivet.errors import ConfigError
from trivet.findings.known import Changes, Entry, Kind, KnownFindings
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

_Heading = tuple[str, str, bool]
"""A finding's code, its subject, and whether it is intermittent."""
_Comments = dict[_Heading | None, list[str]]
"""The comments of each finding, and under None those at the top."""


class _Item(NamedTuple):
    line: int
    entries: list[Entry]
    is_intermittent: bool


def read_known(file: Path) -> KnownFindings:
    """Return the file's entries. There are none until the first accepting run creates it."""
    return _listed(list(_findings_in(file)))


def _listed(items: list[_Item]) -> KnownFindings:
    intermittent = (entry for item in items if item.is_intermittent for entry in item.entries)
    return KnownFindings((entry for item in items for entry in item.entries), intermittent)


def update_known(
    file: Path,
    add: Collection[Entry],
    remove: Collection[Entry],
    replace: Mapping[Entry, Entry] | None = None,
) -> None:
    """Change the file as it is now, since another shard may have changed it during this run."""
    with locked_for_update(file):
        items, changes = list(_findings_in(file)), Changes(add, remove, replace or {})
        before = _listed(items)
        after = before.after(changes)
        if after.entries == before.entries and file.exists():
            return
        comments = _comments(file, items, changes.replaced, after)
        write_file(file, "\n".join(_lines(after, comments)) + "\n")


def _findings_in(file: Path) -> Iterator[_Item]:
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

    def is_true(node: yaml.Node | None) -> bool:
        if node is None:
            return False
        if text(node).lower() not in ("true", "yes", "false", "no"):
            raise mistake(node, "expected `true` or `false`.")
        return text(node).lower() in ("true", "yes")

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
        keys = mapping(node, ("code", "subject", "intermittent", *_KINDS), _FORMAT_HINT)
        if not {"code", "subject"} < keys.keys() - {"intermittent"}:
            raise mistake(node, f"a key is missing. {_FORMAT_HINT}")
        code, subject = text(keys["code"]).lower(), text(keys["subject"])
        places = ((kind, text(place)) for kind in _KINDS for place in items(keys.get(kind)))
        entries = [Entry(code, subject, kind, place) for kind, place in places]
        yield _Item(line_of(node), entries, is_true(keys.get("intermittent")))


def _heading(entry: Entry, listed: KnownFindings) -> _Heading:
    return entry.code, entry.subject, entry in listed.intermittent


def _comments(
    file: Path, items: list[_Item], replaced: Mapping[Entry, Entry], after: KnownFindings
) -> _Comments:
    """An item's comments go with each of its entries, or with the entry that replaces it."""
    if not file.exists():
        return {None: [_HEADING]}
    owners = {item.line: item for item in items if item.entries}
    comments: _Comments = {}
    for line, found in read_comments(file, owners).items():
        headings: set[_Heading | None] = {None}
        if line in owners:
            entries = (replaced.get(entry, entry) for entry in owners[line].entries)
            is_marked = owners[line].is_intermittent
            headings = {(*one[:2], is_marked or one in after.intermittent) for one in entries}
        for heading in headings:
            earlier = comments.setdefault(heading, [])
            earlier += [comment.text for comment in found if comment.text not in earlier]
    return comments


def _lines(known: KnownFindings, comments: _Comments) -> Iterator[str]:
    yield from comments.get(None, ())
    yield f"version: {VERSION}"
    yield "findings:" if known.entries else "findings: []"
    heading_of = partial(_heading, listed=known)
    for heading, same in groupby(sorted(sorted(known.entries), key=heading_of), heading_of):
        code, subject, is_intermittent = heading
        yield from (f"  {comment}" for comment in comments.get(heading, ()))
        yield f"  - code: {_scalar(code)}"
        yield f"    subject: {_scalar(subject)}"
        if is_intermittent:
            yield "    intermittent: true"
        for kind, listed in groupby(same, lambda entry: entry.kind):
            yield f"    {kind}:"
            yield from (f"      - {_scalar(entry.place)}" for entry in listed)


def _scalar(text: str) -> str:
    if _NEEDS_NO_QUOTES.fullmatch(text) and text.lower() not in _YAML_WORDS:
        return text
    style = {"default_style": '"', "allow_unicode": True, "width": SIZE_LIMIT}
    return str(yaml.safe_dump(text, **style)).strip()  # type: ignore[call-overload]
