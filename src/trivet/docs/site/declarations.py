"""The file that lists each covered page's diagrams, with labels that each must paint."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import yaml

from trivet.docs.site.pages import page_path
from trivet.errors import ConfigError
from trivet.files import write_file
from trivet.renderers.mermaid.diagram import Diagram
from trivet.renderers.mermaid.rules import align, problem_in

SIZE_LIMIT = 5_000_000
_LABELS_WRITTEN = 4
_DEEPEST = 3
_SHAPE = "Each diagram is one list of labels, on a line such as `  - [Basket, Order]`."
# Every scalar stays the text that was typed: `No`, `1.10` and `2026` are labels like any other.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass(frozen=True)
class PageDeclaration:
    page: str
    diagrams: tuple[tuple[str, ...], ...]
    line: int = 1


def page_key(page: str) -> str:
    """What the spellings of one page have in common."""
    typed = unicodedata.normalize("NFC", unquote(page.strip().replace("\\", "/")))
    return page_path(typed.lstrip("/")).strip("/")


def read_declarations(file: Path) -> dict[str, PageDeclaration]:
    """By the bare name of each page."""
    try:
        if file.stat().st_size > SIZE_LIMIT:
            raise ConfigError(f"{file} is larger than {SIZE_LIMIT:,} bytes, which is the limit.")
        content = file.read_bytes()
        _refuse_intricacy(file, content)
        root = yaml.compose(content, _LOADER)
    except FileNotFoundError:
        raise ConfigError(f"There is no {file}. `trivet docs --update` writes it.") from None
    except OSError as error:
        raise ConfigError(f"Cannot read {file}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        advice = "Indent with spaces, and quote a label that holds punctuation."
        raise ConfigError(f"{file}:{line}: this is not YAML: {error.problem}. {advice}") from None
    except yaml.YAMLError:
        raise ConfigError(f"{file} is not text in UTF-8. Save it in that encoding.") from None
    if root is None or root.value == "":
        return {}
    if not isinstance(root, yaml.MappingNode):
        raise ConfigError(f"{file}:1: each page is a key, such as `/orders/:`. {_SHAPE}")
    declared: dict[str, PageDeclaration] = {}
    for key, value in root.value:
        entry = _entry(file, key, value)
        if earlier := declared.get(page_key(entry.page)):
            raise ConfigError(
                f"{file}:{entry.line}: {entry.page}: line {earlier.line} declares this page too."
            )
        declared[page_key(entry.page)] = entry
    return declared


def _refuse_intricacy(file: Path, content: bytes) -> None:
    """Aliases can make a small file stand for a huge one, and deep nesting overflows the parser."""
    depth = 0
    for event in yaml.parse(content, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > _DEEPEST + 1 or isinstance(event, yaml.AliasEvent):
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise ConfigError(f"{file}:{line}: aliases and deeper lists are not read. {_SHAPE}")


def _entry(file: Path, key: yaml.Node, value: yaml.Node) -> PageDeclaration:
    def mistake(node: yaml.Node, reason: str) -> ConfigError:
        page = f" {key.value}:" if isinstance(key, yaml.ScalarNode) else ""
        return ConfigError(f"{file}:{node.start_mark.line + 1}:{page} {reason}")

    if not isinstance(key, yaml.ScalarNode):
        raise mistake(key, "a page is a path, such as `/orders/`.")
    if not isinstance(value, yaml.SequenceNode) and value.value != "":
        raise mistake(value, f"should be a list of diagrams. {_SHAPE}")
    for diagram in value.value:
        if not isinstance(diagram, yaml.SequenceNode):
            raise mistake(diagram, _SHAPE)
        for label in diagram.value:
            if not isinstance(label, yaml.ScalarNode):
                raise mistake(label, "quote a label that holds a colon or brackets.")
    diagrams = tuple(tuple(label.value for label in diagram.value) for diagram in value.value)
    return PageDeclaration(key.value, diagrams, key.start_mark.line + 1)


def updated(
    old: Mapping[str, PageDeclaration],
    drawn: Mapping[str, Sequence[Diagram]],
    existing: Collection[str],
) -> dict[str, PageDeclaration]:
    """`drawn` has the pages that were checked. Other pages that exist keep what they had."""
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


def _labels(diagram: Diagram, chosen: tuple[str, ...] | None) -> tuple[str, ...]:
    if problem_in(diagram):
        return chosen or ()
    # Axes paint numbers and dates of their own, some of which move with the day.
    written = [text for text in diagram.texts if text in (diagram.source or "")]
    worded = [text for text in written if re.search(r"[^\W\d]", text)]
    fresh = (worded or written or diagram.texts)[:_LABELS_WRITTEN]
    return tuple(filter(diagram.paints, chosen or ())) or tuple(fresh)


def write_declarations(file: Path, declared: Mapping[str, PageDeclaration]) -> None:
    """The comments that stood above each page stay there."""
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
        out.append(f"{_flow([entry.page])[1:-1]}:" + ("" if entry.diagrams else " []"))
        out += [f"  - {_flow(labels)}" for labels in entry.diagrams]
    out += [] if declared else ["{}"]
    out += [line for line in lines[start:] if old and line.startswith("#")]
    write_file(file, "\n".join(out) + "\n")


def _flow(texts: Sequence[str]) -> str:
    style = {"default_flow_style": True, "allow_unicode": True, "width": SIZE_LIMIT}
    return str(yaml.safe_dump(list(texts), **style)).strip()  # type: ignore[call-overload]
