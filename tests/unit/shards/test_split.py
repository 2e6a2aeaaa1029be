import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trivet.errors import ConfigError
from trivet.report.split import read_durations, save_durations, split

NAMES = st.text("abcdef", min_size=1, max_size=2)


def test_without_durations_the_shards_get_equal_numbers():
    shard_of = split({f"t{n}": [] for n in range(10)}, {}, 4)

    assert Counter(shard_of.values()) == {1: 3, 2: 3, 3: 2, 4: 2}


def test_one_long_test_gets_a_shard_to_itself():
    seconds = {"long": 9, "a": 3, "b": 3, "c": 2, "gone": 500}

    shard_of = split({"a": [], "b": [], "c": [], "long": []}, seconds, 2)

    assert shard_of == {"long": 1, "a": 2, "b": 2, "c": 2}


def test_a_new_test_counts_as_a_usual_one():
    shard_of = split({name: [] for name in ("a", "b", "new1", "new2")}, {"a": 60, "b": 60}, 2)

    assert shard_of["new1"] != shard_of["new2"]


def test_tests_that_share_through_a_third_stay_together():
    shard_of = split({"a": ["x"], "b": ["y"], "c": ["y", "x"], "d": []}, {}, 3)

    assert shard_of == {"a": 1, "b": 1, "c": 1, "d": 2}


@given(
    st.dictionaries(NAMES, st.lists(st.sampled_from("wxyz"), max_size=2)),
    st.dictionaries(NAMES, st.floats(0, 100)),
    st.integers(1, 5),
    st.randoms(),
)
def test_the_order_of_collection_changes_nothing(shares, seconds, count, random):
    shuffled = dict(random.sample(list(shares.items()), len(shares)))

    shard_of = split(shares, seconds, count)

    assert split(shuffled, seconds, count) == shard_of
    assert shard_of.keys() == shares.keys()
    assert set(shard_of.values()) <= set(range(1, count + 1))
    for thing in "wxyz":
        assert len({shard_of[test] for test in shares if thing in shares[test]}) <= 1


def test_saving_keeps_other_files_durations_and_drops_those_of_removed_tests(tmp_path):
    for name in ("test_a.py", "test_b.py"):
        (tmp_path / name).touch()
    save_durations(tmp_path, {"test_a.py::old": 1, "test_b.py::b": 2, "test_gone.py::c": 3})

    save_durations(tmp_path, {"test_a.py::new": 0.126})

    assert read_durations(tmp_path) == {"test_a.py::new": 0.13, "test_b.py::b": 2}


def test_a_file_of_durations_may_have_a_bom_and_crlf(tmp_path):
    text = json.dumps({"version": 1, "seconds": {"a": 2}}, indent=1).replace("\n", "\r\n")
    (tmp_path / "trivet-durations.json").write_text(text, encoding="utf-8-sig")

    assert read_durations(tmp_path) == {"a": 2}


@pytest.mark.parametrize(
    "text", ["<<<<<<< HEAD", '{"version": 2, "seconds": {}}', '{"version":1,"seconds":{"a":NaN}}']
)
def test_a_damaged_file_of_durations_is_refused(tmp_path, text):
    (tmp_path / "trivet-durations.json").write_text(text)

    with pytest.raises(ConfigError, match="is not a file of durations"):
        read_durations(tmp_path)
