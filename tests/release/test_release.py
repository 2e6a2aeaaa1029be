"""The built package, in clean environments outside the checkout."""

import os
import re
import shlex
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from support.git import git
from support.scaffold import SHOP
from uv import find_uv_bin

pytestmark = pytest.mark.slow


CHECKOUT = Path(__file__).parents[2]
PINS = CHECKOUT / "requirements-dev.txt"
UV = find_uv_bin()
_OF_THIS_RUN = ("PYTEST_", "COVERAGE_", "PYTHONPATH", "VIRTUAL_ENV")


def run(*command, cwd, environment=None, status=0):
    """As in a shell where `environment` is active, and this repository's own is not."""
    variables = {k: v for k, v in os.environ.items() if not k.startswith(_OF_THIS_RUN)}
    folders = [f for f in variables["PATH"].split(os.pathsep) if Path(f) != Path(sys.prefix, "bin")]
    variables["PATH"] = os.pathsep.join(
        [str(environment / "bin"), *folders] if environment else folders
    )
    variables |= {"UV_CONSTRAINT": str(PINS), "UV_PYTHON": str(Path(sys.executable).resolve())}
    if environment:
        variables["UV_PYTHON"] = str(environment)
    words = [UV if word == "uv" else word for word in command]
    done = subprocess.run(
        words, cwd=cwd, env=variables, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def manuals_line(beginning, git_url):
    """The manual's own command, with its git URL pointed at the local repository."""
    guide = (CHECKOUT / "docs/how-to/set-up.md").read_text(encoding="utf-8")
    line = re.search(rf"^(?:\$ )?({beginning} .*git\+.*)$", guide, re.MULTILINE)
    assert line, f"The manual has no `{beginning}` line with a git URL."
    return [re.sub(r"git\+.*", git_url, word) for word in shlex.split(line[1], comments=True)]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The sdist, and the wheel that is made from it."""
    folder = tmp_path_factory.mktemp("built")
    run("uv", "build", "--out-dir", folder, CHECKOUT, cwd=folder)
    [sdist], [wheel] = folder.glob("*.tar.gz"), folder.glob("*.whl")
    return sdist, wheel


@pytest.fixture(scope="module")
def git_url(built, tmp_path_factory):
    """A repository of the sdist's files, so that uncommitted work is tested too."""
    folder = tmp_path_factory.mktemp("repository")
    with tarfile.open(built[0]) as archive:
        archive.extractall(folder, filter="data")
    [source] = folder.iterdir()
    for words in (["init"], ["add", "."], ["commit", "-m", "Release"]):
        git(source, *words)
    return f"git+{source.as_uri()}"


@pytest.fixture
def shop(user_project):
    return user_project.write(SHOP).root


@pytest.fixture
def environment(tmp_path):
    run("uv", "venv", "environment", cwd=tmp_path)
    return tmp_path / "environment"


def assert_adopted(shop, environment, *selection):
    here = {"cwd": shop, "environment": environment}
    assert "Next: pytest browser_det docs_site" in run("trivet", "init", "--serve", "dist", **here)
    assert "Kettle" in (shop / "docs_site/diagrams.yml").read_text()
    said = run("pytest", "browser_det", "docs_site", *selection, **here)
    assert re.search(r"browser_det/.*docs_site/.* \d+ passed", said, re.DOTALL)


def test_the_wheel_holds_the_whole_package_and_nothing_else(built):
    with zipfile.ZipFile(built[1]) as wheel:
        names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    files = (path for path in (CHECKOUT / "src/trivet").rglob("*") if path.is_file())
    package = {path.relative_to(CHECKOUT / "src").as_posix() for path in files}
    package |= {"trivet_first.pth", "trivet_first.py"}
    assert names == {name for name in package if "__pycache__" not in name}
    assert {
        "trivet/renderers/mermaid/find_diagrams.js",
        "trivet/scaffold/starters/test_live_starter.py",
    } <= names


def test_the_wheel_names_its_missing_extra_and_works_once_that_line_is_run(
    built, shop, environment
):
    here = {"cwd": shop, "environment": environment}
    run("uv", "pip", "install", built[1], **here)

    line = re.search(r"uv pip install .*", run("trivet", "docs", **here, status=2))[0]
    assert "trivet" not in " ".join(shlex.split(line)[5:])
    checkup = run("trivet", "doctor", **here, status=1)
    assert "error extra 'docs': Not installed. It is needed to build MkDocs sites." in checkup
    assert f"fix: {line}\n" in checkup
    assert "gherkin-official" in checkup

    run(*shlex.split(line), **here)
    run("trivet", "docs", "--html", "report.html", **here)
    assert "brewing" in (shop / "report.html").read_text(encoding="utf-8")
    assert_adopted(shop, environment)


def test_the_manuals_pip_line(git_url, shop, environment):
    here = {"cwd": shop, "environment": environment}
    # uv puts the dependencies in place, which would take pip a minute.
    run("uv", "pip", "install", "pip", "-r", CHECKOUT / "pyproject.toml", "--extra", "docs", **here)
    run(*manuals_line("pip install", git_url), **here)

    checkup = run("trivet", "doctor", **here).replace("'", "")
    assert f"{environment}/bin/python -m pip install cucumber-" in checkup
    assert_adopted(shop, environment, "-k", "title or brewing")
    (shop / "docs/brewing.md").write_text(SHOP["docs/brewing.md"].replace("-->", "-- ->"))
    assert "diagram-syntax" in run("trivet", "docs", **here, status=1)


def test_the_manuals_uv_line(git_url, shop):
    line = manuals_line("uv run --with", git_url)
    prefix = line[: line.index("trivet")]
    assert "2 pages" in run(*line, cwd=shop)
    (shop / "mkdocs.yml").unlink()  # or `init` would scan the site again
    run(*prefix, "trivet", "init", "--serve", "dist", cwd=shop)
    assert "1 passed" in run(*prefix, "pytest", "browser_det", "-k", "title", cwd=shop)
    assert "add --with cucumber-" in run(*prefix, "trivet", "doctor", cwd=shop).replace("'", "")
