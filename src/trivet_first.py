"""Has pytest load Trivet before other plugins. `trivet_first.pth` imports this as Python starts.

pytest loads plugins in the order of the file system. pytest-playwright raises as it loads if it
conflicts with the project, so Trivet can only make it step aside by being there first.

PYTEST_DONT_REWRITE, or else pytest warns that this module was imported before it.
"""

import sys


class TrivetFirst:
    """Finds no module, and no distribution except once in a process that runs pytest."""

    @staticmethod
    def find_spec(*_: object) -> None:
        return None

    @staticmethod
    def find_distributions(context: object = None) -> list[object]:
        is_starting = "pytest" in sys.modules and "trivet.plugin" not in sys.modules
        if not is_starting or getattr(context, "name", None):
            return []
        from importlib.metadata import distributions

        return list(distributions(name="pytest-trivet", path=getattr(context, "path", sys.path)))


sys.meta_path.insert(0, TrivetFirst)
