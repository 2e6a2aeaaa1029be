"""Creates the findings about markup that a page shows as text, and about links with no target."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from pathlib import Path

from trivet.docs.site.pages import SitePage
from trivet.docs.site.source_lines import PAGE_SUFFIXES, SourceFinder, SourceLine
from trivet.findings import Code, Finding
from trivet.renderers.markup.lists import ITEM
from trivet.renderers.markup.prose import PageProse, Prose
from trivet.renderers.markup.syntax import LIST, Evidence, Syntax, markup_in
from trivet.support.text import shortened

_FRONT_MATTER = re.compile(r"\s*---\n(?=\w[\w-]*:)(.*?)\n---", re.DOTALL)
_NO_TARGET = r"""\]\(\s*(?:<>)?\s*(?:"[^"]*")?\)|href=(?:""|'')|^ *\[[^\]]+\]: *<>"""
_ENOUGH_LETTERS = 8


@dataclass(frozen=True)
class _Written:
    """A place where a source file spells some markup."""

    file: Path
    line: int
    words: str
    looks_sound: bool
    """Whether it is an item that follows a blank line or another item."""
    is_escaped: bool = False
    """Whether the author escaped it, and so meant readers to see it."""


def prose_findings(page: SitePage, prose: PageProse, sources: SourceFinder) -> Iterator[Finding]:
    if prose.passages:
        yield from _PageMarkup(page, sources).findings(prose)
    for text in dict.fromkeys(prose.empty_links):
        yield from _empty_link(page, text, sources)


def _empty_link(page: SitePage, text: str, sources: SourceFinder) -> Iterator[Finding]:
    places = list(sources.matches(page.written.files, _NO_TARGET))
    if page.written.files and not places:  # the theme wrote it
        return
    text = shortened(" ".join(text.split()), 80)
    finding = Finding(
        code=Code.DEAD_LINK,
        pages=(page.path,),
        message=f'the link "{text}" has no target, so it only reloads the page',
        hint="Fill in the link's target, or remove the link.",
        subject=f"no target: {text}",
        cause=f"no target: {page.path} {text}",
        locator=f"empty-link {text}",
    )
    places.sort(key=lambda place: text not in place.excerpt)
    yield next(iter(places), SourceLine()).on(finding)


class _PageMarkup:
    def __init__(self, page: SitePage, sources: SourceFinder) -> None:
        self._page, self._sources = page, sources
        self._unclaimed: dict[str, list[tuple[str, int, _Written]]] = {}

    def findings(self, prose: PageProse) -> Iterator[Finding]:
        for passage in prose.passages:
            shown = Prose.of_passage(passage)
            for syntax, match in markup_in(shown, self._evidence):
                written = self._claim(syntax, shown.words_at(match.start("at")))
                text = _excerpt(shown, *match.span("at"))
                if not written:
                    yield self._finding(syntax, text, SourceLine())
                elif not (written.is_escaped or self._is_in_front_matter(syntax, written)):
                    place = self._sources.place(written.file, written.line)
                    yield self._finding(syntax, text, place)

    @cached_property
    def _files(self) -> dict[Path, Prose]:
        files = (file for file in self._page.written.files if file.suffix.lower() in PAGE_SUFFIXES)
        return {file: Prose.of_source(self._sources.with_inline_code(file)) for file in files}

    @cached_property
    def _evidence(self) -> Evidence:
        source = "\n".join(prose.text for prose in self._files.values())
        settings = self._sources.markdown
        variables = list(settings.variables)
        front_matter = _FRONT_MATTER.match(source)
        if front_matter:
            variables += re.findall(r"^(\w+):", front_matter[1], re.MULTILINE)
        return Evidence(source, variables, "macros" in settings.extensions)

    def _is_in_front_matter(self, syntax: Syntax, written: _Written) -> bool:
        """Its lists are part of the one fault, which is that the front matter is shown."""
        front_matter = syntax is LIST and _FRONT_MATTER.match(self._files[written.file].text)
        return bool(front_matter and written.line <= front_matter[0].count("\n"))

    def _claim(self, syntax: Syntax, words: str) -> _Written | None:
        """Locate markup by the words that follow it. Each place in the source serves once."""
        if syntax.noun not in self._unclaimed:
            ranked = enumerate(self._written(syntax))
            self._unclaimed[syntax.noun] = sorted((one.words, rank, one) for rank, one in ranked)
        candidates = self._unclaimed[syntax.noun]
        for length in range(len(words), min(len(words), _ENOUGH_LETTERS) - 1, -1):
            start = bisect_left(candidates, (words[:length],))
            end = bisect_left(candidates, (f"{words[:length]}\U0010ffff",))
            if start < end:
                best = min(candidates[start:end], key=itemgetter(1))
                del candidates[bisect_left(candidates, best)]
                return best[2]
        return None

    def _written(self, syntax: Syntax) -> list[_Written]:
        """Return the places that spell such markup. The likelier causes of its text come first."""
        escaped, plain = [], []
        for file, prose in self._files.items():
            own = list(_places_of(syntax, file, prose))
            shown = list(_places_of(syntax, file, prose.unescaped))
            gained = Counter(one.line for one in shown) - Counter(one.line for one in own)
            extra = (Counter(shown) - Counter(own)).elements()
            escaped += [replace(one, is_escaped=True) for one in extra if one.line in gained]
            plain += own
        return escaped + sorted(plain, key=lambda one: one.looks_sound)

    def _finding(self, syntax: Syntax, text: str, place: SourceLine) -> Finding:
        message = f"readers see {syntax.noun} as source: {text}"
        if syntax is LIST:
            message = f"a list has run into a paragraph: {text}"
        hint, cause = syntax.fix, f"{place.source or self._page.path} {syntax.noun}"
        enabled, config = self._sources.markdown.extensions, self._sources.config
        if syntax.extensions and config and enabled.isdisjoint(syntax.extensions):
            hint = f"Add {syntax.needs} to `markdown_extensions` in {config.name}."
            cause = hint
        elif syntax.extensions and not config:
            hint += f" MkDocs and Zensical need the extension {syntax.needs}."
        finding = Finding(
            code=Code.MARKUP_NOT_RENDERED,
            pages=(self._page.path,),
            message=message,
            hint=hint,
            subject=text,
            cause=cause,
            locator=f"text {text}",
        )
        return place.on(finding)


def _excerpt(shown: Prose, start: int, end: int) -> str:
    """Return the markup, with the rest of its line unless it has a closing mark."""
    text = shown.text[start:end]
    if not text.endswith(tuple("]~:}`_")) and not (len(text) > 4 and text.endswith(")")):
        text += shown.text[end:].partition("\n")[0]
    return shortened(" ".join(text.split()), 60)


def _places_of(syntax: Syntax, file: Path, prose: Prose) -> Iterator[_Written]:
    lines = prose.text.split("\n")
    line, counted_to = 1, 0
    for match in syntax.matches(prose):
        start = match.start("at")
        line += prose.text.count("\n", counted_to, start)
        counted_to = start
        looks_sound = syntax is LIST and (line == 1 or _leads_to_item(*lines[line - 2 : line]))
        yield _Written(file, line, prose.words_at(start), looks_sound)


def _leads_to_item(above: str, item: str) -> bool:
    is_wrapped_item = len(above) - len(above.lstrip()) > len(item) - len(item.lstrip())
    return not above.strip("> \t") or is_wrapped_item or bool(ITEM.match(above))
