"""Writes a result as one HTML file, and copies its traces and videos into a folder beside it."""

import hashlib
import io
import re
import shutil
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple, cast
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape
from PIL import Image, ImageChops, ImageOps

from trivet.errors import SetupError
from trivet.findings import Code, Finding
from trivet.findings.causes import entry_key
from trivet.report.entries import Cause, after_title, causes_of, counts_of, figures_of, title_of
from trivet.report.model import CASE_VERDICTS, Case, DiagramImage, Result, Screenshot
from trivet.support import shell
from trivet.support.files import FileKind, is_stream, open_output
from trivet.support.text import counted, printable

STORED_NAME = re.compile(r"(trace|video)-[0-9a-f]{16}\.(zip|webm)")
HTML_REPORT = FileKind("an HTML report from Trivet", "<!doctype html>.*· Trivet</title>".encode())
_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")
_DIAGRAM_MARGIN = 10
_SCRIPTS = ("search.js", "line_breaks.js", "filters.js", "pictures.js", "commands.js")
# A browser loads every embedded image at once, so the later ones wait until their entry opens.
_LOADED_AT_ONCE = 50


class StoredFile(NamedTuple):
    """A trace or a video in the report's folder."""

    href: str
    path: str
    """The path from the folder in which the run started."""


def folder_of(report_file: Path) -> Path:
    return report_file.with_name(f"{report_file.stem}-files")


def how_to_open(report_file: Path) -> str:
    return f"Open it with: trivet show {shell.quote(report_file.as_posix())}"


def write_report(
    result: Result, file: Path, redact: Callable[[str], str] = str, start: Path = Path()
) -> None:
    """Replace the report at `file`. That path and those in the report are relative to `start`."""
    folder = folder_of(file)
    with open_output(start / file, HTML_REPORT) as page:
        stored = {}
        if not is_stream(start / file):  # which has no folder beside it
            for path, name in store_files(result, start / folder, redact, start).items():
                stored[path] = StoredFile(
                    f"{quote(folder.name)}/{name}", (folder / name).as_posix()
                )
        for piece in render(result, redact, file.as_posix(), stored):
            page.write(piece.encode(errors="backslashreplace"))
    remove_others(start / folder, {Path(each.path).name for each in stored.values()})


def write_no_verdict(result: Result, file: Path) -> None:
    """Say that a run has no result. A stream holds no earlier report, and takes only one."""
    with suppress(SetupError, OSError):  # the run's own error is the one to show
        if not is_stream(file):
            write_report(result, file)


def store_files(
    result: Result, folder: Path, redact: Callable[[str], str], start: Path
) -> dict[str, str]:
    """Copy the traces and videos into `folder`, and return the name of each path's copy."""
    to_store = _files_to_store(result, redact)
    return {path: _copy(start / path, kind, folder) for kind, path in to_store}


def _files_to_store(result: Result, redact: Callable[[str], str]) -> Iterator[tuple[str, str]]:
    for test in result.tests:
        if not test.suite:  # outside the suites, nothing removes the secrets from a trace
            continue
        yield from (("trace", path) for path in test.traces)
        if all(redact(picture.shows) == picture.shows for picture in test.pictures):
            yield from (("video", path) for path in test.videos)


def _copy(file: Path, kind: str, folder: Path) -> str:
    """Name the copy after its content, because the trace viewer caches each URL."""
    with file.open("rb") as content:
        name = f"{kind}-{hashlib.file_digest(content, 'sha256').hexdigest()[:16]}{file.suffix}"
        content.seek(0)
        with open_output(folder / name) as copy:
            shutil.copyfileobj(content, copy)
    return name


def remove_others(folder: Path, kept: set[str]) -> None:
    """Remove the files of earlier reports, but nothing that the user put there."""
    with suppress(OSError):  # the new report is whole without this
        stored = [file for file in folder.iterdir() if STORED_NAME.fullmatch(file.name)]
        for file in stored:
            if file.name not in kept:
                file.unlink()
        if stored:
            folder.rmdir()  # only if it is empty


def render(
    result: Result,
    redact: Callable[[str], str] = str,
    path: str = "report.html",
    stored: Mapping[str, StoredFile] | None = None,
) -> Iterator[str]:
    """Yield the HTML in pieces. `stored` maps the tests' traces and videos to their copies."""
    causes = causes_of(result)
    choices: dict[str, set[str]] = {"outcome": set(), "suite": set(), "code": set(), "file": set()}
    for facets in (*map(_facets_of_cause, causes), *map(_facets_of_test, result.tests)):
        for name, values in facets.items():
            choices[name] |= values
    script = "\n".join(map(_asset, _SCRIPTS))
    templates = _templates(redact)
    templates.globals["stored"] = stored or {}
    templates.globals["codes"] = {code.value: code for code in Code if code in choices["code"]}
    return templates.get_template("report.html.jinja").generate(
        result=result,
        path=path,
        causes=causes,
        tests=sorted(result.tests, key=lambda test: CASE_VERDICTS.index(test.verdict)),
        counts=counts_of(result, causes),
        figures=figures_of(result),
        notices=_notices(result),
        gallery=list(map(picture_of, result.gallery)),
        choices=choices,
        style=Markup(_asset("report.css")),
        script=Markup(script),
        script_digest=Markup(b64encode(hashlib.sha256(script.encode()).digest()).decode()),
        written=datetime.now().astimezone(),
        version=version("pytest-trivet"),
    )


def _facets_of_cause(cause: Cause) -> dict[str, set[str]]:
    """Return the values by which the report's filters find this entry."""
    finding, tests = cause.finding, cause.tests.values()
    outcomes: set[str] = {finding.severity}
    if tests and finding.severity == "error":
        outcomes = {test.verdict for test in tests}
    return {
        "outcome": outcomes,
        "suite": {finding.suite, *(test.suite for test in tests)} - {""},
        "code": {str(finding.code)} - {""},
        "file": {_file_of(finding), *(test.file for test in tests)} - {""},
    }


def _facets_of_test(test: Case) -> dict[str, set[str]]:
    severities: set[str] = {finding.severity for finding in test.findings}
    return {
        "outcome": {test.verdict} | (severities - {"error"}),
        "suite": {test.suite} - {""},
        "code": {str(finding.code) for finding in test.findings} - {""},
        "file": {test.file, *map(_file_of, test.findings)} - {""},
    }


def _file_of(finding: Finding) -> str:
    return finding.source.file if finding.source else ""


def _notices(result: Result) -> list[str]:
    notices = [f"Mermaid {copy.version} stood in for {copy.requested}" for copy in result.mermaid]
    shard = result.shard
    if shard:
        notices.append(f"This is shard {shard.index} of {shard.count}, not the whole site.")
    return [*result.notices, *notices]


def picture_of(diagram: DiagramImage) -> Screenshot:
    caption = f"Diagram {diagram.position} on {diagram.page}"
    picture = Screenshot(caption=caption, png=diagram.png, shows="\n".join(diagram.labels))
    if picture.png:  # or else it showed a secret
        picture.png = _trimmed(picture.png)
    return picture


def _trimmed(png: bytes) -> bytes:
    """Crop the blank margins, since even a small diagram's container is as wide as the column."""
    image = Image.open(io.BytesIO(png)).convert("RGB")
    background = cast("tuple[int, ...]", image.getpixel((0, 0)))
    content_box = ImageChops.difference(image, Image.new("RGB", image.size, background)).getbbox()
    trimmed = io.BytesIO()
    ImageOps.expand(image.crop(content_box), _DIAGRAM_MARGIN, background).save(trimmed, "PNG")
    return trimmed.getvalue()


def _templates(redact: Callable[[str], str]) -> jinja2.Environment:
    def as_text(value: object) -> object:
        if isinstance(value, str) and not isinstance(value, Markup):
            return printable(redact(value))
        return value

    def with_code(text: str) -> Markup:
        """Show what is between backticks as code. A secret may span them, so hide it first."""
        return Markup(_CODE_SPAN.sub(r"<code>\1</code>", str(escape(as_text(text)))))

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
        "with_code": with_code,
        "digest": lambda text: _digest(redact(text).encode(errors="backslashreplace")),
        "entry_key": entry_key,
        "title_of": title_of,
        "after_title": after_title,
        "facets_of_cause": _facets_of_cause,
        "facets_of_test": _facets_of_test,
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
