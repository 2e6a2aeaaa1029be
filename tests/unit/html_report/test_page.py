from base64 import b64encode

import pytest
from support.html_report import PLACES, png, report_saying

from trivet.files import write_file
from trivet.report.html.from_tests import excerpt_of
from trivet.report.html.model import Report
from trivet.report.html.render import render


def hiding(secret):
    return lambda text: text.replace(secret, "***")


def test_a_secret_is_hidden_in_every_place_before_it_is_escaped():
    html = render(report_saying("hunter<2>"), hiding("hunter<2>"))
    assert "hunter" not in html
    assert [place for place in PLACES if f"{place}:***" not in html] == []


def test_a_picture_that_shows_a_secret_is_left_out():
    html = render(report_saying("x", shows="Token: hunter2"), hiding("hunter2"))
    assert "data:image/png" not in html
    assert "because it shows a secret" in html


def test_a_picture_whose_encoding_happens_to_spell_a_secret_stays_whole():
    encoded = b64encode(png("green")).decode()
    assert encoded in render(report_saying("x"), hiding(encoded[:6]))


def test_control_characters_and_half_surrogates_are_spelled_out(tmp_path):
    file = tmp_path / "new" / "folder" / "report.html"
    write_file(file, render(report_saying("\x1b[31m\u202e\ud800")))
    assert r"message:\x1b[31m\u202e\ud800" in file.read_text(encoding="utf-8")


def test_a_passing_run_has_no_empty_sections():
    html = render(Report(subject="shop", passed=True, counts={"Pages": "3"}))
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
