"""Only a run of a whole suite can tell that a baseline is unused."""

import pytest
from support.project import Project

# How each suite loses one test. All of them have a baseline that no test uses.
LOSSES = {
    "dropped": """
        def pytest_collection_modifyitems(items):  # as pytest-shard does
            items[:] = [item for item in items if not item.nodeid.startswith("dropped/more")]
    """,
    "deselected": """
        def pytest_collection_modifyitems(config, items):  # as pytest-split does
            rest = [item for item in items if item.nodeid.startswith("deselected/more")]
            items[:] = [item for item in items if item not in rest]
            config.hook.pytest_deselected(items=rest)
    """,
    "ignored_file": "collect_ignore_glob = ['more/test_*']",
    "ignored_folder": "collect_ignore = ['more']",
    "skipped_module": "",
    "never_run": """
        def pytest_runtest_protocol(item):
            return item.nodeid.startswith("never_run/more") or None
    """,
    "whole": "collect_ignore = ['helpers.py', 'screenshots']",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    suite = '[tool.trivet.suites.{0}]\nkind = "fixed"\ntests = "{0}"\nserve = "site"\n'
    suite += "allow_skips = true\n"
    files = {"pyproject.toml": "".join(map(suite.format, LOSSES)), "site/index.html": ""}
    for name, conftest in LOSSES.items():
        files[f"{name}/conftest.py"] = conftest
        files[f"{name}/test_{name}.py"] = f"def test_{name}(): ..."
        files[f"{name}/more/test_more_{name}.py"] = f"def test_more_{name}(): ..."
        files[f"{name}/screenshots/plan9-chromium-1/test_gone/{name}.png"] = ""
    files["skipped_module/more/test_more_skipped_module.py"] = (
        "import pytest\npytest.importorskip('not_installed')"
    )
    files["whole/helpers.py"] = files["whole/node_modules/gyp/test_gyp.py"] = ""
    return Project(tmp_path_factory.mktemp("partial")).write(files)


def unused(outcome):
    listing = outcome.output.partition("unused screenshot baselines")[2]
    return [line.partition("/")[0] for line in listing.splitlines() if line.endswith(".png")]


def test_a_suite_that_lost_a_test_has_no_unused_baselines(project):
    outcome = project.pytest_in_process()
    outcome.assert_passed(*(f"test_{name}" for name in LOSSES))
    assert unused(outcome) == ["whole"], outcome.output


@pytest.mark.slow
@pytest.mark.parametrize(
    ("args", "suites"),
    [
        (["-n2", "--ignore=never_run"], ["whole"]),
        (["whole/test_whole.py"], []),
        (["whole", "-k", "more"], []),
        (["whole", "--ignore=whole/more"], []),
        (["whole", "--setup-plan"], []),
    ],
)
def test_pytests_own_options_decide_in_the_same_way(project, args, suites):
    run = project.pytest if "-n2" in args else project.pytest_in_process
    outcome = run(*args)
    assert (outcome.code, unused(outcome)) == (0, suites), outcome.output
