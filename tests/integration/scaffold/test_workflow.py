import shutil
import subprocess
from importlib.metadata import version

import pytest
import yaml

from trivet.scaffold.github_workflow import Workflow, shareable_source
from trivet.scaffold.project_files import Pyproject

SOURCE = "git+https://example.com/trivet.git"
SUITES = {
    "det": {"kind": "fixed", "tests": "ui tests", "build": "npm run build", "serve": "dist"},
    "1 manual": {"kind": "docs", "tests": "docs_site", "config": "mkdocs.yml", "cache": True},
}
APP = "[project]\nname = 'shop'\ndependencies = ['flask>=3']\noptional-dependencies.docs = ['a']\n"
GROUPS = "[dependency-groups]\ndev = []\ngpu = []\n"
PROJECTS = {
    "requirements": (
        {"requirements.txt": "", "requirements-gpu.txt": "", "docs/requirements.txt": ""},
        ["pip install -r docs/requirements.txt -r requirements.txt"],
    ),
    "application": ({"pyproject.toml": APP}, ["pip install 'flask>=3' a"]),
    "package": (
        {"pyproject.toml": f"{APP}{GROUPS}[build-system]"},
        ["pip install --upgrade pip", "pip install --group=dev '.[docs]'"],
    ),
    "uv": (
        {"pyproject.toml": APP + GROUPS, "uv.lock": ""},
        ["uv sync --locked --group=dev --extra=docs"],
    ),
    "uv pip": (
        {"uv.toml": "", "requirements.txt": ""},
        ["uv venv", "uv pip install -r requirements.txt"],
    ),
    "npm": ({"package.json": "", "package-lock.json": ""}, ["npm ci"]),
}


def workflow(root, files, source=SOURCE, repository=None):
    for name, text in {"mkdocs.yml": "plugins: [redirects, trivet-mermaid]", **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    pyproject = Pyproject.read(root / "pyproject.toml").with_suites(SUITES)
    text = Workflow(pyproject, repository or root, source).text()
    if actionlint := shutil.which("actionlint"):
        done = subprocess.run([actionlint, "-"], input=text, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout
    return yaml.safe_load(text)


def commands(job):
    return [step["run"] for step in job["steps"] if "run" in step]


@pytest.mark.parametrize("kind", PROJECTS)
def test_each_suite_has_a_job_that_follows_the_projects_installer(tmp_path, kind):
    files, expected = PROJECTS[kind]
    document = workflow(tmp_path, files)
    run, pip = ("uv run --no-sync ", "uv pip") if "uv" in kind else ("", "pip")

    assert list(document["jobs"]) == ["det", "_1_manual"]
    assert document["env"] == {"TRIVET_SOURCE": SOURCE}
    *project, trivet, browser, tests = commands(document["jobs"]["det"])
    assert project == expected
    assert trivet.startswith(f'{pip} install "pytest-trivet @ ${{TRIVET_SOURCE:?')
    assert browser == f"{run}playwright install --with-deps --only-shell chromium"
    assert trivet.endswith(f'" playwright=={version("playwright")}')
    assert document["jobs"]["det"]["runs-on"] == "ubuntu-24.04"
    assert tests == (
        f"{run}pytest 'ui tests' --trivet-html=reports/det.html --tracing=retain-on-failure"
    )
    for_docs = commands(document["jobs"]["_1_manual"])[-3]
    assert "pytest-trivet[docs] @" in for_docs
    assert for_docs.endswith(" mkdocs-redirects")


def test_a_locked_trivet_is_not_installed_again(tmp_path):
    document = workflow(tmp_path, {"pyproject.toml": APP, "uv.lock": 'name = "pytest-trivet"'})
    assert "TRIVET_SOURCE" not in str(document)


def test_a_locked_playwright_pins_the_browser_by_itself(tmp_path):
    document = workflow(tmp_path, {"pyproject.toml": APP, "uv.lock": 'name = "playwright"'})
    assert "playwright==" not in str(document)


def test_a_project_in_a_sub_folder_with_a_local_trivet(tmp_path):
    document = workflow(tmp_path / "web", {}, source=None, repository=tmp_path)
    assert document["defaults"]["run"]["working-directory"] == "web"
    assert document["env"] == {"TRIVET_SOURCE": "${{ vars.TRIVET_SOURCE }}"}
    _, _, restore, *_, tests, save, _ = document["jobs"]["_1_manual"]["steps"]
    cache = restore["with"]
    assert tests["run"].startswith("pytest")
    assert (save["if"], save["with"]["key"]) == ("${{ !cancelled() }}", cache["key"])
    assert cache["path"] == "web/.trivet_cache"
    assert cache["key"].startswith(cache["restore-keys"] + "${{ github.run_id }}")
    assert "cache" not in str(document["jobs"]["det"])


@pytest.mark.parametrize(
    ("record", "source"),
    [
        (
            {"url": "https://me:token@example.com/t.git", "vcs_info": {"commit_id": "abc"}},
            "git+https://example.com/t.git@abc",
        ),
        ({"url": "https://example.com/t.whl", "archive_info": {}}, "https://example.com/t.whl"),
        ({"url": "file:///wheels/t.whl", "archive_info": {}}, None),
    ],
)
def test_the_source_is_where_this_copy_came_from(record, source):
    assert shareable_source(record) == source


def test_a_clone_stands_for_its_origin_and_a_folder_within_one_does_not(tmp_path):
    for words in (["init"], ["remote", "add", "origin", "git@example.com:us/t.git"]):
        subprocess.run(["git", *words], cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "copy").mkdir()
    assert shareable_source({"url": tmp_path.as_uri()}) == "git+ssh://git@example.com/us/t.git"
    assert shareable_source({"url": (tmp_path / "copy").as_uri()}) is None


def test_a_url_with_a_query_is_not_shared_since_it_may_hold_a_token():
    record = {"url": "https://example.com/t.zip?token=abc123", "archive_info": {}}
    assert shareable_source(record) is None


@pytest.mark.parametrize(
    ("file", "is_story"), [("Shop.FEATURE", True), ("node_modules/a/b.feature", False)]
)
def test_the_stories_extra_is_installed_for_the_files_that_pytest_collects(
    tmp_path, file, is_story
):
    document = workflow(tmp_path, {f"ui tests/{file}": ""})

    assert ("pytest-trivet[stories]" in commands(document["jobs"]["det"])[-3]) == is_story
