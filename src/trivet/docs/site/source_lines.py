"""Finds the source file and line of something that a built page shows."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

from pydantic import BaseModel

from trivet.docs.site.source_text import urls_in, without_samples
from trivet.findings import Finding, Source
from trivet.renderers.mermaid.markdown_fences import Fence, fences_in, opening_lines
from trivet.support.files import relative_path

PAGE_SUFFIXES = (".md", ".markdown", ".mdx", ".rst")

_NAV = re.compile(r"^nav *[:=].*(?:\n(?!\w).*)*", re.MULTILINE)
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>|^[\s>]+|\s+")
_LARGEST_SOURCE = 5_000_000


class PageSource(BaseModel, frozen=True):
    """The files and Mermaid fences from which one page was built."""

    files: tuple[Path, ...] = ()
    """The page's own file, followed by every file that was read while it was rendered."""
    fences: tuple[str, ...] = ()


class MarkdownSettings(BaseModel, frozen=True):
    """How the generator reads the pages. It is empty for a site that Trivet did not build."""

    extensions: frozenset[str] = frozenset()
    """The names of its Markdown extensions and plugins."""
    variables: frozenset[str] = frozenset()
    """The keys of `extra`."""


@dataclass(frozen=True)
class SourceLine:
    """A location and the text of its line. It is falsy if the location is unknown."""

    source: Source | None = None
    excerpt: str = ""

    def __bool__(self) -> bool:
        return self.source is not None

    def on(self, finding: Finding) -> Finding:
        return finding.model_copy(update={"source": self.source, "excerpt": self.excerpt})


class SourceFinder:
    def __init__(
        self,
        config: Path | None,
        hooks: Sequence[Path],
        pages: Sequence[PageSource],
        markdown: MarkdownSettings | None = None,
    ) -> None:
        self.config = config
        self.markdown = markdown or MarkdownSettings()
        self._hooks = hooks
        self._pages = pages
        self._text = text = cache(read_source)
        self._lines = cache(lambda file: text(file).split("\n"))
        self._fences_in = cache(lambda file: fences_in(text(file)))
        self.prose = cache(lambda file: without_samples(text(file), file.suffix.lower()))
        """Returns a file's text with its code samples and comments blanked."""
        self.urls = cache(lambda file: urls_in(self.prose(file)))

    def place(self, file: Path, line: int) -> SourceLine:
        root = self.config.parent if self.config else Path.cwd()
        excerpt = "".join(self._lines(file)[line - 1 : line])
        return SourceLine(Source(file=relative_path(file, root), line=line), excerpt)

    def with_inline_code(self, file: Path) -> str:
        """Return a file's text with only its blocks of code and its comments blanked."""
        return without_samples(self._text(file), file.suffix.lower(), keep_inline=True)

    def mention(self, files: Iterable[Path | None], texts: Sequence[str]) -> SourceLine:
        """Return the first line that has one of the texts, outside code samples and comments."""
        return self._first_match(files, (re.escape(text) for text in texts if text))

    def setting(self, values: Sequence[str]) -> SourceLine:
        """Return the line of the configuration that has one of these paths or URLs, whole."""
        return self._first_match([self.config], (_whole(value) for value in values if value))

    def nav_entry(self, values: Sequence[str]) -> SourceLine:
        """Return the line of the configuration's `nav` that has one of these paths or URLs."""
        text = self.prose(self.config) if self.config else ""
        nav = _NAV.search(text)
        for value in filter(None, values):
            found = nav and re.compile(_whole(value)).search(text, *nav.span())
            if self.config and found:
                return self.place(self.config, text.count("\n", 0, found.start()) + 1)
        return SourceLine()

    def includes(self, files: Iterable[Path], pattern: str) -> Iterator[tuple[SourceLine, bool]]:
        """Yield each match, even in a block of code, and whether it is outside comments."""
        for file in dict.fromkeys(files):
            text = self._text(file)
            for match in re.finditer(pattern, text, re.MULTILINE):
                before = text[: match.start()]
                is_shown = before.rfind("<!--") <= before.rfind("-->")
                yield self.place(file, before.count("\n") + 1), is_shown

    def script_line(self, page: PageSource, built_line: str) -> SourceLine:
        """Locate a line of a page's inline script, if only one line of its source can be that."""
        scripts = re.findall(r"<script[^>]*>(.+?)(?:</script>|$)", built_line)
        codes = "|".join(re.escape(code.strip()) for code in (built_line, *scripts) if code.strip())
        if not codes:
            return SourceLine()
        pattern = rf"(?:^|<script[^>]*>)[ \t]*(?:{codes})[ \t]*(?:$|</script>)"
        found = set(self.matches(page.files, pattern))
        if len(found) == 1:
            return found.pop()
        return SourceLine()

    def blocks(self, files: Iterable[Path], pattern: str) -> Iterator[SourceLine]:
        """Yield each match that may reach into a fence or a role, but starts outside samples."""
        for file in dict.fromkeys(files):
            text = self._text(file)
            starts = [match.start() for match in re.finditer(pattern, text, re.MULTILINE)]
            if starts:
                kept = self.with_inline_code(file).split("\n")
                openings = opening_lines(text)
                lines = (text.count("\n", 0, start) + 1 for start in starts)
                yield from (self.place(file, n) for n in lines if kept[n - 1] or n in openings)

    def matches(self, files: Iterable[Path], pattern: str) -> Iterator[SourceLine]:
        """Yield the line of each match outside code samples and comments."""
        for file in dict.fromkeys(files):
            prose = self.prose(file)
            for match in re.finditer(pattern, prose, re.MULTILINE):
                yield self.place(file, prose.count("\n", 0, match.start()) + 1)

    def diagram(
        self, page: PageSource, texts: Sequence[str | None], index: int, line: int | None = None
    ) -> SourceLine:
        """Locate the start of the page's diagram `index`, or its `line` (counted from 0)."""
        text = texts[index] or ""
        key = _flat(text)
        nth_line = None
        if line is not None:
            lines_so_far = sum(i <= line for i, _ in _normalised_lines(text.split("\n")))
            nth_line = max(0, lines_so_far - 1)
        files = list(dict.fromkeys(page.files))
        fences = self._fences(files)
        same = self._written(files, key)
        if same:
            earlier = sum(_flat(other or "") == key for other in texts[:index])
            return self._within(*same[min(earlier, len(same) - 1)], nth_line)
        if len(fences) == len(texts):  # a template or a hook changed the text
            return self._within(*fences[index], nth_line)
        # A blog's index repeats the diagrams of its posts.
        elsewhere = self._written(self._files_by_diagram.get(key, ()), key)
        elsewhere = elsewhere or self._written(self._hooks, key)
        if elsewhere:
            return self._within(*elsewhere[0], nth_line)
        return SourceLine()

    def written_as(self, page: PageSource, text: str) -> list[str]:
        """Return the diagrams that the author wrote which equal `text`, white space apart."""
        key = _flat(text)
        fenced = [fence for fence in page.fences if _flat(fence) == key]
        if fenced:
            return fenced
        files = page.files or self._files_by_diagram.get(key, ())
        return [fence.text for _, fence in self._written(list(dict.fromkeys(files)), key)]

    def _first_match(self, files: Iterable[Path | None], patterns: Iterable[str]) -> SourceLine:
        known = list(filter(None, files))
        found = (place for pattern in patterns for place in self.matches(known, pattern))
        return next(found, SourceLine())

    @cached_property
    def _files_by_diagram(self) -> dict[str, tuple[Path, ...]]:
        return {_flat(text): page.files for page in self._pages for text in page.fences}

    def _fences(self, files: Iterable[Path]) -> list[tuple[Path, Fence]]:
        return [(file, fence) for file in files for fence in self._fences_in(file)]

    def _written(self, files: Sequence[Path], key: str) -> list[tuple[Path, Fence]]:
        fenced = [(file, fence) for file, fence in self._fences(files) if _flat(fence.text) == key]
        return fenced or [(file, one) for file in files for one in self._unfenced(file, key)]

    def _within(self, file: Path, fence: Fence, nth_line: int | None) -> SourceLine:
        lines = _normalised_lines(fence.text.split("\n"))
        if not lines or (nth_line is None and not isinstance(fence, _Unfenced)):
            return self.place(file, fence.line)
        return self.place(file, fence.line + 1 + lines[min(nth_line or 0, len(lines) - 1)][0])

    def _unfenced(self, file: Path, key: str) -> Iterator[Fence]:
        """Find a diagram that is written in raw HTML, in a directive, or in a file of its own."""
        if not key:
            return
        written = self._lines(file)
        text = self._text(file)
        if file.suffix.lower() in PAGE_SUFFIXES:
            text = self.with_inline_code(file)
        lines = _normalised_lines(text.split("\n"))
        for start in range(len(lines)):
            end = start
            length = 0
            while end < len(lines) and key.startswith(lines[end][1], length):
                length += len(lines[end][1])
                end += 1
            if length == len(key):
                first, last = lines[start][0], lines[end - 1][0]
                yield _Unfenced(first, "\n".join(written[first : last + 1]))


class _Unfenced(Fence):
    """A diagram that has no opening line. `line` is the line before its first."""


def _whole(path: str) -> str:
    return rf"(?<![\w./-])(?:(?:https?:)?//|\./)?{re.escape(path)}(?![\w./-])"


def read_source(file: Path) -> str:
    if not file.is_file() or file.stat().st_size > _LARGEST_SOURCE:
        return ""
    return file.read_text(encoding="utf-8-sig", errors="replace")


def _normalised_lines(lines: Iterable[str]) -> list[tuple[int, str]]:
    """Return each non-empty line with its index, without the tags and spaces that builds alter."""
    keyed = ((i, _MARKUP.sub("", html.unescape(line))) for i, line in enumerate(lines))
    return [(i, key) for i, key in keyed if key]


@lru_cache(maxsize=4096)
def _flat(text: str) -> str:
    """Return what is left of a diagram's text whether or not a build joins its lines."""
    return "".join(key for _, key in _normalised_lines(text.split("\n")))
