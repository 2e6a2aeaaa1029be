"""Reads the YAML files that users edit, as nodes that know their lines."""

from pathlib import Path

import yaml

from trivet.errors import ConfigError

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
    return None if root is None or root.value == "" else root


def _reject_aliases_and_deep_nesting(file: Path, content: bytes, format_hint: str) -> None:
    """Aliases can expand a small file into a huge one, and deep nesting overflows the parser."""
    depth = 0
    for event in yaml.parse(content, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > _MAX_DEPTH or isinstance(event, yaml.AliasEvent):
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise ConfigError(f"{file}:{line}: remove the alias or the nested list. {format_hint}")


def comments_in(text: str) -> dict[int, str]:
    """Return the comments of a valid YAML document, by their line counted from 0."""
    lines = text.split("\n")
    used = [0] * (len(lines) + 1)
    for token in yaml.scan(text, _LOADER):
        start, end = token.start_mark, token.end_mark
        for line in range(start.line, min(end.line, len(lines))):
            used[line] = len(lines[line])
        if end.line < len(lines):
            used[end.line] = max(used[end.line], end.column)
    rests = (line[column:].strip() for line, column in zip(lines, used, strict=False))
    return {number: rest for number, rest in enumerate(rests) if rest.startswith("#")}
