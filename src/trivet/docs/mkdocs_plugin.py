"""The MkDocs plugin `trivet-mermaid`: the site serves its own, pinned Mermaid."""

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

STAGED = f"assets/javascripts/mermaid-{PINNED_VERSION}.min.js"


class Settings(base.Config):  # type: ignore[no-untyped-call]
    url = config_options.Optional(config_options.URL())
    """Where to download the pinned file from when npm is not installed."""


class MermaidPlugin(BasePlugin[Settings]):  # type: ignore[no-untyped-call]
    def on_config(self, config: MkDocsConfig) -> None:
        # First, so that the site's own scripts find it. Material then asks no CDN.
        if STAGED not in config.extra_javascript:
            config.extra_javascript.insert(0, STAGED)

    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> None:
        supplied = os.environ.get("TRIVET_MERMAID")
        runtimes = MermaidLibrary(
            bool(os.environ.get("TRIVET_OFFLINE")), Path(supplied) if supplied else None
        )
        try:
            copy = runtimes.pinned(self.config.url)
        except SetupError as error:
            raise PluginError(f"trivet-mermaid: {error}") from error
        files.append(File.generated(config, STAGED, abs_src_path=str(copy.file)))
