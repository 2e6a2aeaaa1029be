"""A MkDocs hook that generates the reference of finding codes from the registry."""

from itertools import pairwise

import public
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from trivet.findings.codes import SCAN_STAGES, Code, Group

_INTRODUCTION = """# Finding codes

Every problem that Trivet reports has one of these codes. A code never changes, so a script can rely
on it, whereas the wording of a message may change. An error fails the test or the command, and a
warning does not.

A [docs scan](docs-scan.md) works in these stages, and each of the first seven sections lists the
codes of one stage. The later sections list the codes that only tests report.
"""
_NOTES = {
    Group.LOAD: "`external-request`, `missing-resource` and `page-error` also fail any test of a "
    "suite, as the [guarantees](guarantees.md) describe.",
    Group.DRAW: "`assert_diagrams` reports the codes about diagrams too, and those of the next "
    "section.",
    Group.OPT_IN: "A scan reports these if you add the check with `--check`. In a test, "
    "`assert_accessible` and `assert_layout` report the first two.",
    Group.TESTS: "Any test of a suite can fail with these codes.",
    Group.CHECKS: "The [checks](checks.md) report these codes.",
    Group.FORMS: "[`fill_form` and `submit_form`](../how-to/forms.md) report these codes.",
    Group.SCREENSHOTS: "[`assert_screenshot`](../how-to/screenshots.md) reports these codes.",
    Group.STORIES: "pytest reports these for [stories](../how-to/stories.md) and their steps. "
    "`trivet stories check` reports those that begin with `story-`.",
}


def on_files(files: Files, config: MkDocsConfig) -> None:
    files.append(File.generated(config, "reference/finding-codes.md", content=page()))


def page() -> str:
    stages = (f"{stage.name}[{stage.value}]" for stage in SCAN_STAGES)
    arrows = [f"  {first} --> {second}" for first, second in pairwise(stages)]
    lines = [_INTRODUCTION, "```mermaid", "flowchart TD", *arrows, "```"]
    for group in Group:
        lines += [f"\n## {group.value}\n", _NOTES.get(group, "")]
        for code in (code for code in Code if code.group is group):
            meaning, fix = public.as_markdown(code.meaning), public.as_markdown(code.fix)
            lines += [f"\n### `{code}`\n", f"**{code.severity.title()}.** {meaning}\n", fix]
    return "\n".join(lines)
