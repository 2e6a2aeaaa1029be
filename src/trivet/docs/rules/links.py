"""Creates the findings about links and anchors."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from locale import locale_alias
from urllib.parse import quote, unquote, urljoin

from trivet.browser.rules import is_failure
from trivet.docs.crawl.observation import Observation, lines_of
from trivet.docs.rules.aborted_requests import aborted_scripts
from trivet.docs.site.link_targets import (
    LinkTargets,
    Target,
    ids_in_file,
    paths_above_root,
    text_of_link,
)
from trivet.docs.site.pages import SitePage
from trivet.docs.site.url_lines import UrlFinder
from trivet.findings import Code, Finding
from trivet.report.model import ExternalLink
from trivet.support.origins import decoded_path
from trivet.support.text import did_you_mean, shortened

# The top of the page, and a script's route or parameters. Material also has a range of a code
# block's lines, and annotations, which get their ids only while they are in view.
_NOT_AN_ANCHOR = re.compile(
    r"(top)?$|!|.*[/=?]|__codelineno-.*:|__\w+_annotation_\d+$", re.IGNORECASE
)
_LANGUAGES = "|".join(sorted({name[:2] for name in locale_alias if name[2:3] == "_"}))
_VERSION_OR_LANGUAGE = re.compile(
    r"latest|stable|dev|devel|development|main|master|next|nightly|prerelease"
    rf"|v?\d+(\.\w+)*|({_LANGUAGES})([-_][a-zA-Z]{{2,4}})?"
)
# These libraries write a page's headings or their ids. Without them, its anchors are unknown.
_WRITES_ANCHORS = re.compile(r"redoc|swagger|rapidoc|scalar|stoplight|anchor|docsify", re.I)
_MAX_IDS_TO_SUGGEST_FROM = 2000


@dataclass(frozen=True)
class _Link:
    target: Target
    holders: list[list[SitePage]]
    """The pages that have the link. Each list is shared with the other links of its block."""


class LinkRules:
    """Judges the links of the pages in `seen`. Give it the `pages_to_load` before `findings`."""

    def __init__(
        self,
        targets: LinkTargets,
        seen: Mapping[SitePage, Observation],
        also_wanted: Iterable[str] = (),
    ) -> None:
        self._targets = targets
        self._loaded = {page.path: one for page, one in seen.items()}
        pages_by_block = defaultdict(list)
        for page, one in seen.items():
            for block in one.links:
                pages_by_block[block].append(page)
        self._holders: dict[str, list[list[SitePage]]] = {url: [] for url in also_wanted}
        for block, pages in pages_by_block.items():
            for url in lines_of(block):
                self._holders.setdefault(url, []).append(pages)
        self._target_of = cache(self._follow)
        missing = (response.url for one in seen.values() for response in one.error_responses)
        self._has_versions = any(url.endswith("/versions.json") for url in missing)
        self._to_neighbours: list[ExternalLink] = []
        if targets.served.published == "/":
            self._set_aside_links_to_neighbours()

    def _set_aside_links_to_neighbours(self) -> None:
        """A link above the root and into an unknown folder shows that the site has a sub-path."""
        above_root = cache(paths_above_root)
        for url, holders in self._holders.items():
            target = self._target_of(url)
            if target and not target.exists and self._is_in_foreign_folder(target.path):
                path = target.path.rstrip("/")
                pages = [page for some in holders for page in some]
                leaving = tuple(page.path for page in pages if path in above_root(page))
                if leaving:
                    self._to_neighbours.append(ExternalLink(url=url, pages=leaving))
                    holders[:] = [[page for page in pages if path not in above_root(page)]]

    def _is_in_foreign_folder(self, path: str) -> bool:
        folder, _, name = path[1:].partition("/")
        return bool(name) and folder not in self._top_folders

    def pages_to_load(self) -> list[SitePage]:
        """Return the pages outside this run that lack an anchor, unless their scripts add it."""
        wanted = []
        for page, links in self._links_by_page().items():
            if page.path not in self._loaded:
                ids = ids_in_file(page)
                if not all(_has_anchor(ids, link.target) for link in links):
                    wanted.append(page)
        return wanted

    def add(self, page: SitePage, seen: Observation) -> None:
        self._loaded[page.path] = seen
        if seen.redirected_to:
            self._targets.add_redirect(replace(page, redirect=seen.redirected_to))
            self._target_of.cache_clear()

    def has_working_anchor(self, url: str) -> bool:
        target = self._targets.of(url)
        if not (target and target.page and target.fragment):
            return False
        seen = self._loaded.get(target.page.path)
        ids = set(lines_of(*seen.anchors)) if seen else ids_in_file(target.page)
        return _has_anchor(ids, target)

    def findings(
        self, lines: UrlFinder, is_wanted: Callable[[Finding, str], bool]
    ) -> Iterator[Finding]:
        """Yield one finding for each broken target, with those of its pages that are wanted."""
        for finding, links in (*self._dead_links(), *self._dead_anchors()):
            held = {
                (page.path, link.target.path, link.target.fragment): (page, link.target)
                for link in links
                for pages in link.holders
                for page in pages
                if is_wanted(finding, page.path) and not self._also_loads(page, link.target)
            }
            if held:
                in_order = [held[key] for key in sorted(held)]
                places = (lines.link(page, target) for page, target in in_order)
                place = next(filter(None, places), None) or lines.setting(in_order[0][1])
                paths = tuple(dict.fromkeys(page.path for page, _ in in_order))
                hint = finding.hint
                if not place and (text := text_of_link(self._targets, *in_order[0])):
                    hint = f'The link reads "{shortened(text, 80)}". {hint}'
                parts = {"pages": paths, "hint": hint, "locator": locator_of(in_order[0][1])}
                yield place.on(finding.model_copy(update=parts))

    def count(self) -> int:
        """Return how many links were judged. Each page's links to one target count as one."""
        return sum(len(pages) for link in self._links() for pages in link.holders)

    def external_links(self) -> Iterator[ExternalLink]:
        """Yield the links that were not judged, because they lead out of this build."""
        yield from self._to_neighbours
        origin = urljoin(self._targets.served.published, "/")[:-1]
        for url, holders in self._holders.items():
            if holders and not self._target_of(url):
                pages = tuple(page.path for some in holders for page in some)
                yield ExternalLink(url=origin + url if url.startswith("/") else url, pages=pages)

    def _follow(self, url: str) -> Target | None:
        target = self._targets.of(url)
        if target and self._targets.served.is_left_to_host(target.path):
            return None
        if target and not target.exists and (self._has_versions or not url.startswith("/")):
            # Other versions and languages are published under the same URL, but built separately.
            site = self._targets.served.site
            folder = target.path.removeprefix(site.prefix).partition("/")[0]
            if _VERSION_OR_LANGUAGE.fullmatch(folder) and not (site.root / folder).exists():
                return None
        return target

    def _links(self) -> Iterator[_Link]:
        for url, holders in self._holders.items():
            target = self._target_of(url)
            if target:
                yield _Link(target, holders)

    def _links_by_page(self) -> dict[SitePage, list[_Link]]:
        """Return the links that name an anchor, by the page that must have it."""
        by_page = defaultdict(list)
        for link in self._links():
            if link.target.page and not _NOT_AN_ANCHOR.match(_anchor_of(link.target)):
                by_page[link.target.page].append(link)
        return by_page

    def _also_loads(self, page: SitePage, target: Target) -> bool:
        """Whether the page reports the file as missing, as when an image links to itself."""
        reported = filter(is_failure, self._loaded[page.path].error_responses)
        return any(decoded_path(one.url) == target.path for one in reported)

    def _dead_links(self) -> Iterator[tuple[Finding, list[_Link]]]:
        dead = defaultdict(list)
        for link in self._links():
            if not link.target.exists:
                dead[subject_of(link.target)].append(link)
        for subject, links in dead.items():
            is_loop = links[0].target.is_loop
            fault = "redirects in a loop" if is_loop else "does not exist"
            finding = Finding(
                code=Code.DEAD_LINK,
                cause=subject,
                subject=subject,
                message=f"a link leads to {shortened(subject, 300)}, which {fault}",
                hint="Make the redirect lead to a page." if is_loop else self._hint_for(subject),
            )
            yield finding, links

    def _hint_for(self, path: str) -> str:
        served = self._targets.served
        hint = served.why_refused(path)
        if hint:
            return hint
        alike = self._pages_by_name.get(_name_of(path), [])
        if not alike and self._is_in_foreign_folder(path) and served.published == "/":
            return f"{Code.DEAD_LINK.fix} If it leads out of the site's sub-path, pass --site-url."
        if len(alike) != 1:
            return ""
        hint = f"Did you mean {served.site.prefix}{alike[0][1:]}?"
        if served.published == "/" and f"{path}/".endswith(alike[0].rstrip("/") + "/"):
            hint += " If the site is published under a sub-path, set `site_url`."
        return hint

    @cached_property
    def _top_folders(self) -> set[str]:
        return {entry.name for entry in self._targets.served.site.root.iterdir()}

    @cached_property
    def _pages_by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for page in self._targets.pages:
            if not page.redirect:
                by_name[_name_of(page.path)].append(page.path)
        return by_name

    def _dead_anchors(self) -> Iterator[tuple[Finding, list[_Link]]]:
        for page, links in self._links_by_page().items():
            seen = self._loaded.get(page.path)
            if not seen or seen.failure:
                continue
            aborted = [script.url for script in aborted_scripts(seen)]
            ids, dead = set(lines_of(*seen.anchors)), defaultdict(list)
            for link in links:
                if not _has_anchor(ids, link.target):
                    dead[subject_of(link.target)].append(link)
            writers = list(filter(_WRITES_ANCHORS.search, aborted))
            for subject, same in dead.items():
                if writers:
                    yield _unchecked_anchors(page, writers[0]), same
                else:
                    yield _dead_anchor(subject, ids, aborted), same


def subject_of(target: Target) -> str:
    """Name a broken target in the same way, however a link spells it."""
    if target.page:
        return f"{target.page.path}#{_anchor_of(target)}"
    return target.path.removesuffix("/index.html").rstrip("/") or "/"


def locator_of(target: Target) -> str:
    return f"link {quote(target.path)}#{target.fragment}"


def _unchecked_anchors(page: SitePage, script: str) -> Finding:
    message = f"links to anchors of {page.path} were not checked, because {script} was aborted"
    hint = "That script may add them. Add its origin to `allow`."
    return Finding(code=Code.NOT_FULLY_CHECKED, subject=page.path, message=message, hint=hint)


def _dead_anchor(subject: str, ids: set[str], aborted: list[str]) -> Finding:
    path, _, anchor = subject.partition("#")
    candidates = sorted(ids) if len(ids) <= _MAX_IDS_TO_SUGGEST_FROM else []
    hint = did_you_mean(anchor[:200], candidates, Code.DEAD_ANCHOR.fix)
    if aborted:
        hint += f" If {min(aborted)}, which was aborted, adds it, add that origin to `allow`."
    message = f"a link leads to #{shortened(anchor, 200)}, but {path} has no such anchor"
    return Finding(
        code=Code.DEAD_ANCHOR, cause=subject, subject=subject, message=message, hint=hint
    )


def _anchor_of(target: Target) -> str:
    """Decode the fragment, without the text that `:~:text=` asks the browser to highlight."""
    return unquote(target.fragment.partition(":~:")[0])


def _has_anchor(ids: set[str], target: Target) -> bool:
    # A browser looks for the fragment as it is spelt, and then for its decoded form.
    return target.fragment.partition(":~:")[0] in ids or _anchor_of(target) in ids


def _name_of(path: str) -> str:
    return re.sub(r"\.(html?|mdx?|rst)$", "", path.rstrip("/").rpartition("/")[2]).casefold()
