"""The file of known findings, the subjects in it, and which of its entries count as unused."""

from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from trivet import ConfigError
from trivet.findings import Code, Finding
from trivet.findings.known import Entry, KnownFile, KnownFindings, RecordOfTest, settle
from trivet.findings.known_file import read_known, update_known
from trivet.findings.subjects import stable_parameters, with_stable_subjects, without_varying_parts

FILE = """\
# Agreed in the March review.
version: 1
findings:
  # The vendor is replacing this tag.
  - code: external-request
    subject: ads.invalid
    tests:
      - checks/test_shop.py::test_home  # and nowhere else
  - code: page-error
    subject: "Error: no basket # 2"
    pages:
      - /blog/*
"""
ADS = Entry("external-request", "ads.invalid", "tests", "checks/test_shop.py::test_home")
BASKET = Entry("page-error", "Error: no basket # 2", "pages", "/blog/*")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "known.yml"


@pytest.mark.parametrize(
    "content",
    [
        FILE.encode(),
        FILE.encode("utf-8-sig"),
        FILE.replace("\n", "\r\n").encode(),
        FILE.replace("\n", "  \n\n").encode(),
        FILE.replace("code: page-error", "Code: Page-Error").encode(),
    ],
    ids=["clean", "BOM", "CRLF", "empty lines", "letter case"],
)
def test_a_file_is_read_as_users_save_it_and_keeps_its_comments(file, content):
    file.write_bytes(content)
    assert read_known(file).entries == {ADS, BASKET}

    update_known(file, [ADS._replace(code="accessibility", subject="label: input")], [BASKET])

    assert file.read_text() == (
        "# Agreed in the March review.\n"
        "version: 1\n"
        "findings:\n"
        "  - code: accessibility\n"
        '    subject: "label: input"\n'
        "    tests:\n"
        "      - checks/test_shop.py::test_home\n"
        "  # The vendor is replacing this tag.\n"
        "  # and nowhere else\n"
        "  - code: external-request\n"
        "    subject: ads.invalid\n"
        "    tests:\n"
        "      - checks/test_shop.py::test_home\n"
    )


def test_a_file_that_a_release_wrote_opens_whole_and_keeps_its_comments(file):
    released = Path(__file__).with_name("released_known.yml").read_bytes()
    file.write_bytes(released)
    home = "checks/test_shop.py::test_home[a b]"

    assert read_known(file).entries == {
        Entry("accessibility", "image-alt: img [src=logo.png]", "tests", home),
        Entry("external-request", "ads.invalid", "tests", "checks/*"),
        Entry("external-request", "ads.invalid", "pages", "/envío/"),
        Entry("page-error", 'Error: "no" # 2', "pages", "/blog/*"),
        Entry("page-error", "No", "pages", "/"),
    }
    update_known(file, [ADS], [])
    update_known(file, [], [ADS])
    assert file.read_bytes().splitlines() == released.splitlines()


def test_a_file_is_left_alone_when_nothing_changes(file):
    file.write_text(FILE)
    update_known(file, [ADS], [])
    assert file.read_text() == FILE


@settings(max_examples=60)
@given(st.text(st.characters(codec="utf-8"), min_size=1) | st.from_regex(r"\A[a-z/][ -~]{0,6}\Z"))
def test_any_text_is_written_as_text(tmp_path_factory, text):
    file = tmp_path_factory.mktemp("known") / "known.yml"
    update_known(file, [Entry("page-error", text, "tests", text)], [])
    assert yaml.safe_load(file.read_bytes())["findings"] == [
        {"code": "page-error", "subject": text, "tests": [text]}
    ]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("version: 2\nrules: []", "known.yml:1: this Trivet reads version 1, not '2'"),
        ("/orders/:\n  - [Basket]", "known.yml:1: there is no `version`"),
        ("version: 1\nfinding: []", "known.yml:2: unknown key 'finding'. Did you mean 'findings'"),
        ("version: 1\nfindings:\n- {code: a, subject: b}", "known.yml:3: a key is missing"),
        ("version: 1\nfindings:\n- {code: a, subject: [b], tests: []}", ":3: expected text"),
        ("version: 1\nfindings:\n- {code: a, subject: b, tests: c}", ":3: expected a list"),
        ("version: 1\nfindings: []\nfindings: []", ":3: `findings` is given twice"),
        ("version: 1\n<<<<<<< HEAD\nfindings: []", "invalid YAML"),
    ],
)
def test_a_mistake_is_named_and_the_file_is_not_overwritten(file, text, reason):
    file.write_text(text)
    with pytest.raises(ConfigError) as refusal:
        update_known(file, [ADS], [])
    assert reason in str(refusal.value)
    assert file.read_text() == text


@pytest.mark.parametrize(
    ("text", "stable"),
    [
        ("cannot load http://127.0.0.1:43210/app.js?v=17", "cannot load /app.js"),
        ("at http://localhost:8000/app.js:12:7", "at /app.js"),
        ("no socket at ws://[::1]:5173", "no socket at ws://localhost"),
        ("https://ann:hunter2@api.test:8443/v1 is down", "https://api.test/v1 is down"),
        ("bad JSON at position 17 (line 1 column 18)", "bad JSON at position * (line * column *)"),
        ("/orders/0b9d3c52-6f0e-4f0a-9b6e-2f1f4c7d8e90/pdf", "/orders/*/pdf"),
        ("/orders/17/items/4", "/orders/*/items/*"),
        ("/assets/main.3fa9c2d1.js", "/assets/main.*.js"),
        ("expired at 2026-01-05T10:11:12.345Z", "expired at *"),
        ("request 1767600000123 failed", "request * failed"),
        ("no data in file:///tmp/pytest-7/site/index.html", "no data in file:index.html"),
        ("app.localhost:8123 is down", "app.localhost is down"),
        ("/reset/Drmhze6EPcv-0fN_81Bj-nA/", "/reset/*/"),
        ("/img/Team-Photo-2024-Summer-Party.jpg", "/img/Team-Photo-2024-Summer-Party.jpg"),
        ("getUserProfileFromCache is not defined", "getUserProfileFromCache is not defined"),
        ("HTTP 503 for /img/2.png. Why?", "HTTP 503 for /img/2.png. Why?"),
    ],
)
def test_a_subject_keeps_only_what_is_the_same_in_every_run(text, stable):
    assert without_varying_parts(text) == stable


def test_different_problems_with_one_subject_are_numbered_but_repeats_are_not():
    found = [
        (Code.ACCESSIBILITY, "image-alt: img"),
        (Code.ACCESSIBILITY, "image-alt: img"),
        (Code.MISSING_RESOURCE, "/photos/20240101.png"),
        (Code.MISSING_RESOURCE, "/photos/20240102.png"),
        (Code.MISSING_RESOURCE, "/photos/20240101.png"),
        (Code.PAGE_ERROR, "tick 100001"),
        (Code.PAGE_ERROR, "tick 100002"),
    ]
    findings = [Finding(code=code, message="", subject=subject) for code, subject in found]
    named = with_stable_subjects(findings, lambda one: without_varying_parts(one.subject))
    assert [finding.subject for finding in named] == [
        *("image-alt: img", "image-alt: img (2)"),
        *("/photos/*.png", "/photos/*.png (2)", "/photos/*.png"),
        *("tick *", "tick *"),
    ]


def test_one_error_thrown_in_a_second_place_is_numbered():
    frames = ["at /a.js?t=1:3:9", "at /a.js?t=2:3:9", "at init (/b.js:40:2)"]
    findings = [Finding(code=Code.PAGE_ERROR, message=f"x ({at})", subject="x") for at in frames]
    named = with_stable_subjects(findings, lambda one: one.subject)
    assert [finding.subject for finding in named] == ["x", "x", "x (2)"]


def test_numbering_goes_on_through_the_checks_of_one_test():
    numbers = {}

    def check(page):
        found = Finding(code=Code.ACCESSIBILITY, pages=(page,), message="", subject="button")
        [named] = with_stable_subjects([found], lambda one: one.subject, numbers)
        return named.subject

    assert [check("/"), check("/pay"), check("/")] == ["button", "button (2)", "button"]


def test_parameters_lose_a_port_but_still_tell_tests_apart():
    assert stable_parameters("http://localhost:4321/orders/17?page=2-10001") == (
        "/orders/17?page=2-10001"
    )


@pytest.mark.parametrize(
    ("is_whole", "unused"),
    [
        (False, {"a/t.py::fixed"}),
        (True, {"a/t.py::fixed", "a/t.py::deleted", "a/gone.py::*"}),
    ],
)
def test_an_entry_is_unused_only_if_the_run_could_have_met_it(is_whole, unused):
    places = ["a/t.py::fixed", "a/t.py::same", "a/t.py::failed", "a/t.py::deleted"]
    places += ["a/t.py::*", "a/gone.py::*", "b/t.py::other_suite", "renamed/t.py::x"]
    entries = [Entry("page-error", place, "tests", place) for place in places]
    records = [
        RecordOfTest("a/t.py::fixed", True, []),
        RecordOfTest("a/t.py::same", True, [entries[1]]),
        RecordOfTest("a/t.py::failed", False, []),
    ]
    folders = {"a": "a/", "b": "b/"}
    file = KnownFile(name="known.yml", listed=[*entries, BASKET], folders=folders, records=records)
    found = file.settle(["a"] if is_whole else []).unused
    assert {entry.place for entry in found} == unused


def test_a_pattern_covers_only_the_places_that_begin_with_it():
    found = [Entry("page-error", "x", "tests", place) for place in ("a/t.py::x", "b/a/t.py::x")]
    assert KnownFindings([Entry("page-error", "x", "tests", "a/*")]).new(found) == {found[1]}


def test_an_entry_that_occurs_is_not_unused_because_a_pattern_covers_it_too():
    found = [Entry("page-error", "x", "tests", place) for place in ("a/*", "a/t.py::own")]
    assert settle(KnownFindings(found), found, lambda _: True).unused == set()
