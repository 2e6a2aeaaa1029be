"""Finds the source file of each page of a site whose generator does not say."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from posixpath import normpath

from trivet.docs.site.source_lines import PAGE_SUFFIXES, PageSource, read_source
from trivet.errors import ConfigError
from trivet.renderers.mermaid.markdown_fences import fences_in

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)\n---", re.DOTALL)
_ROUTE_SETTING = re.compile(r"""^(slug|id|permalink):[ \t]*["']?([^\s"']+)""", re.MULTILINE)
_NUMBER_PREFIX = re.compile(r"(?:^|(?<=/))\d+\s*[-_.]+\s*(?=[^-_.\s\d])")


def match_sources(folder: Path, site: Path) -> dict[str, PageSource]:
    """Return the source of each built page that has one, by its path below `site`."""
    if not folder.is_dir():
        raise ConfigError(f"sources: there is no folder {folder}.")
    files = list(_source_files(folder, site))
    routes: dict[str, PageSource] = {}
    guesses: dict[str, PageSource] = {}
    for file in files:
        text = read_source(file)
        fences = [] if file.suffix == ".rst" else fences_in(text)
        source = PageSource(files=(file,), fences=tuple(fence.text for fence in fences))
        route, *others = _routes(file.relative_to(folder).with_suffix("").as_posix(), text)
        routes.setdefault(route, source)
        guesses |= dict.fromkeys(others, source)
    routes = guesses | routes
    names = {page.relative_to(site).as_posix() for page in site.rglob("*.html")} - {"404.html"}
    built = {name: _without_index(name.rpartition(".")[0]) for name in names}
    # A generator may publish the folder below a path of its own, such as `docs/`.
    splits = (split for route in built.values() for split in _splits(route))
    votes = Counter(prefix for prefix, rest in splits if rest in routes)
    chosen = min(votes, key=lambda prefix: (-votes[prefix], len(prefix), prefix), default="")
    # Any folder with a README matches a home page, so one match among many files says nothing.
    needed = 2 if len(files) > 1 and len(names) > 1 else 1
    if names and votes[chosen] < needed:
        raise ConfigError(
            f"sources: the Markdown, MDX and reStructuredText files in {folder} do not match the "
            f"pages of {site}. Name the folder whose layout the pages' paths follow."
        )
    return {
        name: routes[rest]
        for name, route in built.items()
        for prefix, rest in _splits(route)
        if prefix == chosen and rest in routes
    }


def _source_files(root: Path, site: Path) -> Iterator[Path]:
    for folder, children, names in os.walk(root):
        inside = (name for name in children if name != "node_modules" and name[0] != ".")
        children[:] = sorted(name for name in inside if Path(folder, name) != site)
        # `index.md` takes precedence over a `README.md` beside it.
        in_order = sorted(names, key=lambda name: (not name.startswith("index."), name))
        pages = (name for name in in_order if name.lower().endswith(PAGE_SUFFIXES))
        yield from (Path(folder, name) for name in pages)


def _routes(name: str, text: str) -> list[str]:
    """Return the page's path by the file's name, then those that some generators give it."""
    plain = _NUMBER_PREFIX.sub("", name)
    folder, _, stem = plain.rpartition("/")
    routes = [name, plain]
    if stem.lower() in ("readme", folder.rpartition("/")[2].lower()):
        routes.append(folder)
    front_matter = _FRONT_MATTER.match(text)
    if front_matter:
        for _, value in _ROUTE_SETTING.findall(front_matter[1]):
            base = "" if value.startswith("/") else folder
            routes.append(normpath(f"/{base}/{value}").removesuffix(".html").strip("/"))
    return [_without_index(route) for route in routes]


def _without_index(route: str) -> str:
    return re.sub(r"(^|/)index$", "", route)


def _splits(route: str) -> list[tuple[str, str]]:
    parts = route.split("/") if route else []
    return [("/".join(parts[:i]), "/".join(parts[i:])) for i in range(len(parts) + 1)]
