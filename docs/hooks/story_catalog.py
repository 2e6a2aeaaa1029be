"""A MkDocs hook that publishes Fleet's stories, as `trivet stories list` prints them."""

import subprocess
import sys
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files

_HEADING = """# Fleet's stories

`trivet stories list` made this page from Fleet's [stories](../how-to/stories.md)."""


def on_files(files: Files, config: MkDocsConfig) -> None:
    command = [str(Path(sys.executable).with_name("trivet")), "stories", "list"]
    root = Path(__file__).parents[2]
    done = subprocess.run(command, cwd=root, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        raise PluginError(done.stderr)
    page = done.stdout.replace("# Stories", _HEADING, 1)
    files.append(File.generated(config, "project/story-catalog.md", content=page))
