"""Every finding has a registered code, and the manual explains every code."""

import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from trivet import Finding
from trivet.findings import Code

ROOT = Path(__file__).parents[2]
CHECK = """\
from trivet.findings import Code, Finding

Finding(code=Code.PAGE_ERROR, message="registered")
Finding(code="made-up", message="")
Finding(code=Code.MADE_UP, message="")
"""


def test_an_unregistered_code_is_a_type_error(tmp_path):
    (tmp_path / "check.py").write_text(CHECK)

    command = [sys.executable, "-m", "mypy", str(tmp_path / "check.py")]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)

    assert re.findall(r"check\.py:(\d+): error", done.stdout) == ["4", "5"], done.stdout


def test_every_registered_code_is_reported_somewhere():
    files = (file for file in (ROOT / "src").rglob("*.py") if file.name != "codes.py")
    used = {name for file in files for name in re.findall(r"\bCode\.(\w+)", file.read_text())}

    assert {code.name for code in Code} - used == set()


def test_the_manual_explains_every_released_code(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs/hooks")
    page = import_module("finding_codes").page()
    record = (ROOT / "tests/architecture/surface.txt").read_text()

    explained = re.findall(r"### `([a-z-]+)`\n\n\*\*(?:Error|Warning)\.\*\* .+\.\n\n.+", page)

    assert sorted(explained) == re.findall(r"(?m)^code (.+)$", record)


def test_a_finding_takes_its_defaults_from_the_registry_and_keeps_its_code_as_text():
    finding = Finding(code=Code.EXTERNAL_SCRIPT, message="")

    assert (type(finding.code), finding.code) == (str, "external-script")
    assert (finding.severity, finding.hint[:15]) == ("warning", "Copy the script")


def test_a_finding_still_takes_a_code_that_this_release_does_not_know():
    assert str(Finding(code="from-a-later-release", message="Hi")) == "from-a-later-release Hi"
