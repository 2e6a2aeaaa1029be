"""Which lines of a build's output are warnings about the project, and which generator it uses."""

import pytest

from trivet.docs.site.build_output import warnings_in
from trivet.docs.site.find_config import config_in
from trivet.docs.site.generators import generator_of

NO_INVENTORY = "WARNING: failed to reach any of the inventories with the following issues:\n"
LABEL = "ROOT/docs/a.md:2: WARNING: undefined label: 'tea' [ref.ref]"
AUTODOC = """\
\x1b[91mWARNING: autodoc: failed to import 'kettle'; the following exception was raised:
Traceback (most recent call last):
  File "kettle.py", line 1, in <module>
ModuleNotFoundError: No module named 'heater'
 [autodoc.import_object]\x1b[39;49;00m"""


def warnings(tmp_path, output):
    for name in ("docs/a.md", "kettle.py", "site-packages/theme.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("# A\n[B](b.md#c)\n")
    (tmp_path / "log").write_text(output.replace("ROOT", str(tmp_path)), encoding="utf-8")
    return warnings_in(tmp_path / "log", tmp_path, None)


@pytest.mark.parametrize(
    ("output", "ending", "file", "line"),
    [
        (LABEL, "'tea' [ref.ref]", "a.md", 2),
        ("docs/a.md: WARNING: document isn't included in any toctree", "toctree", "a.md", None),
        (f"{NO_INVENTORY}docs/a.md:1: ERROR: Unexpected indentation.", "indentation.", "a.md", 1),
        (f"{NO_INVENTORY}docs/a.md:1: WARNING: unknown document: 'tea'", "'tea'", "a.md", 1),
        ("ROOT/kettle.py:docstring of kettle.boil:7: ERROR: Bad.", "boil: Bad.", "kettle.py", None),
        (AUTODOC, "No module named 'heater'", None, None),
        ("WARNING -  Doc file 'a.md' contains a link 'b.md', but no.", "but no.", "a.md", None),
        ("Warning: anchor does not exist\n   ╭─[ a.md:2:10 ]", ": b.md#c", "a.md", 2),
        ('[WARNING] A link in source file "docs/a.md" is lost.', "lost.", "a.md", None),
    ],
)
def test_a_warning_about_the_sources_is_kept(tmp_path, output, ending, file, line):
    [found] = warnings(tmp_path, f"Building\n{output}\nDone\n")
    assert found.message.endswith(ending)
    assert (found.file and found.file.name, found.line) == (file, line)


@pytest.mark.parametrize(
    "output",
    [
        "npm warn deprecated inflight@1.0.6: see README.md\nnpm notice New version of npm!",
        "warning package.json: No license field",
        "WARNING: Running pip as the 'root' user can result in broken permissions",
        "ROOT/kettle.py:3: DeprecationWarning: old",
        "ROOT/site-packages/theme.py:docstring of theme:1: WARNING: Bad.",
        "(!) Some chunks are larger than 500 kB after minification.",
        "reading sources... [100%] errors\nerror-codes.md was copied",
        NO_INVENTORY + LABEL,
        f"{NO_INVENTORY}docs/a.md:1: WARNING: unknown document: 'python:glossary' [ref.doc]",
        "x" * 5000 + ": WARNING: long",
    ],
)
def test_a_notice_of_a_tool_or_about_the_network_is_not(tmp_path, output):
    assert warnings(tmp_path, output) == []


@pytest.mark.parametrize(
    ("files", "generator"),
    [
        ({}, "mkdocs"),
        ({"zensical.toml": "", "properdocs.yml": ""}, "zensical"),
        ({"properdocs.yaml": ""}, "properdocs"),
        ({"pyproject.toml": 'dependency-groups.docs = ["Zensical>=0.1"]'}, "zensical"),
        ({"pyproject.toml": 'tool.poetry.group.docs.dependencies.zensical = "*"'}, "zensical"),
        ({"pyproject.toml": 'project.keywords = ["zensical"]'}, "mkdocs"),
        ({"pyproject.toml": "not toml"}, "mkdocs"),
        ({"docs/requirements.txt": "\ufeffzensical==0.1.6\r\n"}, "zensical"),
        ({"requirements.txt": "# zensical\nzensical-extras"}, "mkdocs"),
        ({"requirements.txt": "zensical", "mkdocs.yml": "hooks: [a.py]"}, "mkdocs"),
        ({"requirements-docs.txt": "properdocs"}, "properdocs"),
        ({"requirements.txt": "mkdocs==1.6.1\nproperdocs==1.6.7"}, "mkdocs"),
    ],
)
def test_the_projects_own_generator_is_chosen(user_project, files, generator):
    user_project.write({"mkdocs.yml": "site_name: Shop", **files})
    assert generator_of(config_in(user_project.root)) == generator
