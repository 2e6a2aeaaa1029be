import json
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml
from support.docs import BROKEN, chart, fence

pytestmark = pytest.mark.slow


HOOKS = Path(__file__).parents[3] / ".pre-commit-hooks.yaml"


def test_it_parses_every_fence_that_git_does_not_ignore(user_project):
    user_project.write(
        {
            "README.md": "\ufeff" + (fence(chart("Sound")) + fence(BROKEN)).replace("\n", "\r\n"),
            "docs/a b.MD": f"!!! note\n\n{fence('flowchat LR', '    ')}````\n{fence(BROKEN)}````",
            "docs/snippet.md": fence('--8<-- "flow.mmd"'),
            "flow.mmd": "sequenceDiagram\n  Ann->>Bo: pay\n  Ann->>\n",
            "build/out.md": fence(BROKEN),
            ".gitignore": "build",
        }
    )
    subprocess.run(["git", "init", "-q"], cwd=user_project.root, check=True)
    done = user_project.trivet("mermaid")

    assert done.returncode == 1
    assert "README.md:8: diagram-syntax Mermaid cannot parse this: unexpected '('" in done.stdout
    assert "docs/a b.MD:3: diagram-syntax Mermaid has no diagram type 'flowchat'" in done.stdout
    assert "flow.mmd:3: diagram-syntax" in done.stdout
    assert "docs/snippet.md:1: not parsed" in done.stdout
    assert "Parsed 4 diagrams in 4 files" in done.stdout
    assert done.stdout.endswith(": 3 errors.\n")


def test_the_pre_commit_hooks_command_passes_a_sound_file(user_project):
    [hook] = yaml.safe_load(HOOKS.read_text())
    program, *words = shlex.split(hook["entry"])
    done = user_project.write({"a.md": fence(chart("Sound"))}).trivet(*words, "a.md")
    assert (program, done.returncode) == ("trivet", 0)
    assert "Parsed 1 diagram in 1 file" in done.stdout


def test_files_with_no_diagram_need_no_browser(user_project):
    user_project.write({"a.md": "# Plain", "node_modules/b.md": fence(BROKEN)})
    user_project.env["TRIVET_BROWSER"] = "absent"
    assert user_project.trivet("mermaid").stdout == "Parsed 0 diagrams in 1 file: 0 errors.\n"


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["absent.md"], "There is no absent.md"),
        ([], "There is no Markdown in"),
        (["--mermaid-version", "../x"], "is not a version"),
        (["--format", "githb"], "Did you mean 'github'?"),
    ],
)
def test_it_exits_2_when_it_cannot_run(user_project, arguments, reason):
    done = user_project.trivet_in_process("mermaid", *arguments)
    assert done.returncode == 2
    assert reason in done.stderr


def test_each_error_among_many_diagrams_is_at_its_own_file(user_project):
    broken = {0, 49, 50, 104}
    files = {
        f"{n:03}.mmd": "graph LR\n A -->" if n in broken else "graph LR\n A" for n in range(105)
    }

    done = user_project.write(files).trivet("mermaid", "--json", "report.json")

    report = json.loads((user_project.root / "report.json").read_text())
    pages = {page for finding in report["findings"] for page in finding["pages"]}
    assert (done.returncode, pages) == (1, {f"{n:03}.mmd" for n in broken})
