"""Each tutorial, followed from top to bottom in an empty project."""

import re
import shlex

import pytest
from support.manual import PAGES, blocks


def run(project, command):
    program, *args = shlex.split(command)
    if program == "pytest":
        outcome = project.pytest(*args)
        return outcome.code, outcome.output
    assert program == "trivet"
    done = project.trivet(*args)
    return done.returncode, done.stdout + done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if page.startswith("tutorials/")])
def test_a_tutorial_passes_and_then_fails_with_the_output_that_it_shows(user_project, page):
    statuses = []
    for block in blocks(page):
        if block.file:
            user_project.write({block.file: block.text})
        elif block.language == "console":
            for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", block.text):
                status, output = run(user_project, command)
                statuses.append(status)
                for line in shown.splitlines():
                    assert line.strip(". ") in output, f"{command}\n{output}"

    *passing, failing = statuses
    assert (set(passing), failing) == ({0}, 1)
    assert list(user_project.root.glob("reports/*.html"))
