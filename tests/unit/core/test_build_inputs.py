import pytest

from trivet.config.project import require_project
from trivet.errors import ConfigError
from trivet.held_servers.build_inputs import changed, require_matches, stamps_of

SUITE = '[tool.trivet.suites.shop]\nkind = "fixed"\nknown = "known.yml"\nserve = "dist"\n'
FILES = """
    src/app.js src/test_data.py journeys/pages.py journeys/test_a.py journeys/conftest.py
    journeys/a.feature journeys/steps.py journeys/screenshots/linux/a.png known.yml reports/a.html
    test-results/a.zip node_modules/a.js .cache/a src/__pycache__/a.pyc env/pyvenv.cfg env/a.py
"""


def inputs(folder, settings):
    for name in FILES.split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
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


def test_a_misspelt_pattern_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="build_inputs: 'scr' matches no file"):
        inputs(tmp_path, 'tests = "journeys"\nbuild_inputs = ["scr"]')


def test_added_removed_and_edited_files_have_all_changed():
    before = {"same": (1, 1), "edited": (1, 1), "removed": (1, 1)}
    now = {"same": (1, 1), "edited": (1, 2), "added": (1, 1)}

    assert changed(before, now) == ["added", "edited", "removed"]
