"""Finds the source file and line of something that a built page shows."""

import html
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from pydantic import BaseModel

from trivet.docs.result import DocsFinding
from trivet.findings import Source
from trivet.renderers.mermaid.markdown_fences import Fence, fences_in

_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>|^[\s>]+|\s+")
_LARGEST_SOURCE = 5_000_000


class PageSource(BaseModel, frozen=True):
    """The files and Mermaid fences from which MkDocs built one page."""

    files: tuple[Path, ...] = ()
    """The page's own file, followed by every file that was read while it was rendered."""
    fences: tuple[str, ...] = ()
    has_custom_fence: bool = True
    """Whether the configuration lists `mermaid` under `custom_fences`."""


@dataclass(frozen=True)
class SourceLine:
    """A location and the text of its line. It is falsy if the location is unknown."""

    source: Source | None = None
    excerpt: str = ""

    def __bool__(self) -> bool:
        return self.source is not None

    def on(self, finding: DocsFinding) -> DocsFinding:
        return finding.model_copy(update={"source": self.source, "excerpt": self.excerpt})


def _normalised_lines(lines: Iterable[str]) -> list[tuple[int, str]]:
    """Return each non-empty line with its index, without the tags and spaces that builds alter."""
    keyed = ((i, _MARKUP.sub("", html.unescape(line))) for i, line in enumerate(lines))
    return [(i, key) for i, key in keyed if key]


def _key(text: str) -> tuple[str, ...]:
    return tuple(key for _, key in _normalised_lines(text.split("\n")))


def _read_lines(file: Path) -> list[str]:
    if not file.is_file() or file.stat().st_size > _LARGEST_SOURCE:
        return []
    return file.read_text(encoding="utf-8-sig", errors="replace").split("\n")


class SourceFinder:
    def __init__(
        self, config: Path | None, hooks: Sequence[Path], pages: Sequence[PageSource]
    ) -> None:
        self.config, self._hooks, self._pages = config, hooks, pages
        self._lines = cache(_read_lines)

    def place(self, file: Path, line: int) -> SourceLine:
        name = os.path.relpath(file, self.config.parent if self.config else Path.cwd())
        excerpt = "".join(self._lines(file)[line - 1 : line])
        return SourceLine(Source(file=Path(name).as_posix(), line=line), excerpt)

    def mention(self, files: Iterable[Path | None], texts: Sequence[str]) -> SourceLine:
        """Return the first line that contains one of the texts, trying the texts in order."""
        known = list(dict.fromkeys(filter(None, files)))
        for text in filter(None, texts):
            for file in known:
                for number, line in enumerate(self._lines(file), 1):
                    if text in line:
                        return self.place(file, number)
        return SourceLine()

    def diagram(
        self, page: PageSource, texts: Sequence[str | None], index: int, line: int | None = None
    ) -> SourceLine:
        """Locate the start of the page's diagram `index`, or its `line` (counted from 0)."""
        text = texts[index] or ""
        key = _key(text)
        lines = [i for i, _ in _normalised_lines(text.split("\n"))]
        nth_line = None if line is None else max(0, sum(i <= line for i in lines) - 1)
        files = list(dict.fromkeys(page.files))
        fences = self._fences(files)
        same = [(file, fence) for file, fence in fences if _key(fence.text) == key]
        if same:
            earlier = sum(_key(other or "") == key for other in texts[:index])
            return self._within(*same[min(earlier, len(same) - 1)], nth_line)
        if place := self._unfenced(files, key, nth_line):
            return place
        if len(fences) == len(texts):  # a template or a hook changed the text
            return self._within(*fences[index], nth_line)
        # A blog's index repeats the diagrams of its posts.
        for file, fence in self._fences(self._files_by_diagram.get(key, ())):
            if _key(fence.text) == key:
                return self._within(file, fence, nth_line)
        return self._unfenced(self._hooks, key, nth_line) or self.top_of(page)

    def top_of(self, page: PageSource) -> SourceLine:
        has_file = page.files and page.files[0].is_file()
        return self.place(page.files[0], 1) if has_file else SourceLine()

    @cached_property
    def _files_by_diagram(self) -> dict[tuple[str, ...], tuple[Path, ...]]:
        return {_key(text): page.files for page in self._pages for text in page.fences}

    def _fences(self, files: Iterable[Path]) -> list[tuple[Path, Fence]]:
        return [(file, f) for file in files for f in fences_in("\n".join(self._lines(file)))]

    def _within(self, file: Path, fence: Fence, nth_line: int | None) -> SourceLine:
        lines = _normalised_lines(fence.text.split("\n"))
        if nth_line is None or not lines:
            return self.place(file, fence.line)
        return self.place(file, fence.line + 1 + lines[min(nth_line, len(lines) - 1)][0])

    def _unfenced(
        self, files: Iterable[Path], key: tuple[str, ...], nth_line: int | None
    ) -> SourceLine:
        """Locate a diagram that is written in raw HTML, or in a file of its own."""
        for file in files if key else ():
            lines = _normalised_lines(self._lines(file))
            for start, (_, first) in enumerate(lines):
                if first == key[0] and tuple(k for _, k in lines[start : start + len(key)]) == key:
                    return self.place(file, lines[start + (nth_line or 0)][0] + 1)
        return SourceLine()
