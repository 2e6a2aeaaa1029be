"""Runs inside a build, and records the snippets that pymdownx.snippets silently leaves out.

For a `build` command, a copy of this file is the `sitecustomize` of each Python that the command
starts. That may be any Python, so this imports nothing of Trivet.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any

NOTES = "missing.txt"
"""The file beside the copy in which it lists them."""


def record_missing_snippets(note: Callable[[str], object]) -> None:
    """From now on, call `note` with each missing `file` or `file:section` that a reader misses.

    The extension's own `check_paths` would end the build at the first, and leave no pages to check.
    """
    if not find_spec("pymdownx"):
        return
    from pymdownx import snippets  # type: ignore[import-untyped]

    class Recorder(snippets.SnippetPreprocessor):  # type: ignore[misc]
        check_paths: bool
        requested = text = ""

        def run(self, lines: list[str]) -> Any:
            self.text = "\n".join(lines)
            return super().run(lines)

        def miss(self, name: str) -> None:
            if name not in self.text or name in re.sub(r"(?s)<!--.*?-->", "", self.text):
                note(name)

        def get_snippet_path(self, path: str) -> Any:
            self.requested = path
            found = super().get_snippet_path(path)
            if not found:
                self.miss(path)
            return found

        def extract_section(self, section: str, lines: list[str]) -> Any:
            if self.check_paths:
                return super().extract_section(section, lines)
            self.check_paths = True
            try:
                return super().extract_section(section, lines)
            except snippets.SnippetMissingError:
                self.miss(f"{self.requested}:{section}")
                return []
            finally:
                self.check_paths = False

    snippets.SnippetPreprocessor = Recorder


def _note_beside_the_copy(name: str) -> None:
    with Path(__file__).with_name(NOTES).open("a", encoding="utf-8") as notes:
        print(name, file=notes)


def _run_the_hidden_sitecustomize() -> None:
    others = [folder for folder in sys.path if folder != os.fspath(Path(__file__).parent)]
    spec = PathFinder.find_spec(__name__, others)
    if spec and spec.loader:
        sys.modules[__name__] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


if __name__ == "sitecustomize":
    _run_the_hidden_sitecustomize()
    record_missing_snippets(_note_beside_the_copy)
