"""Tries a site's search once a scan, with words from the site."""

import html
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote

from trivet.docs.cache.responses import digest
from trivet.docs.crawl.observation import Observation, Search
from trivet.docs.crawl.tab import Navigated, Tab
from trivet.docs.site.pages import SitePage
from trivet.docs.site.server import SEARCH_INDEXES, ServedSite

_SPHINX_INDEX = "searchindex.js"
_SPHINX_TITLES = re.compile(r'[{,]\s*"?titles"?:\s*(?=\[)')
_SEARCH_PAGES = ("/search.html", "/search/")
_THEME_SEARCH = re.compile(rb"""data-md-component=["']?search\b|mkdocs-search-query""")
# Indexing a whole large site would take longer than the rest of a cached scan.
_MAX_ENTRIES = 500
_SAMPLE = "search-sample.json"
# Thai, Lao, Japanese and Chinese have no spaces, so there a "word" may be a whole phrase.
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{2}")
_NOT_A_LETTER = re.compile(r"[\d_]")
_TAG = re.compile(r"<[^<>]*>")
_MAX_WORDS = 3
_MAX_PAGES = 50


@dataclass(frozen=True)
class SiteSearch:
    page: SitePage
    words: tuple[str, ...]
    """One may be a stop word, so the search is broken only if it finds none of them."""
    index: str = ""
    """The file that the other pages get only one entry of. Sphinx has none."""
    sample: str = ""
    """What the search gets in its place."""

    @classmethod
    def of(cls, served: ServedSite, site: Sequence[SitePage]) -> Self | None:
        """Return None if the site has no search that Trivet knows, or no word to search for.

        A missing index is a 404.
        """
        root = served.site.root
        # The home page may be only a redirect, or have a layout of its own.
        nearest = sorted(site, key=lambda page: (page.path.count("/"), page.path))[:_MAX_PAGES]
        for page in (*(page for page in site if page.path in _SEARCH_PAGES), *nearest):
            markup = page.file.read_bytes()
            if _SPHINX_INDEX.encode() in markup and page.path in _SEARCH_PAGES:
                if (root / _SPHINX_INDEX).is_file():
                    titles = _sphinx_titles((root / _SPHINX_INDEX).read_text("utf-8", "replace"))
                    return cls._for_texts(titles, page)
            elif _THEME_SEARCH.search(markup):
                for name, key in SEARCH_INDEXES.items():
                    if (root / name).is_file():
                        sample, texts = _sample_of((root / name).read_bytes(), key)
                        return cls._for_texts(texts, page, name, sample)
        return None

    @classmethod
    def _for_texts(
        cls, texts: Sequence[str], page: SitePage, index: str = "", sample: str = ""
    ) -> Self | None:
        words: list[str] = []
        for word in _likely_words(texts):
            if word not in words:
                words.append(word)
            if len(words) == _MAX_WORDS:
                break
        if texts and not words:
            return None
        return cls(page, tuple(words), index, sample)

    def inputs(self, _: SitePage) -> object:
        """Return what the outcome depends on, besides the files that the page loads."""
        return self.words, digest(self.sample.encode())

    def run(self, tab: Tab, page: SitePage) -> Observation:
        served, replacements = tab.served, {}
        if self.sample:
            assert served.site.overlay
            (served.site.overlay / _SAMPLE).write_text(self.sample, encoding="utf-8")
            replacements[served.url + self.index] = served.url + _SAMPLE
        failed = []
        with tab.stand_ins.replacing(replacements):
            for word in self.words:
                seen = self._search_for(word, tab, page)
                if not seen.search or seen.search.has_result is not False:
                    return seen
                failed.append(seen)
        return failed[0] if failed else Observation(search=Search(word="", has_result=False))

    def _search_for(self, word: str, tab: Tab, page: SitePage) -> Observation:
        # Any query lets the theme's search worker start.
        loaded = tab.visit(page, "?search" if self.index else f"?q={quote(word)}")
        if loaded.failure or loaded.redirected_to:
            return loaded
        try:
            if tab.call("search", word) is None:
                return Observation(search=Search(word, has_result=None))
            seen = tab.read_again(page)  # this waits for a slow worker too
            has_result = tab.call("hasSearchResult")
        except Navigated:
            return Observation(failure="navigated away")
        seen.add_earlier(loaded)
        seen.search = Search(word, has_result)
        return seen


def _sample_of(index: bytes, key: str) -> tuple[str, list[str]]:
    """Return the start of an index, and its titles and texts. A malformed one has no words."""
    with suppress(ValueError, TypeError, KeyError, AttributeError):
        whole = json.loads(index)
        entries = whole[key][:_MAX_ENTRIES]
        texts = [str(entry.get(field) or "") for field in ("title", "text") for entry in entries]
        # A prebuilt index refers to every entry.
        sample = whole if "index" in whole else {**whole, key: entries}
        return json.dumps(sample), texts
    return "", []


def _sphinx_titles(script: str) -> list[str]:
    """Older versions do not quote the keys, so the whole is not JSON."""
    for start in _SPHINX_TITLES.finditer(script):
        with suppress(ValueError):
            titles, _ = json.JSONDecoder().raw_decode(script, start.end())
            if titles and all(isinstance(title, str) for title in titles):
                return list(titles)
    return []


def _likely_words(texts: Sequence[str]) -> Iterator[str]:
    for text in texts:
        plain = html.unescape(_TAG.sub(" ", text)).lower()
        parts = "".join(map(_space_unless_in_word, plain)).split()
        words = [part for part in parts if not _NOT_A_LETTER.search(part)]
        whole = [word for word in words if 3 <= len(word) <= 14]
        if whole:
            yield max(whole, key=len)
        yield from [word[:2] for word in words if _UNSPACED.match(word)][:1]


def _space_unless_in_word(character: str) -> str:
    """A regular expression would end a word at each vowel sign of a script such as Devanagari."""
    if character == "_" or unicodedata.category(character)[0] in "LMN":
        return character
    return " "
