"""The lines of Trivet's part of pytest's summary."""

from trivet.support.text import count_notices


def test_a_heading_is_counted_and_a_lone_sentence_is_not():
    notices = [("Pages", "/a"), ("Pages", "/a"), ("Pages", "/b"), ("The cache is damaged.", None)]
    assert count_notices(notices) == ["Pages: 2", "The cache is damaged."]
