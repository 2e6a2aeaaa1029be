"""Which text on a page is markup, and which is prose that resembles it."""

import re

import pytest

from trivet.docs.rules.markup import prose_findings
from trivet.docs.site.pages import SitePage
from trivet.docs.site.source_lines import MarkdownSettings, PageSource, SourceFinder
from trivet.renderers.markup.prose import PageProse, Passage

LONG = "This sentence is long enough that an editor would have wrapped it here"


def findings(tmp_path, *shown, source=None, **settings):
    """Backticks in `shown` stand for inline code."""
    files = []
    if source is not None:
        files = [tmp_path / "a.md"]
        files[0].write_text(source, encoding="utf-8", newline="")
    passages = [Passage(text=re.sub("`(.*?)`", "\ue000\\1\ue001", text)) for text in shown]
    page = SitePage("/a/", tmp_path, PageSource(files=files))
    sources = SourceFinder(None, (), [], MarkdownSettings(**settings))
    return list(prose_findings(page, PageProse(passages=passages), sources))


@pytest.mark.parametrize(
    ("text", "noun"),
    [
        ("Bring:\n- a key", "list"),
        ("You need\n- a kettle\n- a pot", "list"),
        ("Steps\n1. Boil\n2. Pour", "list"),
        ("1) Boil\n2) Pour", "list"),
        ("Use the section.\n* `token`: a secret", "list"),
        ("Plans\nPlan | Seats\n--- | ---\nSolo | 1", "table"),
        ("| Plan | Seats | | \u2014 | :\u2014: | | Solo | 1 |", "table"),
        ("| Solo | 1 |\n| Team | 9 |", "table"),
        ("Some text\n!!! Note\n    Mind the step.", "admonition"),
        ("!!! recipe \u201cTea\u201d", "admonition"),
        ("???+ question", "collapsible"),
        ('=== "Linux"\n    Run it.', "content tab"),
        (":::tip\nMind the step.\n:::", "block"),
        ("[!note]\nMind the step.", "alert"),
        ("Now ~~five~~ four.", "struck-out"),
        ("It is [seasonal][1].", "reference link"),
        ("See the [price list][prices].", "reference link"),
        ("See [`Kettle`][] and more.", "reference link"),
        ("Returns a [Kettle][shop.Kettle].", "reference link"),
        ("See the [guide][first-steps].", "reference link"),
        ("See the [Guide][guide].", "reference link"),
        ("It needs [Python][py] and more.", "reference link"),
        ("[Python][py] is a language.", "reference link"),
        ("[Node.js][node-js]", "reference link"),
        (":x:", "icon"),
        ("See [the shop](https://example.com/).", "a link"),
        ("On hills[^1].", "footnote"),
        ("On hills.[^origin] Also here.", "footnote"),
        (":octicons-tag-24: New", "icon"),
        (":warning: Hot", "icon"),
        ("+++\ntitle = 'Tea'\n+++", "front matter"),
        ('--8<-- "menu.md"', "snippet"),
        ("\u20138<\u2013 \u201cmenu.md\u201d", "snippet"),
        ('{% include-markdown "menu.md" %}', "macro"),
        ("{!menu.md!}", "macro"),
        ("Welcome to {{ config.site_name }}.", "macro"),
        ("See :py:class:`Kettle`.", "reStructuredText"),
        ("See {ref}`brewing`.", "reStructuredText"),
        ("See `the shop <https://example.com/>`_.", "reStructuredText"),
        (".. note:: Hot", "reStructuredText"),
    ],
)
def test_markup_is_found_at_its_line(tmp_path, text, noun):
    [finding] = findings(tmp_path, text, source=f"# Title\n\n{text}\n")
    assert noun in finding.message
    assert finding.source.line in (3, 4, 5)
    assert len(findings(tmp_path, text)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "The desk - on the left - opens at nine\n- or so they say.",
        f"{LONG}\n- and this aside is also long enough to be wrapped again by it\n- and so on.",
        "She worked hard.\n- A proverb",
        "It was dropped in Python\n2. Use another.",
        "Options:\v- one\v- two",
        "$$ x = a\n+ b\n+ c $$",
        "Home | Plans | Help",
        "| Home | Plans |",
        "Really!!! Note that.",
        "!!! IMPORTANT !!!",
        "??? What happened",
        "grid[0][1], f(x)[0][1], `a`[i][1], [a-z][0-9], [1][2], [row][column] and int[][]",
        "It matches [0-9][0-9] and [A-Z][a-z] or [abc][abc]+ here.",
        "[docs][fix] Correct a word",
        "[Docs][fix] correct a word",
        "PR 12 [Core][dashboard] Correct a word",
        "Run tea [FILE][options] to begin.",
        "The field :x: holds the width.",
        "[Breaking change][API] Rename it",
        "Usage: tea [first name][last name]",
        "Match [^0-9], [^abc], a[^1]+ or [^aeiou].",
        "About ~5 or ~~ 6, in ~~~~~ and ~/a~~b~~c.",
        'Type "~~text~~" or `!!! note` or `[a][1]` or `:material-home:`.',
        "At 09:30:00, a:x:b, std::simple-x and the :pep: role",
        "--8<-- cut here --8<--",
        "Set {{ name }} or ${{ github.ref }}, with the {% include %} tag.",
        "The name `a_very_long_private_name`_suffix",
    ],
)
def test_prose_is_no_finding(tmp_path, text):
    assert findings(tmp_path, text) == []
    assert findings(tmp_path, text, source=text) == []


@pytest.mark.parametrize("escaped", [r"\~\~old\~\~", "&#126;&#126;old&#126;&#126;"])
def test_escaped_markup_is_meant_to_be_seen_even_beside_the_real_thing(tmp_path, escaped):
    assert findings(tmp_path, "~~old~~", source=f"~~old~~\n\n{escaped}") == []


@pytest.mark.parametrize(
    ("text", "source", "settings", "count"),
    [
        ("A [row][col].", "A [row][col].\n[col]: a.md", {}, 1),
        ("It is :x: here.", "It is :x: here.\n\nIt is :white_check_mark: there.", {}, 1),
        ("Tea [^a] is hot.", "Tea [^a] is hot.\n\n[^a]: Very.", {}, 1),
        ("Get {{ version }}.", "Get {{ version }}.", {"variables": ["version"]}, 1),
        ("Get {{ version }}.", "---\nversion: 2\n---\nGet {{ version }}.", {}, 1),
        ("Get {{ verson }}.", "Get {{ verson }}.", {"extensions": ["macros"]}, 1),
        ("Get {{ x }}.", "{% raw %}Get {{ x }}.{% endraw %}", {"extensions": ["macros"]}, 0),
        ("Bring these - a key - a card", "Bring these\n- a key\n- a card", {}, 1),
        ("Mind this: - a key - a card", "Mind this: - a key - a card\n\n- a key\n- a card", {}, 0),
    ],
)
def test_the_source_decides_a_doubtful_case(tmp_path, text, source, settings, count):
    assert len(findings(tmp_path, text, source=source, **settings)) == count
    assert findings(tmp_path, text) == []


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_each_list_has_its_own_line_and_not_that_of_a_sound_twin(tmp_path, start, newline):
    lines = ["- tea", "", "```", "A:", "- tea", "```", "", "A:", "- tea", "", "B:", "- tea"]
    found = findings(tmp_path, "A:\n- tea", "B:\n- tea", source=start + newline.join(lines))
    assert [finding.source.line for finding in found] == [9, 12]


@pytest.mark.parametrize("before", ["- milk", "- milk, if you\n  take it"])
def test_a_later_item_of_a_sound_list_is_not_blamed(tmp_path, before):
    source = f"{before}\n- tea\n\nBring:\n- tea"
    [finding] = findings(tmp_path, "Bring:\n- tea", source=source)
    assert finding.source.line == source.count("\n") + 1
