import pytest
from markdown_it import MarkdownIt
from support.stories import TABLE, feature

from trivet import ConfigError
from trivet.config.project import require_project
from trivet.stories.catalog import Catalog
from trivet.stories.model import as_markdown

REGISTRY = """
[tool.trivet.stories.tags]
owner = ["sales", "depot"]
risk = ["high", "low"]
actor = ["buyer", "clerk"]
edition = ["free"]
"""
SOUND = """\
@story:shop @owner:sales @risk:low @actor:buyer @actor:clerk @edition:free
Feature: Shop
  It sells.

  Background:
    Given a shop

  @rule:shop.pay
  Rule: Pay first
    Nothing is free.

    @case:pay.cash @needs:till
    Scenario: Cash
      When I pay

    Scenario Outline: Cards
      When I pay <price ($)> by card

      Examples:
        | case_id    | price ($) |
        | pay.card-1 | 5         |
"""


@pytest.fixture
def read(tmp_path):
    def read(files, table=REGISTRY):
        (tmp_path / "pyproject.toml").write_text(TABLE + table)
        for name, text in files.items():
            path = tmp_path / "journeys" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return Catalog(require_project(tmp_path))

    return read


def cases_of(catalog):
    assert catalog.findings == []
    cases = (case for story in catalog.stories.values() for case in story.cases())
    return [(case.id, case.line, list(map(str, case.steps))) for case in cases]


@pytest.mark.parametrize(
    "saved",
    [SOUND, "\ufeff" + SOUND, SOUND.replace("\n", "\r\n"), SOUND.rstrip(), SOUND + "\n\n"],
    ids=["clean", "bom", "crlf", "no-last-newline", "empty-lines"],
)
def test_a_sound_story_gives_its_cases_however_it_was_saved(read, saved):
    assert cases_of(read({"Shop.FEATURE": saved})) == [
        ("pay.cash", 13, ["Given a shop", "When I pay"]),
        ("pay.card-1", 21, ["Given a shop", "When I pay 5 by card"]),
    ]


def test_a_description_may_give_examples(read):
    text = SOUND.replace("Nothing is free.", "Nothing is free.\n    Examples: tea, milk.")
    assert len(cases_of(read({"a.feature": text}))) == 2


def test_another_language(read):
    spanish = (
        "\ufeff# language: es\n@story:tienda\nCaracterística: Tienda\n Vende.\n@rule:pago\n"
        "Regla: Pago\n Antes.\n@case:efectivo\nEscenario: Efectivo\n Dado un año\n"
        "Esquema del escenario: Tarjeta\n Cuando pago <n>\n Ejemplos:\n |case_id|n|\n |visa|5|\n"
    )
    assert cases_of(read({"a.feature": spanish}, "")) == [
        ("efectivo", 9, ["Dado un año"]),
        ("visa", 15, ["Cuando pago 5"]),
    ]


RULE = "  @rule:shop.pay\n"
EXAMPLES = SOUND[SOUND.index("\n      Examples") :]
BROKEN = [
    ("@story:shop ", "", 2, "needs exactly one @story: tag, and has 0"),
    ("@story:shop", "@story:shop @story:two", 2, "needs exactly one @story: tag, and has 2"),
    ("@rule:shop.pay", "", 9, "needs exactly one @rule: tag, and has 0"),
    ("@case:pay.cash", "", 13, "needs exactly one @case: tag, and has 0"),
    ("@case:pay.cash", "@case:a @case:b", 13, "needs exactly one @case: tag, and has 2"),
    ("case_id   ", "price ($) ", 20, "without a case_id column"),
    (EXAMPLES, "", 16, "has no Examples, and so no case_id column"),
    ("        | pay.card-1 | 5         |\n", "", 20, "has Examples without rows"),
    ("pay.cash", "Pay.cash", 12, "The id 'Pay.cash' is not lower-case words"),
    ("pay.cash", "pay..cash", 12, "is not lower-case words"),
    ("pay.card-1", "pay_card", 21, "The id 'pay_card' is not lower-case words"),
    ("pay.card-1", "", 21, "The id '' is not lower-case words"),
    ("pay.card-1", "pay.cash", 21, "already used at journeys/a.feature:12"),
    ("@rule:shop.pay", "@rule:shop", 8, "already used at journeys/a.feature:1"),
    (RULE, "@case:x\nScenario: Loose\nGiven it\n" + RULE, 9, "'Loose' is outside a Rule"),
    (RULE, "@rule:x\nRule: Void\nWords.\n" + RULE, 9, "Rule 'Void' is empty"),
    (SOUND[SOUND.index(RULE) :], "", 2, "Feature 'Shop' is empty"),
    ("      When I pay\n", "", 13, "Scenario 'Cash' is empty"),
    ("It sells.", "# Only a comment.", 2, "Feature 'Shop' has no description"),
    ("Nothing is free.", "", 9, "Rule 'Pay first' has no description"),
    ("@needs:till", "@needs:till @needs:till", 12, "@needs:till is repeated"),
    ("@needs:till", "@needs:", 12, "names no capability"),
    ("@needs:till", "@skip:gitlub", 12, "Did you mean 'gitlab'?"),
    ("@needs:till", "@story:inner", 12, "belongs on a Feature"),
    ("Scenario Outline", "@case:cards\nScenario Outline", 16, "@case:cards is on an Outline"),
    ("Examples:", "@case:cards\nExamples:", 19, "ids in the case_id column"),
    ("<price ($)> by", "by", 20, "column 'price ($)' that no step uses"),
    ("@needs:till", "@wip", 12, "@wip is not registered"),
    ("@needs:till", "@onwer:sales", 12, "Did you mean 'owner'?"),
    ("Examples:", "@risk:hihg\nExamples:", 19, "Did you mean 'high'?"),
    ("@owner:sales", "", 2, "exactly one @owner: tag, and has 0"),
    ("@risk:low", "@risk:low @risk:high", 2, "exactly one @risk: tag, and has 2"),
    ("@actor:buyer @actor:clerk", "", 2, "at least one @actor:"),
    ("@edition:free", "", 2, "at least one @edition:"),
    ("When I pay\n", "given cash\nWhen I pay\n", 14, "reads 'given cash' as description"),
    ("is free.\n", "is free.\n\nscenario : Lost\nGiven it\n", 12, "reads 'scenario : Lost' as"),
    ("When I pay\n", "When I pay\nthen it is mine\n", 15, "This is not valid Gherkin"),
    ("| 5         |", "|", 21, "inconsistent cell count"),
    ("@story", "# language: xx\n@story", 1, "Language not supported: xx"),
    (SOUND, "\n", 1, "has no Feature"),
]


@pytest.mark.parametrize(("old", "new", "line", "reason"), BROKEN, ids=[b[3] for b in BROKEN])
def test_each_broken_rule_is_named_with_its_line(read, old, new, line, reason):
    assert SOUND.count(old) == 1
    said = list(map(str, read({"a.feature": SOUND.replace(old, new)}).findings))
    assert any(s.startswith(f"journeys/a.feature:{line}: ") and reason in s for s in said), said


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (SOUND.replace("sells", "señala").encode("cp1252"), ":3: story-syntax The file is not in"),
        (SOUND.encode("utf-16"), "not in UTF-8"),
        (SOUND.encode() + b"#\n" * 500_000, "over 1,000,000 bytes"),
    ],
    ids=["cp1252", "utf-16", "huge"],
)
def test_a_file_that_cannot_be_read(read, content, reason):
    [finding] = read({"a.feature": content}).findings
    assert reason in str(finding)


def test_an_id_used_in_two_files_concerns_both(read, tmp_path):
    steps = {"same": "Given it"}
    catalog = read({"a.feature": feature(steps, "a"), "sub/b.feature": feature(steps, "b")}, "")
    [finding] = catalog.findings
    assert str(finding).startswith("journeys/sub/b.feature:7: story-id The id 'same' is already")
    assert catalog.findings_for(tmp_path / "journeys/a.feature") == [finding]


def test_a_column_may_be_used_in_a_table_or_doc_string_alone(read):
    outline = 'Scenario Outline: O\nGiven t\n|<a>|\nAnd d\n"""\n<b>\n"""\nExamples:\n'
    catalog = read({"a.feature": feature(outline + "|case_id|a|b|\n|one|<b>|2|\n")}, "")
    [story] = catalog.stories.values()
    table, doc = next(story.cases()).steps
    assert (table.table, doc.doc_string) == ([["<b>"]], "2")


def test_a_column_may_be_used_in_the_title_alone(read):
    outline = "Scenario Outline: Asking <why>\nGiven t\nExamples:\n|case_id|why|\n|one|twice|\n"
    catalog = read({"a.feature": feature(outline)}, "")
    [story] = catalog.stories.values()
    assert [case.name for case in story.cases()] == ["Asking twice"]
    assert catalog.findings == []


def test_other_peoples_files_and_loops_of_links_are_not_read(read, tmp_path):
    (tmp_path / "journeys").mkdir()
    (tmp_path / "journeys/loop").symlink_to(tmp_path / "journeys")
    others = dict.fromkeys(["node_modules/x.feature", ".git/x.feature", "._a.feature"], "junk")
    assert len(cases_of(read({"a.feature": SOUND, **others}))) == 2


def test_a_capture_must_belong_to_a_case(read):
    table = REGISTRY + '[tool.trivet.stories.captures]\ntill = { case = "pay.cahs" }\n'
    [finding] = read({"a.feature": SOUND}, table).findings
    assert str(finding).startswith("pyproject.toml:13: story-capture The capture 'till' belongs")
    assert finding.hint == "Did you mean 'pay.cash'?"


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ('tags.needs = ["x"]', "Trivet's own tag"),
        ('tags."risk:" = ["x"]', "without ':'"),
        ('tags.risk = ["very high"]', "without spaces"),
        ('tags.risk = "high"', "should be a list"),
        ('captures.Till = { case = "a" }', "is not lower-case words"),
    ],
)
def test_mistakes_in_the_table(read, table, reason):
    with pytest.raises(ConfigError, match=reason):
        read({}, f"[tool.trivet.stories]\n{table}")


def test_what_authors_wrote_stays_text_in_markdown(read):
    words = "<script>x</script> *a* [b](c) `d` ~~e~~"
    text = feature({"one": 'Given t\n|a|bb|\n|ccc|d|\nAnd d\n"""\n```\n<b>\n"""'})
    catalog = read({"a.feature": text.replace("It sells.", f"{words}\n  ===")}, "")
    page = MarkdownIt().render(as_markdown(catalog.stories.values()))
    assert "<p>&lt;script&gt;x&lt;/script&gt; *a* [b](c) `d` ~~e~~\n===</p>" in page
    assert "  | a   | bb |\n  | ccc | d  |\n" in page
    assert "  ```\n  &lt;b&gt;\n" in page
