"""Describes the case of a story that a failed test ran."""

from collections.abc import Sequence

from trivet.report.model import Scenario, StoryStep
from trivet.stories import parsing
from trivet.stories.model import Case, Story


def scenario_of(story: Story, case: Case, statuses: Sequence[str]) -> Scenario:
    """`statuses` has the Cucumber status of each step that ran."""
    steps = [StoryStep(text=str(step), status="not run") for step in case.steps]
    for step, status in zip(steps, statuses, strict=False):
        step.status = "passed" if status == "PASSED" else "failed"
    return Scenario(name=case.name, example=_example_of(story, case), steps=steps)


def _example_of(story: Story, case: Case) -> dict[str, str]:
    for scenario in parsing.descendants(story.document["feature"], "scenario"):
        for examples in scenario["examples"]:
            for row in examples["tableBody"]:
                if row["id"] in case.pickle["astNodeIds"]:
                    columns, cells = parsing.columns(examples), parsing.cells(row)
                    return dict(zip(columns, cells, strict=True))
    return {}
