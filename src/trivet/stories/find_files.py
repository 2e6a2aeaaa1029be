"""Finds a suite's `.feature` files and step files, without importing Cucumber's libraries."""

from collections.abc import Iterator
from pathlib import Path

from trivet.config.project import Project
from trivet.dependencies.extras import require_extra
from trivet.errors import ConfigError
from trivet.support.files import files_under

STEP_FILES = "conftest.py, steps.py, *_steps.py or a steps/ folder"


def is_feature(path: Path) -> bool:
    return path.suffix.lower() == ".feature" and not path.name.startswith(".")


def features_in(folder: Path) -> list[Path]:
    return [path for path in _walk(folder) if is_feature(path)]


def step_files_in(folder: Path) -> list[Path]:
    """Return the step files, except conftest files, which pytest imports itself."""
    return [
        path
        for path in _walk(folder)
        if path.suffix == ".py"
        and path.stem != "conftest"
        and not path.name.startswith(".")
        and (
            path.stem == "steps"
            or path.stem.endswith("_steps")
            or "steps" in path.relative_to(folder).parent.parts
        )
    ]


def require_stories(project: Project) -> None:
    """Raise an error if the project has no story, or the `stories` extra is not installed."""
    if not any(features_in(suite.folder) for suite in project.suites.values()):
        folders = ", ".join(suite.tests for suite in project.suites.values()) or "none declared"
        raise ConfigError(f"There is no .feature file in the suites' folders ({folders}).")
    require_extra("stories")


def _walk(folder: Path) -> Iterator[Path]:
    return files_under([folder], lambda name: name != "node_modules" and not name.startswith("."))
