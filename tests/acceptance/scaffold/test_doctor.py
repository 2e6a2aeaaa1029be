import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from trivet.cli import app

pytestmark = pytest.mark.slow


SUITES = """\
    [tool.trivet.suites]
    det = {kind = "fixed", tests = "ui", serve = "dist"}
    live = {kind = "live", tests = "journeys", start = "no-such-server {port}"}
    docs = {kind = "docs", tests = "site", config = "mkdocs.yml", declarations = "site/d.yml"}
    old = {kind = "docs", tests = "old", config = "old.yml"}
"""


def fix_after(output, fault):
    [place] = [n for n, line in enumerate(output.splitlines()) if fault in line]
    return output.splitlines()[place + 1].strip().removeprefix("fix: ")


def test_a_sound_project_has_no_faults(user_project):
    table = '[tool.trivet.suites.a]\nkind = "live"\ntests = "a"\nstart = "python app.py {port}"'
    project = user_project.write(
        {"pyproject.toml": table, "a/x": "", "mkdocs.yml": "theme: material"}
    )
    done = project.trivet("doctor", cwd="a")
    assert done.returncode == 0, done.stdout
    assert done.stdout.startswith("ok    browser: Chromium 1")
    assert "ok    suite 'a'" in done.stdout
    assert "is ready" in project.trivet("install-browser").stdout


def test_every_fault_comes_with_its_fix(user_project):
    files = {"pyproject.toml": SUITES, "mkdocs.yml": "plugins: [rss]", "ui/x": "", "site/x": ""}
    project = user_project.write(files)
    settings = project.root / "pyproject.toml"
    clean = settings.read_bytes()
    settings.write_bytes(b"\xef\xbb\xbf" + clean)
    project.env |= {"PATH": "", "PLAYWRIGHT_BROWSERS_PATH": str(project.temp), "TRIVET_BROWSER": ""}

    done = project.trivet("doctor")

    assert done.returncode == 1
    assert fix_after(done.stdout, "error browser: No Chromium") == "trivet install-browser"
    assert " install " in fix_after(done.stdout, "note  npm: Not found")
    assert "'serve' under [tool.trivet.suites.det]" in fix_after(done.stdout, "no folder dist")
    assert "edit 'start'" in fix_after(done.stdout, "runs no-such-server")
    assert "edit 'config'" in fix_after(done.stdout, "no file old.yml")
    assert "trivet init" in fix_after(done.stdout, "no folder 'journeys'")
    assert fix_after(done.stdout, "no file site/d.yml") == "trivet init"
    assert fix_after(done.stdout, "the plugin 'rss'").endswith(" mkdocs-rss-plugin")
    subprocess.run(fix_after(done.stdout, "byte order mark"), shell=True, check=True)
    assert settings.read_bytes() == clean


def test_a_file_that_cannot_be_read_is_not_called_sound(user_project):
    files = {"mkdocs.yml": "INHERIT: gone.yml", "old.yml": "extra: !!python/tuple [1]"}
    project = user_project.write({**files, "pyproject.toml": SUITES, "site/d.yml": "/a/: Basket"})
    project.env["TRIVET_BROWSER"] = "no-such-browser"
    said = project.trivet("doctor").stdout
    assert fix_after(said, "d.yml:1: /a/: should be a list") == "edit site/d.yml"
    assert fix_after(said, "error MkDocs: mkdocs.yml could not be read").endswith("mkdocs.yml")
    assert fix_after(said, "note  MkDocs: old.yml could not be read") == "trivet docs"


def test_a_mistaken_setting_is_a_fault(user_project):
    project = user_project.write({"pyproject.toml": SUITES.replace("serve =", "sreve =")})
    project.env["TRIVET_BROWSER"] = "no-such-browser"
    done = project.trivet("doctor")
    assert done.returncode == 1
    assert "unknown key 'sreve'. Did you mean 'serve'?" in done.stdout
    assert fix_after(done.stdout, "no-such-browser").startswith("unset TRIVET_BROWSER")
    refused = project.trivet("install-browser")
    assert refused.returncode == 2
    assert "TRIVET_BROWSER is 'no-such-browser'" in refused.stderr


@pytest.mark.parametrize(("setting", "is_coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour_unless_it_is_refused(tmp_path, setting, is_coloured):
    environment = {"TERM": "xterm", "TRIVET_BROWSER": "no-such-browser", **setting}
    screen, terminal = pty.openpty()
    command = [Path(sys.executable).with_name("trivet"), "doctor"]
    subprocess.run(command, cwd=tmp_path, env=environment, stdout=terminal, timeout=60)
    shown = os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
    assert b"browser" in shown
    assert (b"\x1b[" in shown) == is_coloured


def commands(group, path=("trivet",)):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


def test_every_commands_help_has_an_example_of_itself():
    found = dict(commands(typer.main.get_command(app)))
    assert {"trivet init", "trivet doctor"} <= set(found)
    missing_packages = [
        name for name, c in found.items() if name not in c.help.partition("Example")[2]
    ]
    assert missing_packages == []


def test_help_loads_no_engine():
    code = "import sys, typer; had = {*sys.modules}; import trivet.cli; print(*{*sys.modules}-had)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "trivet.cli.doctor" in loaded
    assert {"playwright", "pydantic", "pytest", "httpx", "yaml", "rich"}.isdisjoint(loaded)
