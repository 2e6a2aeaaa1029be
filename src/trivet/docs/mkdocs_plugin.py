"""The MkDocs plugin `trivet-mermaid`, which adds Trivet's pinned copy of Mermaid to a site."""

import os
from pathlib import Path

from mkdocs.config import base, config_options
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import BasePlugin
from mkdocs.structure.files import File, Files

from trivet.errors import SetupError
from trivet.renderers.mermaid.cdn_urls import PINNED_VERSION
from trivet.renderers.mermaid.library import MermaidLibrary

SCRIPT_PATH = f"assets/javascripts/mermaid-{PINNED_VERSION}.min.js"


class Settings(base.Config):  # type: ignore[no-untyped-call]
    url = config_options.Optional(config_options.URL())
    """Where to download the pinned file from when npm is not installed."""


class MermaidPlugin(BasePlugin[Settings]):  # type: ignore[no-untyped-call]
    def on_config(self, config: MkDocsConfig) -> None:
        # It loads first, so that the site's scripts find it and Material does not use a CDN.
        if SCRIPT_PATH not in config.extra_javascript:
            config.extra_javascript.insert(0, SCRIPT_PATH)

    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> None:
        supplied = os.environ.get("TRIVET_MERMAID")
        offline = bool(os.environ.get("TRIVET_OFFLINE"))
        library = MermaidLibrary(offline, Path(supplied) if supplied else None)
        try:
            copy = library.pinned(self.config.url)
        except SetupError as error:
            raise PluginError(f"trivet-mermaid: {error}") from error
        files.append(File.generated(config, SCRIPT_PATH, abs_src_path=str(copy.file)))
