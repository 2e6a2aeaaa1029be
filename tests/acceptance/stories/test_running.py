"""One run of many cases under xdist, as pytest and as Cucumber's own tools see it."""

import json
import subprocess
from pathlib import Path

import jsonschema
import pytest
from playwright.sync_api import expect
from support.project import Project
from support.stories import feature, shop

STEPS = """
    import os
    from typing import Literal

    import pytest
    from pydantic import BaseModel

    from trivet import World, given, parameter_type, then, when

    parameter_type("size", "[A-Z]+")
    tries = []

    class Line(BaseModel):
        item: str
        count: int

    class Shop(World):
        total: int
        basket: list[str] = []

    @pytest.fixture
    def price():
        return 3

    @pytest.fixture
    def printer():
        pytest.skip("no printer")

    @given("I buy:")
    def buy(world: Shop, price, table: list[Line]):
        assert world.basket == []
        world.basket.extend(line.item for line in table)
        world.total = price * sum(line.count for line in table)

    @then("I owe {int}")
    def owe(world: Shop, amount: int):
        assert world.total == amount

    @given("a {size} bag says:")
    def bag(size: Literal["S", "M"], doc_string: Line):
        assert (size, doc_string.count) == ("M", 2)

    @then("the page is the {string}, on the same day")
    def at(world, page, name: str):
        page.goto("/")
        assert page.title() == name
        assert page.evaluate("new Date().toISOString()")[:10] == str(world.today) == "2025-01-15"

    @when("the page calls out")
    def call_out(page):
        page.goto("/")
        page.evaluate("fetch('http://cdn.example.invalid/x').catch(() => {})")

    @given("a red {word}")
    def _(thing): ...

    @given("a {word} kettle")
    def _(colour): ...

    @given("work to do")
    def unfinished():
        raise NotImplementedError

    @given("a skip")
    def skip():
        pytest.skip("later")

    @given("an xfail")
    def xfail():
        pytest.xfail("known")

    @given("a printer")
    def with_printer(printer): ...

    @given("a second try")
    def second_try():
        tries.append(1)
        assert len(tries) > 1

    @then("a comparison is returned")
    def returned():
        return 1 == 2

    @when("the worker dies")
    def die():
        os._exit(1)

    @given("nobody needs me")
    def idle(): ...
"""
BUY = "Given I buy:\n|item|count|\n|tea|{}|\n"
BAG = 'Given a {} bag says:\n"""\n{{"item": "tea", "count": 2}}\n"""'
CASES = {
    "wrong": BUY.format(2) + "Then I owe 7\nAnd I owe 6",
    "right": BUY.format(2) + "Then I owe 6",
    "fresh": BUY.format(1) + "Then I owe 3",
    "custom": "Then 2025-01-16 is still to come",
    "unset": "Then I owe 6",
    "bad-table": BUY.format("two"),
    "bag": BAG.format("M"),
    "bad-size": BAG.format("XL"),
    "browser": 'Then the page is the "Shop", on the same day',
    "leak": "When the page calls out",
    "undefined": 'Given a red door\nWhen I return 2 "teas"\nThen I am glad',
    "ambiguous": "Given a red kettle",
    "unfinished": "Given work to do",
    "skip": "Given a skip",
    "xfail": "Given an xfail",
    "fixture-skip": "Given a printer",
    "retry": "Given a second try",
    "returned": "Then a comparison is returned",
    "crash": "Given a red door\nWhen the worker dies",
}
CONFTEST = """
    import pytest

    def pytest_itemcollected(item):
        if item.name == "retry":
            item.add_marker(pytest.mark.flaky(reruns=1))
"""
RENDER = """
import { CucumberHtmlStream } from "@cucumber/html-formatter";
import { parseEnvelope } from "@cucumber/messages";
import fs from "node:fs";
import { Readable } from "node:stream";
const lines = fs.readFileSync(0, "utf8").trim().split("\\n");
Readable.from(lines.map(parseEnvelope)).pipe(new CucumberHtmlStream()).pipe(process.stdout);
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {
        "journeys/shop.feature": feature(CASES),
        "journeys/steps.py": STEPS,
        "journeys/day_steps.py": Path(__file__).with_name("custom_parameter.py").read_text(),
        "journeys/conftest.py": CONFTEST,
        "journeys/test_plain.py": "def test_plain(base_url): assert base_url",
    }
    return shop(Project(tmp_path_factory.mktemp("stories")), files, "allow_skips = true")


@pytest.fixture(scope="module")
def outcome(project):
    return project.pytest("-n2", "--messages", "out/run.ndjson")


@pytest.fixture(scope="module")
def messages(project, outcome):
    return list(map(json.loads, project.lines("out/run.ndjson")))


@pytest.fixture(scope="module")
def cucumber(tmp_path_factory):
    """A folder with Cucumber's own npm packages."""
    folder = tmp_path_factory.mktemp("cucumber")
    packages = ["@cucumber/messages@34.2.0", "@cucumber/html-formatter@25.0.0"]
    quietly = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"]
    subprocess.run(["npm", "install", "--prefix", folder, *quietly, *packages], check=True)
    return folder


def test_sound_cases_pass_under_their_own_ids_beside_python_tests(outcome):
    outcome.assert_passed("right", "fresh", "bag", "custom", "browser", "test_plain")
    assert "journeys/shop.feature::leak[chromium]" in outcome.output


def test_a_failure_shows_the_line_and_the_step_and_then_the_assertion(outcome):
    text = outcome.failure("wrong")
    after_step = text.partition("journeys/shop.feature:12: Then I owe 7\n")[2]
    assert "assert world.total == amount\nE" in after_step
    assert "assert 6 == 7" in after_step
    assert "trivet/" not in text


@pytest.mark.parametrize(
    ("case", "reasons"),
    [
        ("unset", ["No step has set Shop.total."]),
        ("bad-table", ["row 2, count: Input should be a valid integer", "journeys/steps.py:"]),
        ("bad-size", ["Input should be 'S' or 'M' (found 'XL')"]),
        ("leak", ["shop.feature:", "aborted: http://cdn.example.invalid/x"]),
        ("undefined", ['\n@when("I return {int} {string}")\ndef i_return(', '@then("I am glad")']),
        ("ambiguous", ["2 definitions", "steps.py:54: _: a red {word}", "57: _: a {word} kettle"]),
        ("unfinished", ["Given work to do\nThis step is unfinished."]),
        ("skip", ["Given a skip\nIt was skipped (later), which counts as a"]),
        ("xfail", ["marked as an expected failure (known)"]),
        ("retry", ["passed only after a retry"]),
        ("returned", ["returned False"]),
    ],
)
def test_a_case_fails_for_its_reason(outcome, case, reasons):
    text = outcome.failure(case)
    assert "hidden" not in text
    assert [reason for reason in reasons if reason not in text] == [], text


def test_a_fixture_cannot_skip_a_case(outcome):
    assert "was skipped (no printer)" in outcome.failure("fixture-skip", "error")


def test_only_the_unused_definition_is_reported_and_only_once(outcome):
    [line] = [line for line in outcome.output.splitlines() if "step-unused" in line]
    assert line.endswith("step-unused No step uses idle: 'nobody needs me'.")


def of_kind(messages, kind):
    return [message[kind] for message in messages if kind in message]


def test_the_stream_is_one_run_with_each_steps_result(messages):
    assert [*messages[0], *messages[-1]] == ["meta", "testRunFinished"]
    assert len(of_kind(messages, "testRunStarted")) == len(of_kind(messages, "source")) == 1
    assert messages[-1]["testRunFinished"]["success"] is False
    assert "nobody needs me" in messages[-1]["testRunFinished"]["message"]
    names = {each["id"]: each["name"] for each in of_kind(messages, "pickle")}
    cases = {each["id"]: names[each["pickleId"]] for each in of_kind(messages, "testCase")}
    started = {each["id"]: each for each in of_kind(messages, "testCaseStarted")}
    assert {"gw0", "gw1"} <= {each.get("workerId") for each in started.values()}
    results = {}
    for step in of_kind(messages, "testStepFinished"):
        attempt = started[step["testCaseStartedId"]]
        key = cases[attempt["testCaseId"]].removeprefix("About "), attempt["attempt"]
        results.setdefault(key, []).append(step["testStepResult"]["status"])
    assert results.keys() == {*((name, 0) for name in CASES), ("retry", 1)}
    expected = {
        ("right", 0): "PASSED PASSED PASSED PASSED",
        ("wrong", 0): "PASSED PASSED FAILED SKIPPED PASSED",
        ("leak", 0): "PASSED PASSED FAILED",
        ("undefined", 0): "PASSED PASSED UNDEFINED UNDEFINED PASSED",
        ("ambiguous", 0): "PASSED AMBIGUOUS PASSED",
        ("unfinished", 0): "PASSED PENDING PASSED",
        ("fixture-skip", 0): "FAILED SKIPPED PASSED",
        ("retry", 1): "PASSED PASSED FAILED",
        ("crash", 0): "PASSED PASSED SKIPPED FAILED",
    }
    assert {key: " ".join(results[key]) for key in expected} == expected


def test_the_stream_validates_against_cucumbers_schema(messages, cucumber):
    schema = Path(cucumber, "node_modules/@cucumber/messages/messages.schema.json").read_text()
    validator = jsonschema.Draft202012Validator(json.loads(schema))
    assert not validator.is_valid({"testCase": {"id": "no more than this"}})
    assert len(messages) > 100
    for message in messages:
        validator.validate(message)


def test_cucumbers_html_formatter_renders_the_stream(project, outcome, cucumber, chromium):
    with (project.root / "out/run.ndjson").open() as stream:
        command = ["node", "--input-type=module", "--eval", RENDER]
        html = subprocess.check_output(command, cwd=cucumber, stdin=stream)
    report = cucumber / "report.html"
    report.write_bytes(html)
    with chromium.new_context(offline=True) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(report.as_uri())
        for tally in ("passed 5", "pending 1", "undefined 1", "ambiguous 1", "failed 11"):
            expect(page.get_by_role("checkbox", name=tally, exact=True)).to_be_attached()
        for text in ("About right", "assert 6 == 7"):
            expect(page.get_by_text(text).first).to_be_visible()
    assert errors == []
