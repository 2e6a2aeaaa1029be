import os

import pytest
from support.git import git

from trivet.config.project import require_project
from trivet.errors import ConfigError
from trivet.held_servers import changed, require_matches, stamps_of

SUITE = '[tool.trivet.suites.shop]\nkind = "fixed"\nknown = "known.yml"\nserve = "dist"\n'
FILES = """
    src/app.js src/test_data.py journeys/pages.py journeys/test_a.py journeys/conftest.py
    journeys/a.feature journeys/steps.py journeys/screenshots/linux/a.png known.yml reports/a.html
    test-results/a.zip node_modules/a.js .cache/a src/__pycache__/a.pyc env/pyvenv.cfg env/a.py
"""


def touch(file):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch()


def inputs(folder, settings):
    for name in FILES.split():
        touch(folder / name)
    (folder / "pyproject.toml").write_text(SUITE + settings)
    project = require_project(folder)
    require_matches(project.suites["shop"])
    return stamps_of(project, project.suites["shop"])


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("", ""),
        ('build = "make"', "journeys/pages.py pyproject.toml src/app.js src/test_data.py"),
        ('build_inputs = ["src", "**/*.zip"]', "src/app.js src/test_data.py test-results/a.zip"),
        ('build = "make"\nbuild_inputs = []', ""),
    ],
)
def test_the_files_that_can_make_a_server_stale(tmp_path, settings, expected):
    assert sorted(inputs(tmp_path, f'tests = "journeys"\n{settings}')) == expected.split()


def test_an_application_inside_the_suites_folder_still_counts(tmp_path):
    assert "src/app.js" in inputs(tmp_path, 'tests = "."\nbuild = "make"')


def test_sources_in_a_folder_that_is_named_like_an_output_still_count(tmp_path):
    git(tmp_path, "init")
    touch(tmp_path / "reports/monthly.html")
    git(tmp_path, "add", "reports")
    touch(tmp_path / "reports/views.py")

    found = inputs(tmp_path, 'tests = "journeys"\nbuild = "make"')

    assert {name for name in found if name.startswith("reports/")} == {
        "reports/monthly.html",
        "reports/views.py",
    }


def test_a_named_folder_includes_its_hidden_and_linked_folders(tmp_path):
    for name in ("docs/.vitepress/config.js", "docs/.pytest_cache/a", "docs/.git/a", "lib/a.js"):
        touch(tmp_path / name)
    (tmp_path / "docs/shared").symlink_to(tmp_path / "lib")
    (tmp_path / "lib/loop").symlink_to(tmp_path / "docs")

    found = inputs(tmp_path, 'tests = "journeys"\nbuild_inputs = ["docs"]')

    assert sorted(found) == ["docs/.vitepress/config.js", "docs/shared/a.js"]


@pytest.mark.parametrize(
    ("build", "counts"), [("make -C ..", True), ("../web/build", True), ("go build ./...", False)]
)
def test_a_suite_that_reaches_above_its_project_depends_on_the_repository(tmp_path, build, counts):
    git(tmp_path, "init")
    touch(tmp_path / "web/app.js")

    found = inputs(tmp_path / "e2e", f'tests = "journeys"\nbuild = "{build}"')

    assert ("../web/app.js" in found) == counts
    assert "src/app.js" in found
    assert "journeys/test_a.py" not in found


def test_an_edit_that_keeps_the_size_is_a_change(tmp_path):
    before = inputs(tmp_path, 'tests = "journeys"\nbuild = "make"')
    os.utime(tmp_path / "src/app.js", (1, 1))
    project = require_project(tmp_path)

    assert changed(before, stamps_of(project, project.suites["shop"])) == ["src/app.js"]


def test_a_misspelt_pattern_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="build_inputs: 'scr' matches no file"):
        inputs(tmp_path, 'tests = "journeys"\nbuild_inputs = ["scr"]')


def test_added_removed_and_edited_files_have_all_changed():
    before = {"same": (1, 1), "edited": (1, 1), "removed": (1, 1)}
    now = {"same": (1, 1), "edited": (1, 2), "added": (1, 1)}

    assert changed(before, now) == ["added", "edited", "removed"]
