"""Reads, without running them, which browsers and plugins a project's tests use."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from trivet.support.files import files_under

WORKFLOW = ".github/workflows/trivet.yml"
_PYTEST_FILES = ("pyproject.toml", "pytest.toml", "pytest.ini", "tox.ini", "setup.cfg")
_RUNNERS = ("Makefile", "noxfile.py", "justfile", ".gitlab-ci.yml", ".github/workflows/*.y*ml")
_OTHER_ENGINES = ("firefox", "webkit")
_FIXTURES = ("page", "context", "new_context", "browser")
_ADDOPTS = re.compile(r"(?m)^addopts\s*=.*(?:\n[ \t].*)*")
# pytest-playwright steps aside for a project that has one of its flags.
_OWN_FLAG = re.compile(
    r"""addoption\(\s*["']--(base-url|browser(-channel)?|device|headed|output|slowmo"""
    r"""|(full-page-)?screenshot|tracing|video)["']"""
)


@dataclass(frozen=True)
class ExistingTests:
    code: str
    """The Python files in the suite's folder, and each `conftest.py` above it."""
    settings: str
    """The files that may configure pytest."""
    commands: str
    """The files that may run pytest."""
    manage_py: str

    @classmethod
    def read(cls, root: Path, folder: Path) -> Self:
        below = files_under([folder], lambda name: name != "node_modules" and name[0] != ".")
        above = [each for each in folder.parents if each.is_relative_to(root.resolve())]
        code = [file for file in below if file.suffix == ".py"]
        runners = [file for pattern in _RUNNERS for file in root.glob(pattern)]
        return cls(
            _text_of([*code, *(each / "conftest.py" for each in above)]),
            _text_of([each / name for each in (folder, *above) for name in _PYTEST_FILES]),
            _text_of([file for file in runners if file != root / WORKFLOW]),
            _text_of([root / "manage.py"]),
        )

    @property
    def other_engines(self) -> list[str]:
        """Those beside Chromium that some way of running the tests may use."""
        settings = re.sub(r"(?m)^guard\s*=.*", "", self.settings)
        return [
            name
            for name in _OTHER_ENGINES
            if re.search(rf"""\.{name}\b(?!-)|["']{name}["']""", self.code)
            or re.search(rf"(?<![\w-]){name}(?![\w-])", f"{settings}\n{self.commands}")
        ]

    def always_uses(self, engine: str) -> bool:
        return any(engine in options for options in _ADDOPTS.findall(self.settings))

    @property
    def is_async(self) -> bool:
        return "playwright.async_api" in self.code or bool(self._awaited_fixtures)

    @property
    def needs_async_fixtures(self) -> bool:
        """Whether async tests take a `page` or the like that the project does not provide."""
        lacks_one = any(f"def {name}(" not in self.code for name in self._awaited_fixtures)
        return lacks_one and "pytest_plugins" not in self.code

    @property
    def _awaited_fixtures(self) -> list[str]:
        """A `page` that nothing awaits may be a list's page number."""
        return [
            name
            for name in _FIXTURES
            if re.search(rf"async def test\w*\([^)]*\b{name}\b", self.code)
            and re.search(
                rf"await {name}(\(|\.(goto|new_page|new_context|set_content)\()", self.code
            )
        ]

    @property
    def sets_loop_scope(self) -> bool:
        return bool(re.search(r"loop_scope\W+session", self._everything))

    @property
    def uses_pytest_django(self) -> bool:
        # pytest-flask has a `live_server` too.
        is_django = self.manage_py or "django" in self._everything.lower()
        names = r"\b(live_server|django_db|transactional_db)\b"
        return bool(is_django and re.search(names, self.code))

    @property
    def has_django_settings(self) -> bool:
        ways = r"(?i)DJANGO_SETTINGS_MODULE|--ds\b|settings\.configure\("
        return bool(re.search(ways, self._everything) or os.environ.get("DJANGO_SETTINGS_MODULE"))

    @property
    def django_settings_of_manage_py(self) -> str | None:
        named = re.search(r"DJANGO_SETTINGS_MODULE\W+([\w.]+)", self.manage_py)
        return named[1] if named else None

    @property
    def plugins(self) -> list[str]:
        """The packages that the tests need, beside those that Trivet brings."""
        needed = {
            "pytest-playwright-asyncio": self.needs_async_fixtures,
            "pytest-django": self.uses_pytest_django,
        }
        return [name for name in needed if needed[name]]

    @property
    def has_playwrights_flags(self) -> bool:
        return not _OWN_FLAG.search(self.code)

    @property
    def _everything(self) -> str:
        return "\n".join([self.code, self.settings, self.commands])


def _text_of(files: list[Path]) -> str:
    texts = (file.read_text("utf-8-sig", errors="replace") for file in files if file.is_file())
    return "\n".join(texts)
