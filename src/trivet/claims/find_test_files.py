"""Decides which of a repository's files are tests or test helpers."""

import configparser
import posixpath
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

_FOLDER = re.compile(r"(\w+[_-])?(tests?|testing|e2e|steps|step_defs)([_-]\w+)?", re.IGNORECASE)
_TEST_LIBRARY = re.compile(
    rb"^(?:\xef\xbb\xbf)?(?:import|from)\s+(?:pytest|pytest_bdd|behave|unittest|trivet)\b"
    rb"|^from\s+playwright\.\w+\s+import\s+(?:\([^)]*|.*)\bexpect\b",
    re.MULTILINE,
)


class FileClassifier:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._patterns = ["test_*.py", "*_test.py", "tests.py"]
        self._suites: list[str] = []
        self._sets_python_classes = any(
            b"python_classes" in content for path, content in files.items() if path[-3:] != ".py"
        )
        for path, content in files.items():
            # Settings only widen the search, and reporting their mistakes is pytest's job.
            with suppress(ValueError, LookupError, TypeError, AttributeError, configparser.Error):
                if path.endswith("pyproject.toml"):
                    self._read_tools(path, tomllib.loads(content.decode("utf-8-sig"))["tool"])
                elif path.endswith("pytest.ini"):
                    settings = configparser.ConfigParser(interpolation=None)
                    settings.read_string(content.decode("utf-8-sig"))
                    self._patterns += settings["pytest"]["python_files"].split()

    def is_collected(self, path: str) -> bool:
        return any(PurePosixPath(path).match(pattern) for pattern in self._patterns)

    def may_collect_class(self, name: str) -> bool:
        return self._sets_python_classes or name.startswith("Test")

    def is_test_code(self, path: str, content: bytes) -> bool:
        *folders, name = path.split("/")
        return (
            name == "conftest.py"
            or self.is_collected(path)
            or path.startswith(tuple(self._suites))
            or any(map(_FOLDER.fullmatch, folders))
            or _TEST_LIBRARY.search(content) is not None
        )

    def _read_tools(self, path: str, tools: dict[str, Any]) -> None:
        options = tools.get("pytest", {})
        patterns = options.get("ini_options", options).get("python_files", [])
        self._patterns += patterns.split() if isinstance(patterns, str) else filter(None, patterns)
        for suite in tools["trivet"]["suites"].values():
            folder = posixpath.join(posixpath.dirname(path), suite["tests"])
            self._suites.append(posixpath.normpath(folder) + "/")
