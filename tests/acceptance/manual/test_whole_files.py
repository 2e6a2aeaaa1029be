"""A code block that is titled as a file works as pasted. The tutorials have their own test."""

import shutil
import tomllib

import pytest
from support.manual import PAGES, ROOT, blocks, whole_files

from trivet.config.project import parse_project
from trivet.live.plan import Plan, live_suite

# Each page's example, its application's files, and pytest's arguments. The page gives the rest.
APPLICATIONS = {
    "how-to/django.md": ("django", ["notes"], ["-p", "django"]),
    "how-to/replay.md": ("replay", ["api.py", "site"], ["--trivet-record"]),
    "how-to/services.md": ("split-stack", ["api.py", "front"], []),
}
RUN_BY_OTHER_TESTS = {
    "how-to/existing-suite.md": ["pyproject.toml"],  # core/test_existing_suite.py
    "how-to/known-findings.md": ["known.yml"],  # below
}


def test_no_whole_file_goes_untried():
    others = (page for page in PAGES if page not in APPLICATIONS and "tutorials/" not in page)
    files = {page: list(whole_files(page)) for page in others}

    assert {page: names for page, names in files.items() if names} == RUN_BY_OTHER_TESTS


@pytest.mark.slow
@pytest.mark.parametrize("page", APPLICATIONS)
def test_a_guides_files_pass_on_its_application(user_project, page):
    example, parts, args = APPLICATIONS[page]
    folder = ROOT / "examples" / example
    rest = [path.name for path in folder.iterdir() if path.name not in parts]
    ignore = shutil.ignore_patterns(*rest)
    shutil.copytree(folder, user_project.root, ignore=ignore, dirs_exist_ok=True)

    outcome = user_project.write(whole_files(page)).pytest(*args)

    assert outcome.code == 0, outcome.output


def test_the_file_of_known_findings_excuses_what_it_lists(user_project):
    suite = 'kind = "fixed"\ntests = "checks"\nserve = "."\nknown = "known.yml"'
    files = {
        "pyproject.toml": f"[tool.trivet.suites.shop]\n{suite}",
        "index.html": '<script src="https://ads.example.com/tag.js"></script>',
        "checks/test_home.py": "def test_home(page): page.goto('/')",
    }

    outcome = user_project.write(files | whole_files("how-to/known-findings.md")).pytest()

    assert outcome.code == 0, outcome.output


def test_all_settings_are_toml_and_each_whole_suite_is_valid(tmp_path):
    texts = [block.text for page in PAGES for block in blocks(page) if block.language == "toml"]
    tables = [tomllib.loads(text).get("tool", {}).get("trivet", {}) for text in texts]
    with_suites = [table for table in tables if "suites" in table]

    assert len(with_suites) > 10
    for table in with_suites:
        project = parse_project(tmp_path / "pyproject.toml", table)
        if "live" in table["suites"]:
            suite = live_suite(project, None)
            for surface in suite.surfaces:
                Plan.choose(suite, surface, None)
