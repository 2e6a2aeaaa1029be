import json
from pathlib import Path

import pytest

from trivet import ConfigError
from trivet.stories.cucumber_messages import redacted
from trivet.stories.evidence import Manifest, json_schema, publish
from trivet.support.files import git_commit


def evidence(name, content):
    viewport = {"name": "phone", "width": 1, "height": 1}
    image = {"path": f"assets/{name}.png", "media_type": "image/png", "sha256": "0" * 64}
    image |= {"size": 1, "viewport": viewport, "browser": "chromium"}
    capture = {"id": name, "story": "s", "rule": "r", "case": "c", "steps": [], "images": [image]}
    return Manifest(version=1, commit=None, captures=[capture]), {image["path"]: content}


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


def test_new_evidence_replaces_the_old_and_nothing_else(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    publish(tmp_path, *evidence("old", b"1"))
    publish(tmp_path, *evidence("new", b"2"))
    assert sorted(files(tmp_path)) == ["assets/new.png", "manifest.json", "notes.txt"]


def test_hidden_files_among_the_images_are_kept(tmp_path):
    publish(tmp_path, *evidence("old", b"1"))
    (tmp_path / "assets/.notes").mkdir()
    (tmp_path / "assets/.notes/a.txt").write_text("mine")
    publish(tmp_path, *evidence("new", b"2"))
    assert sorted(files(tmp_path)) == ["assets/.notes/a.txt", "assets/new.png", "manifest.json"]


def test_a_failure_at_the_last_moment_leaves_the_old_whole(tmp_path, monkeypatch):
    publish(tmp_path, *evidence("old", b"1"))
    before = files(tmp_path)

    def refuse(*_):
        raise OSError("disk full")

    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(OSError, match="disk full"):
        publish(tmp_path, *evidence("new", b"2"))
    assert files(tmp_path) == before


@pytest.mark.parametrize(
    ("mine", "reason"),
    [
        ("out/assets/logo.png", "logo.png is not evidence"),
        ("out/assets", "assets is not evidence"),
        ("out/manifest.json", "is not an evidence manifest"),
        ("out", "is not a folder"),
    ],
)
def test_other_files_are_never_replaced(tmp_path, mine, reason):
    (tmp_path / mine).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / mine).write_text("{}")
    with pytest.raises(ConfigError, match=reason):
        publish(tmp_path / "out", *evidence("new", b"2"))
    assert files(tmp_path) == {mine: b"{}"}


def test_there_is_no_commit_outside_git_or_without_it(tmp_path, monkeypatch):
    assert git_commit(tmp_path) == ""
    monkeypatch.setenv("PATH", str(tmp_path))
    assert git_commit(Path(__file__).parent) == ""


def test_the_published_schema_is_the_models():
    published = Path(__file__).parents[3] / "docs" / "evidence.schema.json"
    assert json.loads(published.read_text()) == json_schema()


def test_a_secret_leaves_a_messages_words_and_not_its_ids():
    message = {"pickle": {"id": "name", "name": "my name", "steps": [{"text": "name it"}]}}
    assert redacted(message, lambda text: text.replace("name", "***")) == {
        "pickle": {"id": "name", "name": "my ***", "steps": [{"text": "*** it"}]}
    }
