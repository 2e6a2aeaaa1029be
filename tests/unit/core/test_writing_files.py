"""An output is written whole, and replaces only an output of its own kind."""

import os
import stat
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from trivet.errors import SetupError
from trivet.report.html.page import HTML_REPORT
from trivet.report.json_report import JSON_REPORT
from trivet.report.junit import JUNIT_REPORT
from trivet.report.shard_file import SHARD_REPORT
from trivet.support.files import locked_for_update, open_output, remove_output, write_file

RELEASED = Path(__file__).parents[2] / "data/v1"


@pytest.mark.parametrize("save", [bytes, lambda old: b"\xef\xbb\xbf" + old.replace(b"\n", b"\r\n")])
@pytest.mark.parametrize(
    ("name", "own_kind"),
    [
        ("report.json", JSON_REPORT),
        ("shard-1.json", JSON_REPORT),
        ("sharded/joined/tests.json", JSON_REPORT),
        ("sharded/joined/tests.xml", JUNIT_REPORT),
        ("sharded/joined/docs.xml", JUNIT_REPORT),
        ("sharded/shard-1-of-2.json", SHARD_REPORT),
        ("sharded/trivet-durations.json", None),
        ("sharded/known.yml", None),
        ("evidence/manifest.json", None),
    ],
)
def test_a_released_file_is_replaced_only_by_one_of_its_kind(tmp_path, name, own_kind, save):
    file, old = tmp_path / "output", save((RELEASED / name).read_bytes())
    file.write_bytes(old)

    for kind in {JSON_REPORT, JUNIT_REPORT, HTML_REPORT, SHARD_REPORT} - {own_kind}:
        remove_output(file, kind)
        with pytest.raises(SetupError, match=f"would replace a file which is not {kind.name}"):
            write_file(file, "new", kind)
    assert file.read_bytes() == old

    write_file(file, "new", own_kind)
    assert file.read_text() == "new"


def test_a_write_that_is_cut_short_leaves_the_old_file_and_no_other(tmp_path):
    file = tmp_path / "report"
    file.write_text("old")

    def write_half():
        with open_output(file) as output:
            output.write(b"half")
            output.flush()
            assert file.read_text() == "old"
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()

    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"report": "old"}


def test_an_empty_file_is_replaced_and_keeps_its_link_and_its_permissions(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.touch(mode=0o600)
    link.symlink_to(file)

    write_file(link, "new", JSON_REPORT)

    assert link.is_symlink()
    assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == ("new", 0o600)


def test_a_pipe_and_a_redirected_descriptor_are_written_to_and_not_replaced(tmp_path):
    reader, writer = os.pipe()
    with os.fdopen(reader) as pipe, os.fdopen(writer, "w"), (tmp_path / "log").open("w") as log:
        print("earlier", file=log, flush=True)

        write_file(Path(f"/dev/fd/{writer}"), "new\n", JSON_REPORT)
        write_file(Path(f"/dev/fd/{log.fileno()}"), "new\n", JSON_REPORT)

        assert pipe.readline() == "new\n"
    assert (tmp_path / "log").read_text() == "earlier\nnew\n"


def test_updates_take_turns_and_leave_no_lock_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    file = tmp_path / "count"
    file.write_text("0")

    def add_one(_):
        with locked_for_update(file):
            write_file(file, str(int(file.read_text()) + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(40)))

    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"count": "40"}
