from base64 import b64encode
from pathlib import Path

import pytest
from support.html_report import PLACES, large_report, png, report_saying

from trivet.report.html.page import render, write_report
from trivet.report.model import Case, Result, Screenshot
from trivet.report.pytest_cases import excerpt_of


def html_of(report, redact=str):
    return "".join(render(report, redact))


def hiding(secret):
    return lambda text: text.replace(secret, "***")


def test_a_secret_is_hidden_in_every_place_before_it_is_escaped():
    html = html_of(report_saying("hunter<2>"), hiding("hunter<2>"))
    assert "hunter" not in html
    assert [place for place in PLACES if f"{place}:***" not in html] == []


def test_a_picture_that_shows_a_secret_is_left_out():
    html = html_of(report_saying("x", shows="Token: hunter2"), hiding("hunter2"))
    assert "data:image/png" not in html
    assert "because it shows a secret" in html


def test_a_picture_whose_encoding_happens_to_spell_a_secret_stays_whole():
    encoded = b64encode(png("green")).decode()
    assert encoded in html_of(report_saying("x"), hiding(encoded[:6]))


def test_control_characters_and_half_surrogates_are_spelled_out(tmp_path):
    file = tmp_path / "new" / "folder" / "report.html"
    report = report_saying("\x1b[31m\u202e\ud800")
    report.tests[-1].traces = []
    write_report(report, file)
    assert r"message:\x1b[31m\u202e\ud800" in file.read_text(encoding="utf-8")


def test_a_passing_run_has_no_empty_sections():
    html = html_of(Result(subject="shop", verdict="Passed"))
    assert "<title>Passed: shop" in html
    assert "<section" not in html


@pytest.mark.parametrize(
    "content", ["uno\naño\n\ntres\nfin", "\ufeffuno\r\naño\r\n\r\ntres\r\nfin"]
)
def test_an_excerpt_has_the_neighbours_that_exist(tmp_path, content):
    (tmp_path / "a.md").write_bytes(content.encode())
    assert excerpt_of(tmp_path, "a.md", 2).lines == {1: "uno", 2: "año", 3: "", 4: "tres"}


def test_an_excerpt_of_a_missing_file_is_its_place(tmp_path):
    excerpt = excerpt_of(tmp_path, "gone.md", 9)
    assert (excerpt.file, excerpt.line, excerpt.lines) == ("gone.md", 9, {})


def test_a_screenshot_that_many_tests_share_is_embedded_once():
    html = html_of(large_report(500))
    assert (html.count("data:image/png"), html.count("data-same-as=")) == (1, 5)


def test_the_file_grows_in_step_with_the_tests():
    sizes = [len(html_of(large_report(tests))) for tests in (200, 400, 800)]
    assert sizes[2] - sizes[1] == pytest.approx(2 * (sizes[1] - sizes[0]), rel=0.02)


def report_with_files(folder, content, **fields):
    for name in ("trace.zip", "video.webm"):
        (folder / name).write_text(content)
    files = {"suite": "det", "traces": ["trace.zip"], "videos": ["video.webm"]}
    test = Case(name="t", verdict="failed", **files | fields)
    return Result(subject="shop", verdict="Failed", cases=[test])


def stored_in(folder):
    return sorted((file.name[:5], file.read_text()) for file in folder.glob("out/r-files/*"))


def test_a_new_report_replaces_the_stored_files_and_nothing_else(tmp_path):
    write_report(report_with_files(tmp_path, "old"), Path("out/r.html"), start=tmp_path)
    (tmp_path / "out/r-files/notes.zip").write_text("mine")

    write_report(report_with_files(tmp_path, "new"), Path("out/r.html"), start=tmp_path)

    assert stored_in(tmp_path) == [("notes", "mine"), ("trace", "new"), ("video", "new")]


@pytest.mark.parametrize(
    ("fields", "stored"),
    [
        ({"suite": ""}, []),
        ({"pictures": [Screenshot(caption="", png=b"", shows="hunter2")]}, [("trace", "x")]),
    ],
)
def test_a_file_that_may_hold_a_secret_is_not_stored(tmp_path, fields, stored):
    report = report_with_files(tmp_path, "x", **fields)
    write_report(report, Path("out/r.html"), hiding("hunter2"), tmp_path)
    assert stored_in(tmp_path) == stored


def test_a_folder_of_the_user_s_with_the_same_name_stays(tmp_path):
    (tmp_path / "empty-files").mkdir()
    (tmp_path / "linked-files").symlink_to("empty-files")

    for name in ("linked.html", "empty.html"):
        write_report(Result(subject="shop", verdict="Passed"), tmp_path / name)

    assert (tmp_path / "linked-files").is_dir()
