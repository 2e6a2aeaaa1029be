"""Which changes `trivet docs --watch` reacts to, without a browser."""

from contextlib import closing
from itertools import count

import pytest

from trivet.config.docs import DocsSuite
from trivet.docs.watch import Saves


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site/guide").mkdir(parents=True)
    (tmp_path / "site/guide/index.html").write_text("One")
    return tmp_path.resolve() / "site"


@pytest.fixture
def noticed(site):
    """Return what has changed since the last call. A later save marks the end of that."""
    suite, numbers = DocsSuite(tests=".", config=str(site)), count()
    with closing(Saves(suite, [], print)) as saves:

        def changes():
            (mark := site / f"{next(numbers)}.html").touch()
            found = set()
            while mark not in found:
                found.update(saves.wait())
            return found - {mark}

        yield changes


def test_a_folder_counts_each_time_that_it_is_moved(site, noticed):
    inside, outside = site / "guide", site.parent / "guide"

    for old, new in [(inside, outside), (outside, inside)] * 2:
        old.rename(new)
        assert noticed()


def test_a_folder_that_is_replaced_counts_only_if_its_files_differ(site, noticed):
    def replace(text, spare):
        (new := site.parent / "new").mkdir()
        (new / "index.html").write_text(text)
        (site / "guide").rename(site.parent / spare)
        new.rename(site / "guide")

    replace("Two", "first")
    assert noticed()
    replace("Three", "second")
    assert site / "guide/index.html" in noticed()
    replace("Three", "third")
    assert not noticed()


def test_a_temporary_file_that_has_gone_again_does_not_count(site, noticed):
    (temporary := site / "tmp8k2x").write_text("Two")
    temporary.rename(site / "guide/index.html")

    assert noticed() == {site / "guide/index.html"}
