"""Writes a report's file, and copies its traces and videos into a folder beside it."""

import hashlib
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from trivet.errors import SetupError
from trivet.report.html.model import Report
from trivet.report.html.render import StoredFile, render
from trivet.support import shell

STORED_NAME = re.compile(r"(trace|video)-[0-9a-f]{16}\.(zip|webm)")
_TITLE = "· Trivet</title>".encode()


def folder_of(report_file: Path) -> Path:
    return report_file.with_name(f"{report_file.stem}-files")


def is_report(file: Path) -> bool:
    try:
        with file.open("rb") as page:
            return _TITLE in page.read(4096)
    except OSError:
        return False


def how_to_open(report_file: Path) -> str:
    return f"Open it with: trivet show {shell.quote(report_file.as_posix())}"


def write_report(
    report: Report, file: Path, redact: Callable[[str], str] = str, start: Path = Path()
) -> None:
    """Replace the report at `file`. That path and those in the report are relative to `start`."""
    folder = folder_of(file)
    try:
        (start / file).parent.mkdir(parents=True, exist_ok=True)
        stored = {
            path: StoredFile(f"{quote(folder.name)}/{name}", (folder / name).as_posix())
            for path, name in store_files(report, start / folder, redact, start).items()
        }
        with (start / file).open("w", encoding="utf-8", errors="backslashreplace") as page:
            page.writelines(render(report, redact, file.as_posix(), stored))
        remove_others(start / folder, {Path(each.path).name for each in stored.values()})
    except OSError as error:
        raise SetupError(f"Cannot write {start / file}: {error.strerror}.") from None


def write_no_verdict(report: Report, file: Path) -> None:
    """Say that a run has no result. Its flags may be wrong, so replace only an earlier report."""
    with suppress(SetupError, OSError):  # the run's own error is the one to show
        if not file.is_file() or not file.stat().st_size or is_report(file):
            write_report(report, file)


def store_files(
    report: Report, folder: Path, redact: Callable[[str], str], start: Path
) -> dict[str, str]:
    """Copy the traces and videos into `folder`, and return the name of each path's copy."""
    to_store = _files_to_store(report, redact)
    return {path: _copy(start / path, kind, folder) for kind, path in to_store}


def _files_to_store(report: Report, redact: Callable[[str], str]) -> Iterator[tuple[str, str]]:
    # Outside the suites, nothing removes the secrets from a trace.
    for test in (test for test in report.tests if test.suite):
        yield from (("trace", path) for path in test.traces)
        if all(redact(picture.shows) == picture.shows for picture in test.pictures):
            yield from (("video", path) for path in test.videos)


def _copy(file: Path, kind: str, folder: Path) -> str:
    """Name the copy after its content, because the trace viewer caches each URL."""
    with file.open("rb") as content:
        name = f"{kind}-{hashlib.file_digest(content, 'sha256').hexdigest()[:16]}{file.suffix}"
    folder.mkdir(exist_ok=True)
    shutil.copyfile(file, folder / name)
    return name


def remove_others(folder: Path, kept: set[str]) -> None:
    """Remove the files of earlier reports, but nothing that the user put there."""
    if not folder.is_dir():
        return
    stored = [file for file in folder.iterdir() if STORED_NAME.fullmatch(file.name)]
    for file in stored:
        if file.name not in kept:
            file.unlink()
    if stored and not folder.is_symlink() and not any(folder.iterdir()):
        folder.rmdir()
