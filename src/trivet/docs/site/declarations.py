"""Reads and writes the declarations: each page's diagrams, with labels that each must show."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import yaml

from trivet.config.docs import DocsSuite
from trivet.docs.site.pages import page_path
from trivet.errors import ConfigError
from trivet.renderers.mermaid.rules import Diagram, align, problem_in
from trivet.support.files import write_file
from trivet.support.yaml_files import BOTTOM, TOP, Comment, line_of, read_comments, read_yaml

SIZE_LIMIT = 5_000_000
_LABELS_WRITTEN = 4
_FORMAT_HINT = "Each diagram is one list of labels, on a line such as `  - [Basket, Order]`."


@dataclass(frozen=True)
class PageDeclaration:
    page: str
    diagrams: tuple[tuple[str, ...], ...]
    line: int = 1
    diagram_lines: tuple[int, ...] = field(default=(), compare=False)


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
    if may_be_absent and not file.exists():
        return {}
    return read_declarations(file)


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
        earlier = declared.get(page_key(entry.page))
        if earlier:
            reason = f"line {earlier.line} already declares this page"
            raise ConfigError(f"{file}:{entry.line}: {entry.page}: {reason}.")
        declared[page_key(entry.page)] = entry
    return declared


def _entry(file: Path, key: yaml.Node, value: yaml.Node) -> PageDeclaration:
    def mistake(node: yaml.Node, reason: str) -> ConfigError:
        return ConfigError(f"{file}:{line_of(node)}: {key.value}: {reason}")

    if not isinstance(key, yaml.ScalarNode):
        raise ConfigError(f"{file}:{line_of(key)}: a page must be a path, such as `/orders/`.")
    if not isinstance(value, yaml.SequenceNode) and value.value != "":
        raise mistake(value, f"should be a list of diagrams. {_FORMAT_HINT}")
    for diagram in value.value:
        if not isinstance(diagram, yaml.SequenceNode):
            raise mistake(diagram, _FORMAT_HINT)
        for label in diagram.value:
            if not isinstance(label, yaml.ScalarNode):
                raise mistake(label, "quote a label that contains a colon or brackets.")
    diagrams = tuple(tuple(label.value for label in diagram.value) for diagram in value.value)
    return PageDeclaration(key.value, diagrams, line_of(key), tuple(map(line_of, value.value)))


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
        declared = {index: before.diagrams[paired] for index, paired in pairs.items()}
        if diagrams or page_key(page) in old:
            labels = (_labels(each, declared.get(index, ())) for index, each in enumerate(diagrams))
            new[page_key(page)] = PageDeclaration(before.page, tuple(labels), before.line)
    return new


def _labels(diagram: Diagram, declared: tuple[str, ...]) -> tuple[str, ...]:
    if problem_in(diagram):
        return declared
    # Prefer words from the source: an axis generates numbers and dates, which may change daily.
    in_source = [text for text in diagram.texts if text in (diagram.source or "")]
    with_letters = [text for text in in_source if re.search(r"[^\W\d]", text)]
    fresh = (with_letters or in_source or diagram.texts)[:_LABELS_WRITTEN]
    return tuple(filter(diagram.shows, declared)) or tuple(fresh)


def write_declarations(file: Path, declared: Mapping[str, PageDeclaration]) -> None:
    """Write the file, keeping every comment but those of a page that is no longer declared."""
    old: dict[str, PageDeclaration] = {}
    comments: dict[int, list[Comment]] = {}
    if file.exists():
        old = read_declarations(file)
        if old == declared:
            return
        starts = [line for entry in old.values() for line in (entry.line, *entry.diagram_lines)]
        comments = read_comments(file, starts)
    heading = comments.pop(TOP, [])
    if old:  # what stands above the first page is about the whole file
        first = next(iter(old.values())).line
        heading += [each for each in comments.get(first, []) if not each.is_inline]
        comments[first] = [each for each in comments.get(first, []) if each.is_inline]
    lines = [comment.text for comment in heading]
    for name, entry in declared.items():
        lines += _page_lines(entry, old.get(name), comments)
    if not declared:
        lines.append("{}")
    lines += _above(comments.get(BOTTOM, []))
    write_file(file, "\n".join(lines) + "\n")


def _page_lines(
    entry: PageDeclaration, old: PageDeclaration | None, comments: dict[int, list[Comment]]
) -> list[str]:
    of_page: list[Comment] = []
    of_diagrams: dict[int, list[Comment]] = {}
    if old:
        of_page += comments.pop(old.line, [])
        for index, was in _former_positions(entry.diagrams, old.diagrams).items():
            of_diagrams[index] = comments.pop(old.diagram_lines[was], [])
        for line in old.diagram_lines:  # of the diagrams that have gone
            of_page += comments.pop(line, [])
    key = f"{_flow_list([entry.page])[1:-1]}:"
    lines = _commented(key if entry.diagrams else f"{key} []", of_page)
    for index, labels in enumerate(entry.diagrams):
        lines += _commented(f"  - {_flow_list(labels)}", of_diagrams.get(index, []))
    return lines


def _former_positions(new: Sequence[Sequence[str]], old: Sequence[Sequence[str]]) -> dict[int, int]:
    """Pair each diagram with an old one that had its labels, or else with the one in its place."""
    pairs: dict[int, int] = {}
    for index, labels in enumerate(new):
        for was, former in enumerate(old):
            if labels and set(labels) <= set(former) and was not in pairs.values():
                pairs[index] = was
                break
    for index in range(min(len(new), len(old))):
        if index not in pairs and index not in pairs.values():
            pairs[index] = index
    return pairs


def _commented(line: str, comments: list[Comment]) -> list[str]:
    inline = [comment.text for comment in comments if comment.is_inline]
    return [*_above(comments), "  ".join([line, *inline])]


def _above(comments: list[Comment]) -> list[str]:
    return [" " * each.column + each.text for each in comments if not each.is_inline]


def _flow_list(texts: Sequence[str]) -> str:
    style = {"default_flow_style": True, "allow_unicode": True, "width": SIZE_LIMIT}
    return str(yaml.safe_dump(list(texts), **style)).strip()  # type: ignore[call-overload]
