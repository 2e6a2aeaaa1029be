"""Renders a report as one self-contained HTML file."""

import hashlib
import io
import shlex
from base64 import b64encode
from collections.abc import Callable
from datetime import datetime
from importlib.metadata import version
from importlib.resources import files

import jinja2
from markupsafe import Markup
from PIL import Image

from trivet.report.html.model import Report, Screenshot
from trivet.text import printable


def render(report: Report, redact: Callable[[str], str] = str) -> str:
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
    templates.filters |= {
        "data_url": lambda png: Markup(f"data:image/png;base64,{b64encode(png).decode()}"),
        "size": _size,
        "quoted": shlex.quote,
    }
    templates.tests["secret"] = lambda picture: redact(picture.shows) != picture.shows
    script = _asset("report.js")
    return templates.get_template("report.html.jinja").render(
        report=report,
        errors=[problem for problem in report.problems if problem.severity == "error"],
        warnings=[problem for problem in report.problems if problem.severity == "warning"],
        style=Markup(_asset("report.css")),
        script=Markup(script),
        script_digest=Markup(b64encode(hashlib.sha256(script.encode()).digest()).decode()),
        written=datetime.now().astimezone(),
        version=version("pytest-trivet"),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _size(picture: Screenshot) -> tuple[int, int]:
    with Image.open(io.BytesIO(picture.png)) as image:
        return image.size
