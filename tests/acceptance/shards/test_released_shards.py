"""The shards that release 1 stored join into the reports that release 1 made of them."""

import json
import re
import shutil
from base64 import b64encode, urlsafe_b64decode
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.project import Project
from support.released import SHARDED_FILES

from trivet.findings.known_file import read_known
from trivet.report.shard_file import read_shard
from trivet.report.split import read_durations

STORED = Path(__file__).parents[2] / "data/v1/sharded"
INPUTS = {
    "tests": ["shards", "--save-durations"],
    "docs": ["shards/docs-1.json", "shards/docs-2.json"],
}


@pytest.fixture(scope="module")
def joined(tmp_path_factory):
    """The folder in which both kinds of shards were joined, with every output."""
    project = Project(tmp_path_factory.mktemp("released")).write(SHARDED_FILES)
    shutil.copytree(STORED, project.root / "shards")
    project.env.pop("GITHUB_WORKSPACE", None)
    for name, inputs in INPUTS.items():
        project.env["GITHUB_STEP_SUMMARY"] = f"{name}.md"
        outputs = [f"--json={name}.json", f"--junit={name}.xml", f"--html={name}.html"]
        done = project.trivet("report", *inputs, *outputs, "--format=github")
        assert done.returncode == 1, done.stderr
        (project.root / f"{name}.txt").write_text(done.stdout, encoding="utf-8")
    return project.root


def text_of(file):
    return file.read_text(encoding="utf-8")


@pytest.mark.parametrize("suffix", ["json", "txt", "md"])
@pytest.mark.parametrize("name", INPUTS)
def test_the_json_the_log_and_the_summary_are_unchanged(joined, name, suffix):
    new, old = (text_of(folder / f"{name}.{suffix}") for folder in (joined, STORED / "joined"))
    # That release did not count these.
    new = re.sub(r'  "links": 0,\n|  "(formulas|charts)": \{[^}]*\},\n', "", new)
    # That release printed each request to another origin. Now they share a line.
    old = re.sub(r"(?m)^\S+: external-\w+ \(warning\) .*\n  help: .*\n\n", "", old)
    assert re.sub(r"(?m)^Requests to other origins \(2 warnings\).*\n\n", "", new) == old


@pytest.mark.parametrize("name", INPUTS)
def test_the_junit_cases_are_unchanged(joined, name):
    [new], [old] = (
        ElementTree.parse(f / f"{name}.xml").getroot() for f in (joined, STORED / "joined")
    )

    assert new.attrib.items() >= old.attrib.items()
    assert list(map(ElementTree.tostring, new)) == list(map(ElementTree.tostring, old))


def test_a_run_s_html_has_all_the_evidence(joined):
    html = text_of(joined / "tests.html")
    stored = "".join(map(text_of, STORED.glob("shard-*.json")))
    pngs = {urlsafe_b64decode(png) for png in re.findall(r'"png":"([^"]+)"', stored)}

    assert len(pngs) >= 4
    assert [png for png in pngs if b64encode(png).decode() not in html] == []
    assert "<figcaption>Diagram 1 on /</figcaption>" in html
    assert "<li><code>https://fonts.example.com/a.css</code></li>" in html
    assert "<mark>![](logo.png)</mark>" in html
    assert '<a class="known" href="?outcome=known" data-outcome="known">Known <strong>2' in html


def test_a_scan_s_html_has_all_the_evidence(joined):
    html = text_of(joined / "docs.html")

    captions = re.findall("<figcaption>(.*)</figcaption>", html)
    assert captions == ["/logo.html", "/", "/old.html", "Diagram 1 on /"]
    assert "<li><code>https://fonts.example.com/a.css</code></li>" in html


def test_the_durations_are_read_and_written_as_before(joined):
    stored = text_of(STORED / "trivet-durations.json")

    assert read_durations(STORED) == json.loads(stored)["seconds"] != {}
    assert text_of(joined / "trivet-durations.json") == stored


def test_the_known_findings_are_read():
    assert read_known(STORED / "known.yml").entries == {
        ("missing-resource", "/old.png", "pages", "/old.html"),
        ("missing-resource", "/old.png", "tests", "journeys/*"),
        ("page-error", "mended", "tests", "journeys/test_shop.py::test_removed"),
    }


def test_a_page_gets_only_the_blocked_requests_that_each_of_its_findings_lists(tmp_path):
    [data] = [json.loads(t) for t in map(text_of, STORED.glob("shard-*.json")) if "/font.html" in t]
    problem = data["report"]["problems"][0]
    data["report"]["problems"] = [
        {**problem, "pages": ["/a/", "/b/"], "blocked": ["a.png", "b.png"]},
        {**problem, "pages": ["/a/"], "blocked": ["a.png"]},
    ]
    (tmp_path / "shard.json").write_text(json.dumps(data))

    cases = read_shard(tmp_path / "shard.json").result.cases

    blocked = {case.name: case.blocked for case in cases if case.kind == "page"}
    assert blocked == {"/a/": ["a.png"], "/b/": ["a.png", "b.png"]}
