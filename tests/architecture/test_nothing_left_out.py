"""CI runs every test in tests/, except the few files that have a target of their own."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
LEFT_OUT = {
    "test-generators": ["tests/acceptance/docs/test_generators.py"],
    "test-drivers": [
        "tests/acceptance/drivers/test_compose.py",
        "tests/acceptance/drivers/test_kind.py",
        "tests/acceptance/drivers/test_published.py",
    ],
    "test-firefox": [
        "tests/integration/core/test_firefox.py",
        "tests/acceptance/core/test_on_firefox.py",
    ],
}


def output_of(*command):
    env = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "PYTEST_"))}
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pytest_runs(target):
    """The arguments of each pytest that the target would run."""
    lines = output_of("make", "--dry-run", target).splitlines()
    return [shlex.split(line)[1:] for line in lines if re.match(r"\.venv/\S*bin/pytest ", line)]


def test_make_test_collects_every_other_file_and_deselects_nothing():
    own_tests, *_ = pytest_runs("test")
    # The lowest xdist lacks this option, which only orders the tests.
    own_tests.remove("--no-loadscope-reorder")

    listing = output_of(sys.executable, "-m", "pytest", *own_tests, "--collect-only", "-q")

    collected = set(re.findall(r"^(tests/\S+\.py)::", listing, re.MULTILINE))
    written = {file.relative_to(ROOT).as_posix() for file in ROOT.glob("tests/**/test_*.py")}
    assert written - collected == {file for files in LEFT_OUT.values() for file in files}
    assert re.match(r"\d+ tests collected", listing.splitlines()[-1])


def test_what_is_left_out_has_its_own_target():
    for target, files in LEFT_OUT.items():
        assert pytest_runs(target)[0][: len(files)] == files


def test_make_test_runs_the_three_suites():
    _, *suites = pytest_runs("test")

    assert [run[0] for run in suites] == ["browser_det", "browser_live", "docs_site"]


def test_ci_runs_make_test_the_defects_the_smoke_suite_and_gitea():
    targets = re.findall(r"^make (\S+)(?: &)?$", (ROOT / ".ci/run").read_text(), re.MULTILINE)

    assert {"test", "test-defects", "test-smoke", "test-gitea"} <= set(targets)
