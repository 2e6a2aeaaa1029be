"""Reads the YAML files that users edit, as nodes that know their lines, and their comments.

ruamel.yaml would keep comments, but it ties each to the item before it. Removing an item then
deletes the next one's comment, and leaves its own behind. It also reads several times more slowly.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import yaml
from yaml.reader import Reader

from trivet.errors import ConfigError

TOP, BOTTOM = 0, -1
"""These stand for a line, for the comments before a file's first item and after its last."""
_MAX_DEPTH = 4
# Every scalar stays the text that was typed: `No`, `1.10` and `2026` are text like any other.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def read_yaml(file: Path, size_limit: int, format_hint: str) -> yaml.Node | None:
    """Return the root node, or None if the file is empty. A missing file raises as usual."""
    try:
        if file.stat().st_size > size_limit:
            raise ConfigError(f"{file} is larger than {size_limit:,} bytes, which is the limit.")
        content = file.read_bytes()
        _reject_aliases_and_deep_nesting(file, content, format_hint)
        root: yaml.Node | None = yaml.compose(content, _LOADER)
    except FileNotFoundError:
        raise
    except OSError as error:
        raise ConfigError(f"Cannot read {file}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        advice = "Indent with spaces, and quote any text that contains punctuation."
        raise ConfigError(f"{file}:{line}: invalid YAML: {error.problem}. {advice}") from None
    except yaml.YAMLError:
        raise ConfigError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    if root is None or root.value == "":
        return None
    return root


def line_of(node: yaml.Node) -> int:
    return node.start_mark.line + 1


def _reject_aliases_and_deep_nesting(file: Path, content: bytes, format_hint: str) -> None:
    """Aliases can expand a small file into a huge one, and deep nesting overflows the parser."""
    depth = 0
    for event in yaml.parse(content, _LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > _MAX_DEPTH or isinstance(event, yaml.AliasEvent):
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise ConfigError(f"{file}:{line}: remove the alias or the nested list. {format_hint}")


class Comment(NamedTuple):
    text: str
    column: int
    is_inline: bool


def read_comments(file: Path, item_lines: Iterable[int]) -> dict[int, list[Comment]]:
    """Return a valid file's comments, by the first line of the item that each is about.

    A comment is about the content of its own line, or else about the next content.
    """
    content = file.read_bytes()
    lines = content.decode(Reader(content).encoding).removeprefix("\ufeff").splitlines()
    filled = [number for number, line in enumerate(lines, 1) if line.strip()[:1] not in ("", "#")]
    starts = [TOP, *sorted(item_lines)]
    comments = defaultdict(list)
    for number, comment in _comments_in(lines):
        following = bisect_left(filled, number)
        if following < len(filled):
            comments[starts[bisect_right(starts, filled[following]) - 1]].append(comment)
        elif filled:
            comments[BOTTOM].append(comment)
        else:
            comments[TOP].append(comment)
    return dict(comments)


def _comments_in(lines: list[str]) -> Iterator[tuple[int, Comment]]:
    """Yield each comment with its line. It is what is left of a line after its last token."""
    used = {}
    for token in yaml.scan("\n".join(lines) + "\n", _LOADER):
        start, end = token.start_mark, token.end_mark
        for index in range(start.line, end.line):
            used[index] = len(lines[index])
        used[end.line] = max(used.get(end.line, 0), end.column)
    for index, line in enumerate(lines):
        rest = line[used.get(index, 0) :].lstrip()
        if rest.startswith("#"):
            before = line.removesuffix(rest)
            yield index + 1, Comment(rest.rstrip(), len(before), bool(before.strip()))
