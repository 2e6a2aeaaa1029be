import json

import pytest
from support.stories import feature, shop

pytestmark = pytest.mark.slow


STEPS = """
    from trivet import given

    @given("a till")
    def till(): ...

    @given("nobody needs me")
    def idle(): ...
"""
OUTLINE = """
    @case:cash @level:low
    Scenario: Cash
      Given a till
    @level:high
    Scenario Outline: Cards
      Given a <thing>
      Examples:
        | case_id | thing |
        | visa    | till  |
        | amex    | till  |
"""
REGISTRY = '[tool.trivet.stories.tags]\nlevel = ["low", "high"]'
WITHOUT_CUCUMBER = """
    import sys
    from importlib import metadata

    NAMES = ("gherkin", "cucumber_expressions", "cucumber_messages", "cucumber_tag_expressions")
    sys.modules.update(dict.fromkeys(NAMES))
    real = metadata.version

    def version(name):
        return real("absent" if name.startswith(("gherkin", "cucumber")) else name)

    metadata.version = version
"""


@pytest.fixture
def project(user_project):
    story = feature(OUTLINE)
    files = {"journeys/shop.feature": story, "journeys/steps.py": STEPS}
    files["journeys/test_plain.py"] = "def test_plain(): ..."
    return shop(user_project, files, REGISTRY)


def test_an_unused_definition_alone_fails_a_full_run(project):
    project.write({"journeys/b.feature": feature({"pay.later": "Given a till"}, "credit")})
    outcome = project.pytest_in_process("journeys", "-v")
    outcome.assert_passed("cash", "visa", "amex")
    assert "journeys/b.feature::pay.later PASSED" in outcome.output
    assert outcome.code == 1
    assert "FAILED journeys/steps.py:7: step-unused No step uses idle" in outcome.output


@pytest.mark.parametrize(
    ("args", "ran"),
    [
        (["--tags=@level:high and not case:amex"], {"visa"}),
        (["journeys/shop.feature"], {"cash", "visa", "amex"}),
        (["--deselect", "journeys/shop.feature::visa"], {"cash", "amex", "test_plain"}),
    ],
)
def test_a_focused_run_does_not_mind_it(project, args, ran):
    outcome = project.pytest_in_process(*args)
    assert (outcome.code, outcome.tests.keys()) == (0, ran), outcome.output


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        (["--tags=@a and"], "ERROR: --tags: "),
        (["--messages", "site"], "ERROR: --messages: Cannot write"),
        (["--evidence", "site/index.html"], "index.html is not a folder"),
    ],
)
def test_a_mistaken_flag_is_refused_at_once(project, args, reason):
    outcome = project.pytest_in_process(*args)
    assert outcome.code == 4
    assert reason in outcome.output


def test_the_command_checks_and_lists_without_steps_or_a_server(project):
    project.write({"journeys/steps.py": "raise SystemExit('imported')"})
    assert project.trivet_in_process("stories", "check", cwd="site").stdout.endswith(
        "rules: 1, cases: 3.\n"
    )
    assert (
        "#### Cash\n\n`@case:cash` `@level:low`"
        in project.trivet_in_process("stories", "list").stdout
    )
    listing = json.loads(project.trivet_in_process("stories", "list", "--format", "JSON").stdout)
    [story] = listing["stories"]
    assert (listing["version"], story["id"], story["file"]) == (1, "shop", "journeys/shop.feature")
    assert [case["id"] for case in story["rules"][0]["cases"]] == ["cash", "visa", "amex"]


def test_collection_refuses_what_the_command_does_and_definitions_that_do_not_fit(project):
    misfits = """
        from trivet import given

        @given("{int} apples")
        def apples(page): ...

        @given("a list")
        def a_list(): ...

        @given("never used")
        def spare(one_too_many): ...
    """
    story = feature({"apples": "Given 3 apples\nAnd a list\n|a|"}, "fruit")
    project.write({"journeys/fruit/a.feature": story, "journeys/fruit/conftest.py": misfits})
    project.write({"journeys/bad.feature": feature("Scenario: Nameless\nGiven a till", "bad")})

    checked = project.trivet_in_process("stories", "check")
    outcome = project.pytest_in_process("--messages", "run.ndjson")

    fault = "journeys/bad.feature:7: story-id Scenario 'Nameless' needs exactly one @case: tag"
    assert (checked.returncode, outcome.code, outcome.tests.get("cash")) == (1, 2, None)
    assert checked.stdout.startswith(fault)
    for reason in (
        fault,
        "conftest.py:4: step-definition apples, for '{int} apples', does not fit its expression",
        "has no parameter `table` for the table of the step at journeys/fruit/a.feature:10",
        "Parameters for them: one_too_many",
    ):
        assert reason in outcome.output
    assert fault in json.loads(project.lines("run.ndjson")[-1])["testRunFinished"]["message"]


def test_a_mistaken_declaration_is_shown_at_its_line(project):
    project.write({"journeys/more_steps.py": "from trivet import given\n@given\ndef step(): ..."})
    assert (
        "more_steps.py:2: A step takes a Cucumber expression" in project.pytest_in_process().output
    )


def test_a_step_file_cannot_skip_its_stories(project):
    project.write({"journeys/steps.py": "import pytest\npytest.importorskip('absent')"})
    outcome = project.pytest_in_process()
    assert outcome.code == 2
    assert "steps.py skips (could not import 'absent'" in outcome.output


def test_each_suite_has_its_own_steps_and_needs_is_the_one_skip(user_project):
    live = """
        [tool.trivet.suites.live]
        kind = "live"
        tests = "live"
        start = "python -m http.server {port} --bind 127.0.0.1 --directory site"
        surfaces.lite.capabilities = []
        surfaces.full.capabilities = ["mail"]
    """
    step = "from trivet import given\n@given('a till')\n"
    step += "def till(request): assert request.path.parent.name == {!r}\n"
    files = {
        "journeys/shop.feature": feature({"here": "Given a till\nAnd a shared step"}),
        "journeys/steps.py": step.format("journeys"),
        "live/a.feature": feature({"there": "Given a till", "mail @needs:mail": "Given mail"}, "b"),
        "live/steps.py": step.format("live") + "@given('mail')\ndef mail(): ...",
        "conftest.py": "from trivet import given\n@given('a shared step')\ndef shared(): ...",
    }
    outcome = shop(user_project, files, live).pytest_in_process("--messages", "run.ndjson")
    assert outcome.code == 0, outcome.output
    outcome.assert_passed("here", "there")
    assert "Surface 'lite' does not provide mail" in outcome.failure("mail", "skipped")
    assert json.loads(user_project.lines("run.ndjson")[-1])["testRunFinished"]["success"]


def test_only_a_project_with_stories_needs_the_extra(project):
    project.write({"hide/hide_cucumber.py": WITHOUT_CUCUMBER})
    project.env |= {"PYTHONPATH": str(project.root / "hide"), "PYTEST_PLUGINS": "hide_cucumber"}
    outcome = project.pytest()
    assert outcome.code == 2
    assert "needs Trivet's extra 'stories'" in outcome.output
    assert "gherkin-official" in outcome.output.partition("To install it: ")[2]

    (project.root / "journeys/shop.feature").unlink()
    assert project.pytest().code == 0
    nothing = project.trivet("stories", "check")
    assert nothing.returncode == 2
    assert "no .feature file in the suites' folders (journeys)" in nothing.stderr


def test_a_defined_step_that_gherkin_reads_as_description_is_refused(project):
    project.write({"journeys/shop.feature": feature({"cash": "Give a till\nThen a till"})})
    outcome = project.pytest_in_process("journeys/shop.feature")
    assert outcome.code == 2
    assert "shop.feature:9: story-syntax Gherkin reads 'Give a till' as desc" in outcome.output
