"""Reads what a generator prints: its warnings about the project's sources, and where they point."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from trivet.docs.site.source_lines import PAGE_SUFFIXES, SourceFinder, SourceLine, read_source
from trivet.support.text import shortened, without_colours

_QUOTED = re.compile(r"'([^'\n]+)'")
_PATH = re.compile(r"[\w./\\-]+")
_MKDOCS_LINK = re.compile(r"Doc file '(.+?)' contains an? (?:\w+ )*link '(.+?)', ")
_MKDOCS_NAV = re.compile(r"[\w ]+ to '(.+?)' is included in the 'nav' ")

_MKDOCS = re.compile(r"^(?:WARNING|ERROR  ) -  (.*(?:\n {4,}\S.*)*)", re.MULTILINE)
_ZENSICAL = re.compile(r"^Warning: (.+)\n +╭─\[ ?(.+?):(\d+):(\d+) ?\]", re.MULTILINE)
_SPHINX = re.compile(
    r"^(?:(?P<file>(?:\w:)?[^:\n]+)(?P<within>:docstring of [^:\n]+)?(?::(?P<line>\d*))?: )?"
    r"(?:WARNING|ERROR|CRITICAL): (?P<text>.*)",
    re.MULTILINE,
)
_OTHERS = re.compile(r"^[ \[(!)]*(?:warn(?:ing)?|error)\b[\]: ]*(.*)", re.MULTILINE | re.IGNORECASE)
_ABOUT_MODULES = re.compile(r"autodoc|\[autosummary\]|(?:Failed|error) (?:to import|while format)")
_EXCEPTION = re.compile(r"^[\w.]+(?:Error|Exception|Exit)\b.*|^No module named .*", re.MULTILINE)
# Sphinx looks for a document in an inventory only if its name begins with the inventory's.
_UNRESOLVED = re.compile(
    r"reference target not found|undefined label|unknown document: \S+:|inventory"
)
_TRACEBACK_LENGTH = 20_000


class BuildWarning(BaseModel, frozen=True):
    message: str
    file: Path | None = None
    line: int | None = None
    link: str = ""
    """The link or image that it is about, as `file` spells it. With no file, an entry of `nav`."""


def mkdocs_warning(message: str, docs_dir: Path) -> BuildWarning:
    link = _MKDOCS_LINK.match(message)
    if link:
        return BuildWarning(message=message, file=docs_dir / link[1], link=link[2])
    entry = _MKDOCS_NAV.match(message)
    if entry:
        return BuildWarning(message=message, link=entry[1])
    # A warning that lists several files is about none of them.
    return BuildWarning(message=message, file=_page_named(message.partition("\n")[0], [docs_dir]))


def warnings_in(log: Path, root: Path, docs_dir: Path | None) -> list[BuildWarning]:
    """Return a build's warnings about the project, without those of its tools or the network."""
    output = without_colours(log.read_text(encoding="utf-8", errors="replace"))
    docs_dir = docs_dir or root / "docs"
    found = [mkdocs_warning(message, docs_dir) for message in _MKDOCS.findall(output)]
    found += [_of_zensical(match, docs_dir) for match in _ZENSICAL.finditer(output)]
    output = _ZENSICAL.sub("", _MKDOCS.sub("", output))
    found += _of_sphinx(output, [root, docs_dir])
    for message in _OTHERS.findall(output):
        file = _page_named(message, [root, docs_dir])
        is_new = not any(message in one.message for one in found)
        if is_new and (file or message.startswith('Error updating "{{#')):  # mdBook's includes
            found.append(BuildWarning(message=message, file=file))
    return list(dict.fromkeys(found))


def _of_zensical(match: re.Match[str], docs_dir: Path) -> BuildWarning:
    message, file, line, column = match[1], docs_dir / match[2], int(match[3]), int(match[4])
    text = "".join(read_source(file).split("\n")[line - 1 : line])
    # It points at the whole target of a link, or only at its anchor.
    before, after = text[: column - 1], text[column - 1 :]
    link = re.split(r"[\s(<\"']", before)[-1] + re.split(r"[\s)>\"']", after)[0]
    if not message.endswith("does not exist"):
        return BuildWarning(message=f"{message}: {link}", file=file, line=line)
    return BuildWarning(message=f"{message}: {link}", file=file, line=line, link=link)


def _of_sphinx(output: str, folders: Sequence[Path]) -> Iterator[BuildWarning]:
    # Without its inventories, Sphinx cannot tell a wrong reference from one to another project.
    lacks_inventory = "failed to reach any of the inventories" in output
    for match in _SPHINX.finditer(output):
        message, file = match["text"].strip(), _own_file(match["file"] or "", folders)
        if lacks_inventory and _UNRESOLVED.search(message):
            continue
        if _ABOUT_MODULES.match(message):
            below = output[match.end() : match.end() + _TRACEBACK_LENGTH]
            reasons = _EXCEPTION.findall(_SPHINX.split(below, maxsplit=1)[0])
            if reasons:
                message += f" {reasons[-1]}"
        elif not file:
            continue
        line = int(match["line"] or 0) or None
        if match["within"]:  # its line is counted from the start of the docstring
            message, line = f"{match['within'][1:]}: {message}", None
        image = re.match(r"image file not readable: (\S+)", message)
        link = image[1] if image and file else ""
        yield BuildWarning(message=shortened(message, 1000), file=file, line=line, link=link)


def _page_named(text: str, folders: Sequence[Path]) -> Path | None:
    names = [*_QUOTED.findall(text)[:1], *(path.rstrip(".") for path in _PATH.findall(text))]
    pages = (name for name in names if name.lower().endswith(PAGE_SUFFIXES))
    return next(filter(None, (_own_file(name, folders) for name in pages)), None)


def _own_file(name: str, folders: Sequence[Path]) -> Path | None:
    for file in (folder / name for folder in folders):
        is_installed = {"site-packages", "node_modules"} & set(file.parts)
        with suppress(OSError):  # too long to be a name
            if not is_installed and file.is_file():
                return file
    return None


def place_of(warning: BuildWarning, sources: SourceFinder) -> SourceLine:
    file, message, config = warning.file, warning.message, sources.config
    if file and warning.line:
        return sources.place(file, warning.line)
    if file and warning.link:
        urls = (one for one in sources.urls(file) if one.url == warning.link and not one.is_raw)
        return next((sources.place(file, one.line) for one in urls), SourceLine())
    if warning.link:
        return sources.nav_entry([warning.link])
    names = _QUOTED.findall(message)
    if file:
        # Only a path is distinctive. A word such as a KeyError's may be anywhere in the text.
        paths = [name for name in names if re.search("[./]", name) and not file.match(name)]
        return sources.mention([file], paths[:1])
    found = re.search(rf'in "{re.escape(str(config))}", line (\d+)', message)
    if config and found:
        return sources.place(config, int(found[1]))
    if re.search(r"\wError: ", message):
        return SourceLine()
    return sources.setting(names)
