"""`trivet mermaid`: runs Mermaid's parser over the diagrams in Markdown files, with no build."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Error, sync_playwright

from trivet.browser.launch import launch
from trivet.dependencies.npm_cache import NoSuchFile, caching_driver_code
from trivet.docs.crawl.page_timeout import Watchdog
from trivet.errors import ConfigError, SetupError
from trivet.findings import Code, Finding, Source
from trivet.renderers.mermaid import syntax_errors
from trivet.renderers.mermaid.library import (
    PINNED_VERSION,
    MermaidLibrary,
    newer_major_for,
    published,
)
from trivet.renderers.mermaid.markdown_fences import Fence, fences_in
from trivet.report.model import Counts, Result, StandIn, scan_result
from trivet.support import shell
from trivet.support.files import NOT_IGNORED, git_files

_DIAGRAM_SUFFIXES = (".mmd", ".mermaid")
_SUFFIXES = (".md", ".markdown", ".mdx", *_DIAGRAM_SUFFIXES)
_SECONDS_PER_DIAGRAM = 30
_DIAGRAMS_A_CALL = 50


@dataclass(frozen=True)
class SyntaxCheckResult:
    result: Result
    unparsed: list[Source]
    """The fences that were not parsed, because they include a snippet that only a build expands."""
    notice: str = ""


def markdown_files(paths: Sequence[Path]) -> list[Path]:
    files: list[Path] = []
    for path in paths or [Path()]:
        if not path.exists():
            raise ConfigError(f"There is no {path}.")
        if path.is_dir():
            files += sorted(_files_in(path))
        else:
            files.append(path)
    if not files:
        raise ConfigError(f"There is no Markdown in {', '.join(map(str, paths)) or Path.cwd()}.")
    return list(dict.fromkeys(files))


def _files_in(folder: Path) -> list[Path]:
    found = [folder / name for name in git_files(folder, *NOT_IGNORED)] or _walk(folder)
    return [file for file in found if file.suffix.lower() in _SUFFIXES and file.is_file()]


def _walk(root: Path) -> Iterator[Path]:
    for folder, children, names in os.walk(root):
        is_venv = "pyvenv.cfg" in names
        children[:] = [c for c in children if not (is_venv or c in (".git", "node_modules"))]
        yield from (Path(folder, name) for name in names)


def _read(file: Path) -> str:
    try:
        text = file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise ConfigError(f"Cannot read {file}: {error.strerror}.") from None
    if "\0" in text:
        raise ConfigError(f"{file} is not UTF-8 text. Save it as UTF-8.")
    return text


def _fences_of(file: Path) -> list[Fence]:
    if file.suffix.lower() in _DIAGRAM_SUFFIXES:
        return [Fence(0, _read(file))]
    return list(fences_in(_read(file)))


def check_syntax(
    files: Sequence[Path], library: MermaidLibrary, version: str | None, project: Path
) -> SyntaxCheckResult:
    fences, unparsed = [], []
    for file in files:
        for fence in _fences_of(file):
            if "--8<--" in fence.text:
                unparsed.append(Source(file=file.as_posix(), line=fence.line))
            else:
                fences.append((file, fence))
    checked = tuple(file.as_posix() for file in files)
    if not fences:
        return SyntaxCheckResult(scan_result(checked=checked), unparsed)
    notice = ""
    if not version:
        version = newer_major_for(project)
        if version:
            notice = library.notice_if_unavailable(version)
        if notice:
            version = None
    try:
        if version:
            copy = library.get(published(version))
        else:
            copy = library.pinned()
    except NoSuchFile as error:
        raise SetupError(f"{error}.") from None
    errors = _parse(copy.file, [fence.text for _, fence in fences])
    flags = []
    if version:
        flags += ["--mermaid-version", version]
    if library.supplied:
        flags += ["--mermaid", str(library.supplied)]
    findings = tuple(
        _finding(file, fence, error, flags)
        for (file, fence), error in zip(fences, errors, strict=True)
        if error is not None
    )
    used = StandIn(requested=f"mermaid@{version or PINNED_VERSION}", version=copy.version)
    result = scan_result(findings, checked)
    result.diagrams, result.mermaid = Counts(found=len(fences)), (used,)
    return SyntaxCheckResult(result, unparsed, notice)


def _parse(script: Path, texts: Sequence[str]) -> list[str | None]:
    with (
        caching_driver_code(),
        sync_playwright() as playwright,
        closing(Watchdog(browser := launch(playwright), _SECONDS_PER_DIAGRAM)) as watchdog,
    ):
        # Offline, because a diagram may refer to an image, and parsing needs no network.
        page = browser.new_page(offline=True)
        parse = Path(__file__).with_name("mermaid_parse.js").read_text(encoding="utf-8")
        errors: list[str | None] = []
        try:
            page.add_script_tag(content=script.read_text(encoding="utf-8", errors="replace"))
            if not page.evaluate("typeof globalThis.mermaid?.parse === 'function'"):
                raise SetupError(f"{script} is not a copy of mermaid.min.js.")
            while len(errors) < len(texts):
                watchdog.restart()
                errors += page.evaluate(parse, texts[len(errors) : len(errors) + _DIAGRAMS_A_CALL])
        except Error as error:
            raise SetupError(f"Mermaid's parser {watchdog.reason or error.message}.") from None
        return errors


def _finding(file: Path, fence: Fence, error: str, flags: list[str]) -> Finding:
    line = syntax_errors.line_of(error, fence.text)
    number = max(1, fence.line)
    if line is not None:
        number = max(1, fence.line + 1 + line)
    return Finding(
        code=Code.DIAGRAM_SYNTAX,
        pages=(file.as_posix(),),
        source=Source(file=file.as_posix(), line=number),
        message=syntax_errors.summary_of(error),
        hint=syntax_errors.hint_for(error),
        excerpt=_read(file).split("\n")[number - 1],
        repeat=shell.join(["trivet", "mermaid", *flags, str(file)]),
    )
