"""What git cannot answer is empty, and what it fails at is an error."""

import subprocess

import pytest

from trivet import SetupError
from trivet.support.files import git_commit, git_files


def test_no_repository_and_no_commit_are_answers_but_a_damaged_index_is_not(tmp_path):
    assert (git_commit(tmp_path), git_files(tmp_path)) == ("", set())
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    assert git_commit(tmp_path) == ""

    (tmp_path / ".git/index").write_text("damaged")
    with pytest.raises(SetupError, match=r"git failed in .*index"):
        git_files(tmp_path)
