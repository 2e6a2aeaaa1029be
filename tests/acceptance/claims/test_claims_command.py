import pytest
from support.git import git

pytestmark = pytest.mark.slow


CART = """\
    def test_total(cart):
        assert cart.total == 3
        assert cart.currency == "EUR"
        assert cart.lines == ["té"]
"""


def commit(project, files):
    project.write(files)
    git(project.root, "add", ".")
    git(project.root, "commit", "--allow-empty", "-m", "Change")


@pytest.fixture
def project(user_project):
    git(user_project.root, "init", "-b", "main")
    commit(user_project, {"tests/test_año 1.py": CART, "app/cart.py": ""})
    git(user_project.root, "switch", "-c", "rewrite")
    return user_project


def test_a_rewrite_is_listed_against_the_merge_base_from_any_folder(project):
    merge_base = git(project.root, "rev-parse", "HEAD")[:7]
    git(project.root, "switch", "main")
    commit(project, {"tests/test_later.py": "def test_later():\n    assert later"})
    git(project.root, "switch", "rewrite")
    git(project.root, "rm", "tests/test_año 1.py")
    commit(project, {"tests/test_sum.py": "def test_total(cart):\n    assert cart.total > 0"})
    project.write({"tests/test_new.py": "def test_money(cart):\n    assert cart.currency == 'EUR'"})

    done = project.trivet("claims", "--base", "main", cwd="app")

    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == [
        f"Assertions since the merge base, {merge_base}: 1 removed, 1 altered.",
        "Tick each one that is tested elsewhere, or is no longer needed.",
        "",
        "- [ ] Altered: `assert cart.total == 3` at `tests/test_año 1.py:2` in `test_total`",
        "  - now `assert cart.total > 0` at `tests/test_sum.py:2` in `test_total`",
        '- [ ] Removed: `assert cart.lines == ["té"]` at `tests/test_año 1.py:4` in `test_total`',
    ]
    assert project.trivet("claims", "--base", "main", "--check", "tests").returncode == 1
    elsewhere = project.trivet("claims", "--base", "main", "--check", ".", cwd="app")
    assert elsewhere.returncode == 0
    assert elsewhere.stdout.startswith("No assertion was removed or altered")


def test_a_broken_working_file_is_an_error(project):
    project.write({"tests/test_año 1.py": "\ndef test_total(:"})
    done = project.trivet_in_process("claims", "--base", "main")
    assert done.returncode == 2
    assert "incomplete until tests/test_año 1.py can be parsed: line 2" in done.stderr
    assert "Removed" not in done.stdout


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["--base", "mian"], "'mian' is not a branch, tag or commit here"),
        (["--base=--all"], "'--all' is not a branch, tag or commit here"),
        (["--base", "main", "tset"], "tset is not in this repository"),
    ],
)
def test_a_mistaken_argument_is_refused(project, words, reason):
    done = project.trivet_in_process("claims", *words)
    assert (done.returncode, done.stdout) == (2, "")
    assert reason in done.stderr


def test_a_shallow_clone_is_told_how_to_get_its_history(project):
    commit(project, {})
    git(project.root, "clone", "--depth=1", "--no-single-branch", project.root.as_uri(), "ci")
    assert (
        "mean 'origin/main'?"
        in project.trivet_in_process("claims", "--base", "main", cwd="ci").stderr
    )
    done = project.trivet_in_process("claims", "--base", "origin/main", cwd="ci")
    assert done.returncode == 2
    assert "no commit in common. This clone is shallow: run `git fetch --unshallow`" in done.stderr


def test_outside_a_repository(user_project):
    user_project.env["LC_ALL"] = "C"
    done = user_project.trivet_in_process("claims", "--base", "main")
    assert done.returncode == 2
    assert "not a git repository" in done.stderr
