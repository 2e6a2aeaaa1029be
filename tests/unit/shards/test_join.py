import io
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

from trivet.errors import ConfigError
from trivet.findings import Finding
from trivet.findings.known import Entry
from trivet.findings.known_in_tests import KnownFile, RecordOfTest
from trivet.report.html.page import render
from trivet.report.join import join_run, require_one_run
from trivet.report.junit import as_junit
from trivet.report.model import Case, DiagramImage, Result, Screenshot, Shard
from trivet.report.shard_file import (
    Selection,
    ShardReport,
    is_shard_of_tests,
    read_shard,
    write_shard,
)

TESTS = ["t.py::a", "t.py::b", "t.py::c"]


def shard(index, ran, count=2, verdict="passed", **selection):
    tests = [Case(name=TESTS[number], verdict=verdict, suite="shop") for number in ran]
    return ShardReport(
        shard=Shard(index=index, count=count),
        selection=Selection(
            **{"commit": "1" * 40, "tests": TESTS, "tests_digest": "abc", **selection}
        ),
        finished=dict.fromkeys(ran, 1),
        result=Result(subject="shop", verdict="Passed", cases=tests),
    )


def reasons(report):
    assert report.verdict == "Failed"
    return [finding.message for finding in report.findings]


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (None, "A shard is missing, so its tests are unchecked: 2/2"),
        (shard(1, [0, 1]), "a.json and b.json are both shard 1/2"),
        (shard(2, [2], count=3), "b.json is one of 3 shards, but a.json is one of 2"),
        (shard(2, [2], commit="2" * 40), "different commits: 222222222222 and 111111111111"),
        (shard(2, [], tests_digest=""), "b.json: pytest stopped before it had chosen its tests"),
        (shard(2, [2], sources="edited"), "different versions of the tests"),
        (shard(2, [2], uncommitted={"app.py": "1"}), "uncommitted changes to:\napp.py"),
        (shard(2, [2], surface="lite"), "different surfaces: lite and the default"),
        (shard(2, [], tests=TESTS[:2], tests_digest="x"), "Only one of them has:\nt.py::c"),
    ],
)
def test_shards_that_are_not_one_run_are_refused(other, reason):
    parts = [shard(1, [0, 1]), *filter(None, [other])]

    with pytest.raises(ConfigError, match=reason):
        require_one_run([Path("a.json"), Path("b.json")][: len(parts)], parts)


def test_only_the_targets_that_both_shards_recorded_are_compared():
    files, first = [Path("a.json"), Path("b.json")], shard(1, [0, 1], targets={"shop": "this"})

    require_one_run(files, [first, shard(2, [2])])
    require_one_run(files, [shard(2, [2]), first])
    with pytest.raises(ConfigError, match="suite 'shop' differently: with that, and with this"):
        require_one_run(files, [first, shard(2, [2], targets={"shop": "that"})])


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_short_entry_for_every_test_covers_one_finding_across_the_shards(method):
    parts = [shard(1, [0, 1]), shard(2, [2])]
    listed = [Entry("server-error", "/api", "tests", "*")]
    for part, test, subject in zip(parts, TESTS[1:], ["GET /api", f"{method} /api"], strict=True):
        records = [RecordOfTest(test, True, [Entry("server-error", subject, "tests", test)])]
        part.known = [KnownFile(name="k.yml", listed=listed, folders={"shop": ""}, records=records)]

    report = join_run(parts)

    if method == "GET":
        assert (report.verdict, report.notices) == ("Passed", [])
    else:
        [reason] = reasons(report)
        assert reason.startswith("t.py::c: server-error POST /api is new. The entry for /api in k.")


def test_shards_that_split_differently_fail_though_each_passed():
    report = join_run([shard(1, [0, 1]), shard(2, [1], durations_digest="other")])

    cause = "The shards read different versions of trivet-durations.json."
    assert reasons(report) == [
        f"1 test ran in no shard. {cause}\nt.py::c",
        f"1 test ran in more than one shard. {cause}\nt.py::b",
    ]
    [failure] = ElementTree.fromstring(as_junit(report)).findall("*/*[@name='the whole run']/*")
    assert "t.py::c" in failure.text


def test_a_suite_fails_only_if_every_shard_skipped_all_its_tests():
    skipped = shard(1, [0, 1], verdict="skipped")

    assert join_run([skipped, shard(2, [2])]).verdict == "Passed"
    assert reasons(join_run([skipped, shard(2, [2], verdict="skipped")])) == [
        "No test ran in suite 'shop': every one was skipped."
    ]


def test_a_shard_that_failed_after_its_tests_fails_the_run():
    failed = shard(2, [2])
    failed.result.verdict = "Failed"

    assert join_run([shard(1, [0, 1]), failed]).verdict == "Failed"


@pytest.mark.parametrize(
    ("whole", "last", "is_reported"),
    [(["shop"], [2], True), ([], [2], False), (["shop"], [], False)],
)
def test_only_a_whole_run_reports_unused_baselines(whole, last, is_reported):
    parts = [shard(1, [0, 1], whole_suites=whole), shard(2, last, whole_suites=whole)]
    parts[0].unused_baselines = {"shop": ["c.png", "old.png"]}
    parts[1].unused_baselines = {"shop": ["a.png", "old.png"]}

    expected = ["No test used the baseline old.png. Delete it, or restore its test."]
    assert join_run(parts).notices == (expected if is_reported else [])


def test_a_stored_shard_has_its_traces_and_none_of_its_secrets(tmp_path):
    Image.new("RGB", (2, 2)).save(png := io.BytesIO(), "PNG")
    (tmp_path / "trace.zip").write_bytes(b"the trace")
    part = shard(1, [0, 1, 2], count=1, verdict="failed")
    part.notices = [("saw hunter2", "hunter2")]
    test = part.result.tests[0]
    test.traces, test.details = ["trace.zip"], [("Log", "sent hunter2 \udcff")]
    test.pictures = [
        Screenshot(caption=text, png=png.getvalue(), shows=text) for text in ("hunter2", "plain")
    ]

    write_shard(part, Path("out/one.json"), lambda text: text.replace("hunter2", "***"), tmp_path)
    (tmp_path / "trace.zip").unlink()
    moved = (tmp_path / "out").rename(tmp_path / "downloaded") / "one.json"
    report = join_run([read_shard(moved)])

    assert "hunter2" not in moved.read_text()
    assert [picture.png for picture in report.tests[0].pictures] == [b"", png.getvalue()]
    assert [Path(path).read_bytes() for path in report.tests[0].traces] == [b"the trace"]
    assert "omitted, because it shows a secret" in "".join(render(report))


def test_a_stored_shard_has_no_diagram_or_place_that_shows_a_secret(tmp_path):
    Image.new("RGB", (2, 2)).save(png := io.BytesIO(), "PNG")
    part = shard(1, [0, 1, 2], count=1, verdict="failed")
    part.result.gallery = [
        DiagramImage(page="/", position=1, labels=["hunter2"], png=png.getvalue())
    ]
    test = part.result.tests[0]
    test.findings = [Finding(code="missing-resource", message="404", cause="/hunter2.png")]
    test.places = [
        Screenshot(caption="img", png=png.getvalue(), shows="hunter2", cause="/hunter2.png")
    ]

    write_shard(part, Path("one.json"), lambda text: text.replace("hunter2", "***"), tmp_path)
    html = "".join(render(join_run([read_shard(tmp_path / "one.json")])))

    assert "hunter2" not in (tmp_path / "one.json").read_text()
    assert (html.count("because it shows a secret"), html.count("data:image/png")) == (2, 0)


def test_a_shard_cannot_name_a_file_outside_its_folder(tmp_path):
    part = shard(1, [0, 1, 2], count=1)
    part.result.tests[0].traces = ["../one.json"]
    (tmp_path / "one-files").mkdir()
    (tmp_path / "one.json").write_text(part.model_dump_json())

    report = join_run([read_shard(tmp_path / "one.json")])

    assert report.tests[0].traces == []
    assert report.notices == [f"Traces and videos that are missing from {tmp_path}/one-files: 1"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"version": 3}, "has version 3, but 1 or 2 is required"),
        ({"version": 1}, "is not a whole report from `pytest --trivet-shard`"),
        ({"kind": None}, "is not a whole report from `pytest --trivet-shard`"),
        (
            {
                "result": {
                    "subject": "",
                    "verdict": "Passed",
                    "cases": [{"name": "a", "verdict": "?"}],
                }
            },
            "is not a whole report from `pytest --trivet-shard`",
        ),
        ({"finished": {"7": 1}}, "is not a whole report from `pytest --trivet-shard`"),
    ],
)
def test_another_kind_of_file_is_refused(tmp_path, change, reason):
    (tmp_path / "one.json").write_text(json.dumps(shard(1, []).model_dump() | change))

    with pytest.raises(ConfigError, match=reason):
        read_shard(tmp_path / "one.json")


def test_a_file_that_is_cut_short_is_not_taken_for_a_docs_report(tmp_path):
    (tmp_path / "one.json").write_text(shard(1, [0]).model_dump_json()[:100])

    assert is_shard_of_tests(tmp_path / "one.json")
    with pytest.raises(ConfigError, match="is not a whole report"):
        read_shard(tmp_path / "one.json")
