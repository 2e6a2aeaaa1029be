"""What a scan needs to know about one kind of thing that a page's scripts draw."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal

from pydantic import BaseModel

from trivet.dependencies.cdn_urls import PackageFile, package_file_at
from trivet.findings import Code


class Drawing(BaseModel, frozen=True):
    """One formula or chart, as a page showed it."""

    kind: str
    """The name of its renderer."""
    state: Literal["drawn", "refused", "undrawn"]
    source: str = ""
    """Text that the author wrote for it."""
    error: str = ""
    has_library: bool = True


@dataclass(frozen=True)
class Problem:
    message: str
    hint: str
    subject: str
    is_site_wide: bool = False
    """Whether the site's set-up causes it, so that all pages share one finding."""


@dataclass(frozen=True, kw_only=True)
class Renderer:
    name: str
    url_words: tuple[str, ...]
    """Every URL of its libraries contains one of these, in this letter case."""
    file_at: Callable[[str], PackageFile | None]
    """Returns the file of its libraries that a URL requests, for which a stand-in is served."""
    scripts: tuple[str, ...]
    """The files in this package that read the page. They run before the page's own scripts."""

    def script(self) -> str:
        folder = files(__package__)
        return "\n".join(folder.joinpath(name).read_text("utf-8") for name in self.scripts)


@dataclass(frozen=True, kw_only=True)
class DrawingRenderer(Renderer):
    """A renderer whose script reports `Drawing`s."""

    code: Code
    noun: str
    problem_in: Callable[[Drawing, int, bool], Problem]
    """Describes one that is not drawn, given its position and whether any other on the page is."""
    written_as: tuple[str, str]
    """The patterns of its source in prose and in a block. `TEXT` stands for `Drawing.source`."""
    redraw: str
    """How to draw again after client-side navigation."""
    fetches_data: bool = False


def files_of(packages: str) -> Callable[[str], PackageFile | None]:
    """Return a `file_at` for the npm packages whose names match a pattern."""

    def file_at(url: str) -> PackageFile | None:
        wanted = package_file_at(url)
        return wanted if wanted and re.fullmatch(packages, wanted.package) else None

    return file_at
