"""Finds a report, and serves it on loopback together with Playwright's own trace viewer."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote, urlencode
from zipfile import BadZipFile, ZipFile, is_zipfile

from trivet.errors import ConfigError, SetupError
from trivet.hosting.static_server import serve
from trivet.hosting.static_site import StaticSite
from trivet.report.html.page import HTML_REPORT, STORED_NAME, folder_of

_VIEWER = "trace-viewer"
_VIEWER_FILES = Path(str(files("playwright")), "driver/package/lib/vite/traceViewer")
_HOW_TO_WRITE = "Write one with `pytest --trivet-html FILE` or `trivet docs --html FILE`."
# commands.js looks for this header, to learn that it can link to the trace viewer.
_HEADERS = {"Server-Timing": "trivet-show"}


def find_report(path: Path) -> Path:
    """Return the report or trace that `path` names, or the newest report in that folder."""
    if path.is_dir():
        pages = filter(Path.is_file, [*path.glob("*.html"), *path.glob("*/*.html")])
        newest_first = sorted(pages, key=lambda page: page.stat().st_mtime, reverse=True)
        for page in newest_first:
            if HTML_REPORT.matches(page):
                return page
        where = f"{path.resolve()} or the folders directly in it"
        raise ConfigError(f"There is no report in {where}. {_HOW_TO_WRITE}")
    if not path.is_file():
        raise ConfigError(f"There is no {path}. {_HOW_TO_WRITE}")
    if not HTML_REPORT.matches(path) and not _is_trace(path):
        advice = "Unpack it first." if is_zipfile(path) else _HOW_TO_WRITE
        raise ConfigError(f"{path} is neither an HTML report of Trivet's nor a trace. {advice}")
    return path


def _is_trace(file: Path) -> bool:
    try:
        with ZipFile(file) as archive:
            return any(name.endswith(".trace") for name in archive.namelist())
    except (OSError, BadZipFile):
        return False


class _ReportSite(StaticSite, frozen=True):
    """Serves one report and its stored files, but none of the other files around them."""

    shown: Path

    def file(self, relative: str) -> Path | None:
        folder, _, name = relative.partition("/")
        if relative in ("index.html", self.shown.name):
            return self.shown
        if folder == _VIEWER:
            return StaticSite(root=_VIEWER_FILES).file(name)
        if folder == folder_of(self.shown).name and STORED_NAME.fullmatch(name):
            return StaticSite(root=folder_of(self.shown)).file(name)
        return None


@contextmanager
def serve_report(file: Path, port: int = 0) -> Iterator[str]:
    """Serve a report or a trace, and yield the URL that shows it."""
    if not (_VIEWER_FILES / "index.html").is_file():
        raise SetupError(f"Playwright's trace viewer is not in {_VIEWER_FILES}.")
    site = _ReportSite(root=file.parent, shown=file, headers=_HEADERS, is_private=True)
    with ExitStack() as stack:
        try:
            origin = stack.enter_context(serve(site, port, max_age=0))
        except OSError as error:
            raise SetupError(f"Cannot listen on port {port}: {error.strerror}.") from None
        trace = urlencode({"trace": f"{origin}/{quote(file.name)}"})
        if HTML_REPORT.matches(file):
            yield f"{origin}/"
        else:
            yield f"{origin}/{_VIEWER}/index.html?{trace}"
