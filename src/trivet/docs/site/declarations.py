"""Reads and writes the declarations: each page's diagrams, with labels that each must show."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import yaml

from trivet.config.docs import DocsSuite
from trivet.docs.site.pages import page_path
from trivet.errors import ConfigError
from trivet.renderers.mermaid.rules import Diagram, align, problem_in
from trivet.support.files import write_file
from trivet.support.yaml_files import read_yaml

SIZE_LIMIT = 5_000_000
_LABELS_WRITTEN = 4
_FORMAT_HINT = "Each diagram is one list of labels, on a line such as `  - [Basket, Order]`."


@dataclass(frozen=True)
class PageDeclaration:
    page: str
    diagrams: tuple[tuple[str, ...], ...]
    line: int = 1


def page_key(page: str) -> str:
    """Normalise a page's path, so that `/a b/`, `a%20b` and `a b/index.html` are equal."""
    typed = unicodedata.normalize("NFC", unquote(page.strip().replace("\\", "/")))
    return page_path(typed.lstrip("/")).strip("/")


def declared_in(suite: DocsSuite, *, may_be_absent: bool = False) -> dict[str, PageDeclaration]:
    if not suite.declarations:
        if may_be_absent:
            raise ConfigError("--update needs a file to write: add --declarations FILE.")
        return {}
    file = suite.root / suite.declarations
    return {} if may_be_absent and not file.exists() else read_declarations(file)


def read_declarations(file: Path) -> dict[str, PageDeclaration]:
    """Return the file's declarations, keyed by `page_key`."""
    try:
        root = read_yaml(file, SIZE_LIMIT, _FORMAT_HINT)
    except FileNotFoundError:
        raise ConfigError(f"There is no {file}. Create it with `trivet docs --update`.") from None
    if root is None:
        return {}
    if not isinstance(root, yaml.MappingNode):
        raise ConfigError(f"{file}:1: expected a page, such as `/orders/:`. {_FORMAT_HINT}")
    declared: dict[str, PageDeclaration] = {}
    for key, value in root.value:
        entry = _entry(file, key, value)
        if earlier := declared.get(page_key(entry.page)):
            reason = f"line {earlier.line} already declares this page"
            raise ConfigError(f"{file}:{entry.line}: {entry.page}: {reason}.")
        declared[page_key(entry.page)] = entry
    return declared


def _entry(file: Path, key: yaml.Node, value: yaml.Node) -> PageDeclaration:
    def mistake(node: yaml.Node, reason: str) -> ConfigError:
        page = f" {key.value}:" if isinstance(key, yaml.ScalarNode) else ""
        return ConfigError(f"{file}:{node.start_mark.line + 1}:{page} {reason}")

    if not isinstance(key, yaml.ScalarNode):
        raise mistake(key, "a page must be a path, such as `/orders/`.")
    if not isinstance(value, yaml.SequenceNode) and value.value != "":
        raise mistake(value, f"should be a list of diagrams. {_FORMAT_HINT}")
    for diagram in value.value:
        if not isinstance(diagram, yaml.SequenceNode):
            raise mistake(diagram, _FORMAT_HINT)
        for label in diagram.value:
            if not isinstance(label, yaml.ScalarNode):
                raise mistake(label, "quote a label that contains a colon or brackets.")
    diagrams = tuple(tuple(label.value for label in diagram.value) for diagram in value.value)
    return PageDeclaration(key.value, diagrams, key.start_mark.line + 1)


def updated(
    old: Mapping[str, PageDeclaration],
    drawn: Mapping[str, Sequence[Diagram]],
    existing: Collection[str],
) -> dict[str, PageDeclaration]:
    """Return new declarations for the pages in `drawn`. Other existing pages keep theirs."""
    names = set(map(page_key, existing))
    new = {name: entry for name, entry in old.items() if name in names}
    for page, diagrams in sorted(drawn.items()):
        before = old.get(page_key(page), PageDeclaration(page, ()))
        pairs = align(diagrams, before.diagrams)
        if diagrams or page_key(page) in old:
            labels = (
                _labels(diagram, before.diagrams[pairs[index]] if index in pairs else None)
                for index, diagram in enumerate(diagrams)
            )
            new[page_key(page)] = PageDeclaration(before.page, tuple(labels), before.line)
    return new


def _labels(diagram: Diagram, declared: tuple[str, ...] | None) -> tuple[str, ...]:
    if problem_in(diagram):
        return declared or ()
    # Prefer words from the source: an axis generates numbers and dates, which may change daily.
    in_source = [text for text in diagram.texts if text in (diagram.source or "")]
    with_letters = [text for text in in_source if re.search(r"[^\W\d]", text)]
    fresh = (with_letters or in_source or diagram.texts)[:_LABELS_WRITTEN]
    return tuple(filter(diagram.shows, declared or ())) or tuple(fresh)


def write_declarations(file: Path, declared: Mapping[str, PageDeclaration]) -> None:
    """Write the file, keeping the comments above each page."""
    old = read_declarations(file) if file.exists() else {}
    if file.exists() and old == declared:
        return
    lines = file.read_text("utf-8-sig", "replace").splitlines() if file.exists() else []
    comments, start = {}, 0
    for name, entry in old.items():
        above = lines[start : entry.line - 1]
        comments[name], start = [line for line in above if line.startswith("#")], entry.line
    heading = comments.pop(next(iter(old))) if old else [li for li in lines if li.startswith("#")]
    out = list(heading)
    for name, entry in declared.items():
        out += comments.get(name, [])
        out.append(f"{_flow_list([entry.page])[1:-1]}:" + ("" if entry.diagrams else " []"))
        out += [f"  - {_flow_list(labels)}" for labels in entry.diagrams]
    out += [] if declared else ["{}"]
    out += [line for line in lines[start:] if old and line.startswith("#")]
    write_file(file, "\n".join(out) + "\n")


def _flow_list(texts: Sequence[str]) -> str:
    style = {"default_flow_style": True, "allow_unicode": True, "width": SIZE_LIMIT}
    return str(yaml.safe_dump(list(texts), **style)).strip()  # type: ignore[call-overload]
