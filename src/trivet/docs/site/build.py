"""Builds a site, or accepts one that is already built, and finds the source of each page."""

import hashlib
import json
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from posixpath import normpath

from pydantic import BaseModel

from trivet.config.base import expand, expand_command
from trivet.config.docs import DocsSuite
from trivet.dependencies.extras import require_extra
from trivet.dependencies.mkdocs_packages import mkdocs_install_hint
from trivet.dependencies.npm_cache import cache_folder
from trivet.docs.site.find_config import resolve_target
from trivet.docs.site.source_lines import (
    PAGE_SUFFIXES,
    PageSource,
    SourceFinder,
    SourceLine,
    read_source,
)
from trivet.errors import ConfigError, SetupError
from trivet.findings import Code, Finding
from trivet.hosting import LOOPBACK, processes, readiness
from trivet.renderers.mermaid.markdown_fences import fences_in
from trivet.run.cleanup import Command
from trivet.run.run import Run

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)\n---", re.DOTALL)
_ROUTE_SETTING = re.compile(r"""^(slug|id|permalink):[ \t]*["']?([^\s"']+)""", re.MULTILINE)
_NUMBER_PREFIX = re.compile(r"(?:^|(?<=/))\d+\s*[-_.]+\s*(?=[^-_.\s\d])")

_QUOTED = re.compile(r"'([^'\n]+)'")
_WARNED_LINK = re.compile(r"Doc file '(.+?)' contains an? (?:\w+ )*link '(.+?)', ")


class Build(BaseModel, frozen=True):
    folder: Path
    port: int
    """The port in the TRIVET_SITE_URL that the build was given."""
    config: Path | None = None
    site_url: str | None = None
    written: dict[str, PageSource] = {}
    """The source of each page, by the path of its built file."""
    hooks: tuple[Path, ...] = ()
    docs_dir: Path | None = None
    """The folder of the pages' sources, if it is known."""
    failures: tuple[Finding, ...] = ()
    is_built: bool = True
    """Whether there are pages to check. A strict build that only warned has written them all."""

    def sources(self) -> SourceFinder:
        return SourceFinder(self.config, self.hooks, list(self.written.values()))


class _MkDocsResult(BaseModel):
    pages: dict[str, PageSource] = {}
    problems: list[str] = []
    failure: str = ""
    cannot_run: str = ""
    is_built: bool = False
    has_warned: bool = False
    site_url: str | None = None
    docs_dir: Path = Path()
    hooks: tuple[Path, ...] = ()


def build_site(suite: DocsSuite, run: Run) -> Build:
    port = readiness.free_port()
    values = {"port": str(port), "run_id": run.id, "workdir": str(run.workdir)}
    env = {"TRIVET_SITE_URL": f"http://{LOOPBACK}:{port}/"}
    if suite.offline:
        env["TRIVET_OFFLINE"] = "1"
    if suite.mermaid:
        env["TRIVET_MERMAID"] = str(suite.root / suite.mermaid)
    if suite.build:
        command = Command(expand_command(suite.build, values), str(suite.root), env)
        process = processes.run_to_end(run, f"{suite.name}'s build", command, check=False)
        if process.exit_code() != 0:
            failure = Finding(code=Code.BUILD_FAILED, message=process.describe())
            return Build(folder=run.workdir, port=port, failures=(failure,), is_built=False)
    target = resolve_target(suite.root / expand(suite.config, values))
    if target.is_dir():
        docs_dir = None
        written = {}
        if suite.sources:
            docs_dir = (suite.root / suite.sources).resolve()
            written = match_sources(docs_dir, target)
        return Build(
            folder=target, port=port, site_url=suite.site_url, docs_dir=docs_dir, written=written
        )
    if suite.sources:
        raise ConfigError(f"sources: only a built site needs this. {target.name} names its own.")
    folder = run.file(f"{suite.name}-site")
    result = _run_mkdocs(suite, run, target, folder, env)
    return Build(
        folder=folder,
        port=port,
        config=target,
        site_url=result.site_url or suite.site_url,
        written=result.pages,
        hooks=result.hooks,
        docs_dir=result.docs_dir,
        failures=_failures(result, target),
        is_built=result.is_built,
    )


def _run_mkdocs(
    suite: DocsSuite, run: Run, config: Path, site: Path, env: dict[str, str]
) -> _MkDocsResult:
    if not find_spec("mkdocs"):
        require_extra("docs")
    result_file = run.file(f"{suite.name}-notes.json")
    ignores_warnings = any(rule.covers(Code.BUILD_FAILED, None) for rule in suite.ignore)
    request = {
        "config": str(config),
        "site_dir": str(site),
        "strict": suite.strict and not ignores_warnings,
        "notes": str(result_file),
        "started_in": str(suite.root.resolve()),
        "caches": str(cache_folder() / "builds" / hashlib.sha256(os.fsencode(config)).hexdigest()),
    }
    script = "from trivet.docs.site.mkdocs_subprocess import main; main()"
    # Without -B, a hook's bytecode would be written into the user's project.
    argv = [sys.executable, "-B", "-P", "-c", script, json.dumps(request)]
    command = Command.without_shell(argv, str(config.parent), env)
    process = processes.run_to_end(run, f"{suite.name}'s MkDocs build", command, check=False)
    if result_file.exists():
        result = _MkDocsResult.model_validate_json(result_file.read_bytes())
    else:
        failure = f"MkDocs exited with {process.exit_code()}:\n{process.output()}"
        result = _MkDocsResult(failure=failure)
    if result.is_built:
        return result
    reason = result.cannot_run or mkdocs_install_hint(config, process.output())
    if reason:
        raise SetupError(reason)
    return result


def warned_link(message: str) -> tuple[str, str]:
    """Return the file and the link that a MkDocs warning is about, or two empty strings."""
    match = _WARNED_LINK.match(message)
    return (match[1], match[2]) if match else ("", "")


def _failures(result: _MkDocsResult, config: Path) -> tuple[Finding, ...]:
    if result.is_built and not result.has_warned:
        return ()
    if result.is_built:
        hint = "Fix the warning, or pass --no-strict to let the build warn."
        messages = list(dict.fromkeys(filter(None, result.problems))) or ["the build gave warnings"]
    else:
        hint = "Fix the error. Run `mkdocs build` to see the whole output."
        cause = "" if result.failure.startswith("Aborted") else result.failure
        messages = [" ".join([*result.problems[-1:], cause]).strip() or result.failure]
    sources = SourceFinder(config, (), [])
    findings = (Finding(code=Code.BUILD_FAILED, message=m, hint=hint) for m in messages)
    return tuple(place_of_failure(f.message, result.docs_dir, sources).on(f) for f in findings)


def place_of_failure(message: str, docs_dir: Path, sources: SourceFinder) -> SourceLine:
    name, link = warned_link(message)
    if name:
        urls = sources.urls(docs_dir / name)
        line = next((one.line for one in urls if one.url == link and not one.is_raw), None)
        if line:
            return sources.place(docs_dir / name, line)
        return SourceLine()
    names = _QUOTED.findall(message)
    if names and len(names[0]) < 250 and (docs_dir / names[0]).is_file():
        # Only a path is distinctive. A word such as a KeyError's may be anywhere in the text.
        paths = [name for name in names[1:2] if "." in name or "/" in name]
        return sources.mention([docs_dir / names[0]], paths)
    assert sources.config
    if found := re.search(rf'in "{re.escape(str(sources.config))}", line (\d+)', message):
        return sources.place(sources.config, int(found[1]))
    if re.search(r"\wError: ", message):
        return SourceLine()
    return sources.setting(names)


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
    if front_matter := _FRONT_MATTER.match(text):
        for _, value in _ROUTE_SETTING.findall(front_matter[1]):
            base = "" if value.startswith("/") else folder
            routes.append(normpath(f"/{base}/{value}").removesuffix(".html").strip("/"))
    return [_without_index(route) for route in routes]


def _without_index(route: str) -> str:
    return re.sub(r"(^|/)index$", "", route)


def _splits(route: str) -> list[tuple[str, str]]:
    parts = route.split("/") if route else []
    return [("/".join(parts[:i]), "/".join(parts[i:])) for i in range(len(parts) + 1)]
