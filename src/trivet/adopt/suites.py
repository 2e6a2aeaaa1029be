"""The suites that `trivet init` was asked for, as tables."""

import os
from dataclasses import dataclass
from pathlib import Path

from trivet.adopt.survey import mkdocs_config_in
from trivet.adopt.tables import Keys
from trivet.errors import ConfigError


@dataclass(frozen=True)
class Request:
    folder: Path
    """Where the command was typed."""
    serve: str | None = None
    build: str | None = None
    start: str | None = None
    url: str | None = None
    ready: str | None = None
    mkdocs: Path | None = None
    github: bool = False


def wanted_suites(request: Request, root: Path) -> dict[str, Keys]:
    _check(request)

    def from_root(path: str | Path) -> str:
        return Path(os.path.relpath(request.folder / path, root)).as_posix()

    suites: dict[str, dict[str, str | None]] = {}
    if serve := request.serve:
        serve = serve if serve.startswith("{") else from_root(serve)
        suites["det"] = {"kind": "fixed", "tests": "browser_det"}
        suites["det"] |= {"build": request.build, "serve": serve}
    if request.start or request.url:
        suites["live"] = {"kind": "live", "tests": "browser_live"}
        suites["live"] |= {"build": request.build if request.start else None}
        suites["live"] |= {"start": request.start, "url": request.url, "ready": request.ready}
    try:
        config = request.mkdocs or mkdocs_config_in(request.folder, root)
    except ConfigError as error:
        raise ConfigError(f"--mkdocs is needed: {error}") from None
    if config:
        suites["docs"] = {"kind": "docs", "tests": "docs_site", "config": from_root(config)}
        suites["docs"] |= {"declarations": "docs_site/diagrams.yml"}
    return {name: {k: v for k, v in keys.items() if v} for name, keys in suites.items()}


def _check(request: Request) -> None:
    for option in ("serve", "build", "start", "url"):
        if (value := getattr(request, option)) is not None and not value.strip():
            raise ConfigError(f"--{option} is empty.")
    if request.serve and (request.folder / request.serve).is_file():
        raise ConfigError(f"--serve takes a folder, and {request.serve} is a file.")
    if request.mkdocs and not (request.folder / request.mkdocs).is_file():
        raise ConfigError(f"--mkdocs: there is no file {request.mkdocs}.")
    if request.url and not request.url.lower().startswith(("http://", "https://")):
        raise ConfigError(f"--url must begin with http:// or https://, not {request.url!r}.")
    if request.start and "{port}" not in request.start and not request.url:
        raise ConfigError(
            "--start: Trivet cannot tell where this command serves. Write {port} where it takes "
            "its port, or give its fixed address with --url."
        )
    if request.build and not (request.serve or request.start):
        raise ConfigError("--build goes with --serve or --start.")
    if request.ready and not (request.start or request.url):
        raise ConfigError("--ready goes with --start or --url.")
