"""Validates the options of `trivet init`, and turns them into suites' settings."""

import os
from dataclasses import dataclass
from pathlib import Path

from trivet.config.docs import WARNING_CHECKS
from trivet.errors import ConfigError
from trivet.scaffold.edit_pyproject import SuiteSettings
from trivet.scaffold.project_layout import mkdocs_config_in


@dataclass(frozen=True)
class InitOptions:
    folder: Path
    """The folder in which the command was run."""
    serve: str | None = None
    build: str | None = None
    start: str | None = None
    url: str | None = None
    ready: str | None = None
    mkdocs: Path | None = None
    github: bool = False
    existing: Path | None = None


def wanted_suites(options: InitOptions, root: Path) -> dict[str, SuiteSettings]:
    _check(options)

    def from_root(path: str | Path) -> str:
        return Path(os.path.relpath(options.folder / path, root)).as_posix()

    suites: dict[str, dict[str, str | bool | list[str] | None]] = {}
    if options.existing:
        # A live suite, because a fixed one would change the clock and locale that its tests see.
        settings: SuiteSettings = {"kind": "live", "tests": from_root(options.existing)}
        settings |= {"own_servers": True, "known": "known.yml", "allow_skips": True}
        return {"existing": settings}
    if serve := options.serve:
        serve = serve if serve.startswith("{") else from_root(serve)
        suites["det"] = {"kind": "fixed", "tests": "browser_det"}
        suites["det"] |= {"build": options.build, "serve": serve}
    if options.start or options.url:
        suites["live"] = {"kind": "live", "tests": "browser_live"}
        suites["live"] |= {"build": options.build if options.start else None}
        suites["live"] |= {"start": options.start, "url": options.url, "ready": options.ready}
    try:
        config = options.mkdocs or mkdocs_config_in(options.folder, root)
    except ConfigError as error:
        raise ConfigError(f"--mkdocs is needed: {error}") from None
    if config:
        suites["docs"] = {"kind": "docs", "tests": "docs_site", "config": from_root(config)}
        suites["docs"] |= {"declarations": "docs_site/diagrams.yml", "checks": [*WARNING_CHECKS]}
        suites["docs"]["cache"] = True
    return {name: {k: v for k, v in keys.items() if v} for name, keys in suites.items()}


def _check(options: InitOptions) -> None:
    for option in ("serve", "build", "start", "url"):
        if (value := getattr(options, option)) is not None and not value.strip():
            raise ConfigError(f"--{option} is empty.")
    if options.existing and not (options.folder / options.existing).is_dir():
        raise ConfigError(f"--existing: there is no folder {options.existing}.")
    if options.existing and (options.serve or options.start or options.url or options.mkdocs):
        raise ConfigError("--existing adds one suite. Run `trivet init` again to add another.")
    if options.serve and (options.folder / options.serve).is_file():
        raise ConfigError(f"--serve takes a folder, and {options.serve} is a file.")
    if options.mkdocs and not (options.folder / options.mkdocs).is_file():
        raise ConfigError(f"--mkdocs: there is no file {options.mkdocs}.")
    if options.url and not options.url.lower().startswith(("http://", "https://")):
        raise ConfigError(f"--url must begin with http:// or https://, not {options.url!r}.")
    if options.start and "{port}" not in options.start and not options.url:
        raise ConfigError(
            "--start: Trivet cannot tell where this command serves. Write {port} where it takes "
            "its port, or give its fixed URL with --url."
        )
    if options.build and not (options.serve or options.start):
        raise ConfigError("--build can only be used with --serve or --start.")
    if options.ready and not (options.start or options.url):
        raise ConfigError("--ready can only be used with --start or --url.")
