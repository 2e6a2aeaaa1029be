"""Renders a report as one HTML file, which holds its own pictures, styles and script."""

import hashlib
import io
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from importlib.metadata import version
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup
from PIL import Image

from trivet.findings import Code
from trivet.report.html.entries import VERDICTS, causes_of, counts_of, facets_of
from trivet.report.html.model import Report, Screenshot
from trivet.report.terminal import counted
from trivet.support import shell
from trivet.support.text import printable

_SCRIPTS = ("filters.js", "pictures.js", "commands.js")
# A browser loads every embedded image at once, so the later ones wait until their entry opens.
_LOADED_AT_ONCE = 50


class StoredFile(NamedTuple):
    """A trace or a video in the report's folder."""

    href: str
    path: str
    """The path from the folder in which the run started."""


def render(
    report: Report,
    redact: Callable[[str], str] = str,
    path: str = "report.html",
    stored: Mapping[str, StoredFile] | None = None,
) -> Iterator[str]:
    """Yield the HTML in pieces. `stored` maps the tests' traces and videos to their copies."""
    causes = causes_of(report)
    choices: dict[str, set[str]] = {"outcome": set(), "suite": set(), "code": set(), "file": set()}
    for facets in (*(cause.facets for cause in causes), *map(facets_of, report.tests)):
        for name, values in facets.items():
            choices[name] |= values
    script = "\n".join(map(_asset, _SCRIPTS))
    templates = _templates(redact)
    templates.globals["stored"] = stored or {}
    templates.globals["codes"] = {code.value: code for code in Code if code in choices["code"]}
    return templates.get_template("report.html.jinja").generate(
        report=report,
        path=path,
        causes=causes,
        tests=sorted(report.tests, key=lambda test: VERDICTS.index(test.verdict)),
        counts=counts_of(report, causes),
        choices=choices,
        style=Markup(_asset("report.css")),
        script=Markup(script),
        script_digest=Markup(b64encode(hashlib.sha256(script.encode()).digest()).decode()),
        written=datetime.now().astimezone(),
        version=version("pytest-trivet"),
    )


def _templates(redact: Callable[[str], str]) -> jinja2.Environment:
    def as_text(value: object) -> object:
        is_text = isinstance(value, str) and not isinstance(value, Markup)
        return printable(redact(str(value))) if is_text else value

    # Each value in a template passes through `as_text` and is then escaped.
    templates = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        finalize=as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters: dict[str, Callable[..., Any]] = {
        "counted": counted,
        "digest": lambda text: _digest(redact(text).encode(errors="backslashreplace")),
        "facets": facets_of,
        "quoted": shell.quote,
        "size": _size,
        "source": _ImageSources().attributes,
    }
    templates.filters |= filters
    templates.tests["secret"] = lambda one: not one.png or redact(one.shows) != one.shows
    return templates


class _ImageSources:
    """Embeds each image once, since one fault often gives many tests the same screenshot."""

    def __init__(self) -> None:
        self._embedded: set[str] = set()

    def attributes(self, png: bytes) -> Markup:
        name = f"image-{_digest(png)}"
        if name in self._embedded:
            return Markup(f'data-same-as="{name}"')
        self._embedded.add(name)
        attribute = "src" if len(self._embedded) <= _LOADED_AT_ONCE else "data-src"
        return Markup(f'id="{name}" {attribute}="data:image/png;base64,{b64encode(png).decode()}"')


def _digest(data: bytes) -> Markup:
    return Markup(hashlib.sha256(data).hexdigest()[:12])


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _size(picture: Screenshot) -> tuple[int, int]:
    with Image.open(io.BytesIO(picture.png)) as image:
        return image.size
