"""The MkDocs plugin `trivet-mermaid`, which adds Trivet's pinned copy of Mermaid to a site."""

import os
from pathlib import Path

from mkdocs.config import base, config_options
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import BasePlugin, get_plugin_logger
from mkdocs.structure.files import File, Files

from trivet.errors import SetupError
from trivet.renderers.mermaid.library import PINNED_VERSION, MermaidLibrary, newer_major, published


class Settings(base.Config):  # type: ignore[no-untyped-call]
    url = config_options.Optional(config_options.URL())
    """Where to download the pinned file from when npm is not installed."""


class MermaidPlugin(BasePlugin[Settings]):  # type: ignore[no-untyped-call]
    def on_config(self, config: MkDocsConfig) -> None:
        supplied = os.environ.get("TRIVET_MERMAID")
        offline = bool(os.environ.get("TRIVET_OFFLINE"))
        self._library = MermaidLibrary(offline, Path(supplied) if supplied else None)
        self._newer = newer_major(map(Path, config.theme.dirs))
        if self._newer and (notice := self._library.notice_if_unavailable(self._newer)):
            get_plugin_logger("trivet-mermaid").info(notice)  # a warning would fail a strict build
            self._newer = None
        self._path = f"assets/javascripts/mermaid-{self._newer or PINNED_VERSION}.min.js"
        # It loads first, so that the site's scripts find it and Material does not use a CDN.
        if self._path not in config.extra_javascript:
            config.extra_javascript.insert(0, self._path)

    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> None:
        library, newer = self._library, self._newer
        try:
            copy = library.get(published(newer)) if newer else library.pinned(self.config.url)
        except SetupError as error:
            raise PluginError(f"trivet-mermaid: {error}") from error
        files.append(File.generated(config, self._path, abs_src_path=str(copy.file)))
