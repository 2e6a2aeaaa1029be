"""Has pytest load Trivet before other plugins. `trivet_first.pth` imports this as Python starts.

pytest loads plugins in the order of the file system. pytest-playwright raises as it loads if it
conflicts with the project, so Trivet can only make it step aside by being there first.

PYTEST_DONT_REWRITE, or else pytest warns that this module was imported before it.
"""

import sys


class TrivetFirst:
    """Finds no module, and no distribution except when pytest looks for its plugins."""

    @staticmethod
    def find_spec(*_: object) -> None:
        return None

    @staticmethod
    def find_distributions(context: object = None) -> list[object]:
        if "pytest" not in sys.modules or getattr(context, "name", None):
            return []
        from importlib.metadata import distributions
        from traceback import walk_stack

        # Any other caller would list Trivet twice. A plugin that is being imported is deeper down.
        callers = [frame.f_code.co_name for frame, _ in walk_stack(sys._getframe())]
        if "load_setuptools_entrypoints" not in callers[:4]:
            return []
        return list(distributions(name="pytest-trivet", path=getattr(context, "path", sys.path)))


sys.meta_path.insert(0, TrivetFirst)
