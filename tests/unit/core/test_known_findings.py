"""The file of known findings, the subjects in it, and which of its entries count as unused."""

from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from trivet import ConfigError
from trivet.findings.known import Entry, KnownFindings, settle
from trivet.findings.known_file import read_known, update_known
from trivet.findings.known_in_tests import KnownFile, RecordOfTest
from trivet.findings.varying_parts import stable_parameters, without_varying_parts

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
        ("version: 1\nfindings:\n- {code: a, subject: b, tests: [], intermittent: 1}", "`true` or"),
        ("version: 1\nfindings:\n- {code: a, subject: b, intermittent: true}", "a key is missing"),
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


def accept(file, records, whole=("shop",)):
    """Accept what tests of one suite found, by their names, and return the file's findings."""
    listed = read_known(file)
    met = KnownFile(
        name="known.yml",
        listed=sorted(listed.entries),
        intermittent=sorted(listed.intermittent),
        folders={"shop": "checks/"},
        records=[
            RecordOfTest(
                f"checks/{name}", True, [Entry(*one, "tests", f"checks/{name}") for one in found]
            )
            for name, found in records.items()
        ],
    )
    met.settle(whole, accept_into=file)
    return yaml.safe_load(file.read_bytes())["findings"]


LOGO = ("missing-resource", "GET /logo.png")


def test_an_intermittent_entry_stays_with_its_comment_until_its_test_is_gone(file):
    text = (
        "version: 1\nfindings:\n  # Only at night.\n  - code: flaky-test\n    subject: a\n"
        "    tests: [checks/a]\n  # Slow CDN.\n  - code: missing-resource\n"
        "    subject: GET /logo.png\n    Intermittent: True\n    tests: [checks/a, checks/gone]\n"
    )
    file.write_text(text)

    stored = accept(file, {"a": [], "b": [LOGO]})

    assert [(one["code"], one["intermittent"], one["tests"]) for one in stored] == [
        ("flaky-test", True, ["checks/a"]),
        ("missing-resource", True, ["checks/a", "checks/b"]),
    ]
    assert "  # Only at night.\n  - code: flaky-test" in file.read_text()
    assert "  # Slow CDN.\n  - code: missing-resource" in file.read_text()


@pytest.mark.parametrize(
    ("finding", "having", "tests", "whole", "is_site_wide"),
    [
        (LOGO, 5, 5, ["shop"], True),
        (LOGO, 8, 10, ["shop"], True),
        (LOGO, 12, 15, ["shop"], True),
        (LOGO, 4, 4, ["shop"], False),
        (LOGO, 7, 9, ["shop"], False),
        (LOGO, 5, 5, [], False),
        (("flaky-test", "test_a"), 5, 5, ["shop"], False),
    ],
)
def test_a_fault_of_nearly_every_test_gets_one_entry(
    file, finding, having, tests, whole, is_site_wide
):
    records = {f"t{n:02}": [finding] * (n < having) for n in range(tests)}
    [stored] = accept(file, records, whole)
    each = [f"checks/t{n:02}" for n in range(having)]
    assert stored["tests"] == (["checks/*"] if is_site_wide else each)


def test_a_site_wide_entry_replaces_those_of_single_tests_and_names_no_page(file):
    records = {f"t{n}": [("page-error", f"Error: x (in /{n}.html)")] for n in "abcde"}
    accept(file, {"ta": records["ta"]})
    file.write_text(file.read_text().replace("  - code", "  # In the footer.\n  - code"))

    [stored] = accept(file, records)

    assert (stored["subject"], stored["tests"]) == ("Error: x (in the page)", ["checks/*"])
    assert "  # In the footer.\n  - code" in file.read_text()
    elsewhere = [
        Entry("page-error", f"Error: x (in /f.{end})", "tests", "checks/f")
        for end in ("html", "js")
    ]
    assert read_known(file).new(elsewhere) == {elsewhere[1]}


@pytest.mark.parametrize(
    ("code", "short", "first", "second"),
    [
        ("server-error", "/api/orders", "GET /api/orders?page=2", "POST /api/orders"),
        ("server-error", "/api", "GET /api (status 503)", "GET /api (status 500)"),
        ("missing-resource", "/a/index-BxK3_9aZ.js", "GET /a/index-*.js", "GET /a/index-*.js (2)"),
        ("missing-resource", "/my logo.png", "GET http://cdn.test/my logo.png", "GET /my logo.png"),
        ("page-error", "Error: no /a", "Error: no /a?b=c (in /ads.js)", "Error: no /a (in /)"),
        ("page-error", "Object", 'Object {"a":1} (in an unknown file)', "Object {} (in /b.js)"),
    ],
)
@pytest.mark.parametrize("place", ["/shop/", "/*"])
def test_a_short_subject_covers_one_finding_and_never_a_second(code, short, first, second, place):
    found = [Entry(code, subject, "pages", "/shop/") for subject in (first, second)]
    listed = [Entry(code, short, "pages", place)]

    one = settle(KnownFindings(listed), found, lambda _: True)
    both = settle(
        KnownFindings([*listed, listed[0]._replace(subject=f"{short} (2)")]), found, lambda _: True
    )

    assert (one.listed.new(found), one.unused) == ({found[1]}, set())
    assert (both.listed.new(found), both.unused) == (set(), set())


def test_accepting_completes_the_short_subjects_of_what_ran_and_keeps_their_comments(file):
    file.write_text(
        "version: 1\nfindings:\n  # Ask the depot.\n"
        "  - {code: server-error, subject: /api, tests: [checks/a, checks/b, checks/c]}\n"
    )

    stored = accept(
        file, {"a": [("server-error", "GET /api")], "b": [("server-error", "PUT /api")]}, []
    )

    assert {one["subject"]: one["tests"] for one in stored} == {
        "/api": ["checks/c"],
        "GET /api": ["checks/a"],
        "PUT /api": ["checks/b"],
    }
    assert file.read_text().count("  # Ask the depot.\n  - code") == 3
