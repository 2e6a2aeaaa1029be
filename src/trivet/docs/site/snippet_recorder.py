"""Runs inside a build, and records the snippets that pymdownx.snippets silently leaves out."""

from importlib.util import find_spec
from typing import Any


def record_missing_snippets(missing: list[str]) -> None:
    """From now on, add each missing `file` or `file:section` to the list.

    The extension's own `check_paths` would end the build at the first, and leave no pages to check.
    """
    if not find_spec("pymdownx"):
        return
    from pymdownx import snippets  # type: ignore[import-untyped]

    class Recorder(snippets.SnippetPreprocessor):  # type: ignore[misc]
        check_paths: bool
        requested = ""

        def get_snippet_path(self, path: str) -> Any:
            self.requested = path
            found = super().get_snippet_path(path)
            if not found:
                missing.append(path)
            return found

        def extract_section(self, section: str, lines: list[str]) -> Any:
            if self.check_paths:
                return super().extract_section(section, lines)
            self.check_paths = True
            try:
                return super().extract_section(section, lines)
            except snippets.SnippetMissingError:
                missing.append(f"{self.requested}:{section}")
                return []
            finally:
                self.check_paths = False

    snippets.SnippetPreprocessor = Recorder
