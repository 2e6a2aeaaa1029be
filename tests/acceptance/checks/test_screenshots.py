"""One project's baselines, from their writing to their going stale."""

import platform
import shutil

import pytest
from PIL import Image
from support.project import Project

pytestmark = pytest.mark.slow


SUITE = '[tool.trivet.suites.{0}]\nkind = "fixed"\ntests = "{0}"\nserve = "site"\n'
SUITE += 'long_polls = ["/*-declared"]\n'
TESTS = """
    import os, pytest
    from trivet import assert_screenshot

    LATER = "LATER" in os.environ

    def show(page, colour="green", width=100):
        page.set_content(
            f'<div style="width: {width}px; height: 100px; background: green">'
            f'<p style="width: 10px; height: 10px; background: {colour}"></p></div>'
        )
        return page.locator("div")
"""
CASES = """
    @pytest.mark.matrix(schemes=["dark"])
    def test_same(page):
        assert_screenshot(show(page))
        assert_screenshot(page)
        assert_screenshot(page, "named")

    def test_changed(page):
        box = show(page, "red" if LATER else "green")
        assert_screenshot(box, "masked", mask=[page.locator("p")])
        assert_screenshot(box, "tolerated", tolerance=0.01)
        assert_screenshot(box, "changed", timeout=0.3)
        assert_screenshot(box, "after the failure")

    def show_late(page, script):
        '''Each response is held back until a timer in the page has fired.'''
        held = []
        picture = '<svg xmlns="http://www.w3.org/2000/svg"><rect width="99" height="99"/></svg>'
        page.route("**/late", lambda route: held.append(route))
        page.on("console", lambda _: held.pop().fulfill(body=picture, content_type="image/svg+xml"))
        page.goto("/")
        box = show(page)
        box.evaluate(f"box => {{ {script}; setTimeout(console.log, 600, 'respond') }}")
        return box

    def test_late_background(page):
        assert_screenshot(show_late(page, "box.style.background = 'url(late)'"), "background")

    def test_late_data(page):
        script = "fetch('late').then(r => r.text()).then(() => box.style.background = 'black')"
        assert_screenshot(show_late(page, script), "data")

    def test_late_regression(page):
        script = "box.style.backgroundImage = 'url(late)'"
        assert_screenshot(show_late(page, script) if LATER else show(page), "plain", timeout=2)

    def test_never_ending(page):
        page.route("**/never*", lambda route: None)
        page.goto("/")
        with page.expect_request("**/never-left"):
            page.evaluate("void fetch('never-left').catch(() => {})")
        page.reload()
        with page.expect_request("**/never-ends?*"):
            page.evaluate("fetch('never-declared'), void fetch('never-ends?key=1')")
        assert_screenshot(show(page), "unfinished", timeout=0.3)

    def test_missing(page):
        assert_screenshot(show(page), "missing")

    def test_corrupt(page):
        assert_screenshot(show(page), "corrupt")
"""
ONE = "\n    def test_{0}(page):\n        assert_screenshot(show(page), 'box')\n"
CLASH = """
    def test_clash(page):
        assert_screenshot(show(page), "box")
        if not LATER:
            assert_screenshot(show(page, "red"), "box")
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    table = "".join(map(SUITE.format, ["ui", "strict", "lenient"]))
    return Project(tmp_path_factory.mktemp("screenshots")).write(
        {
            "pyproject.toml": table + "screenshots.leave_out_new_builds = true",
            "site/index.html": "",
            "ui/test_ui.py": TESTS + CASES,
            "ui/test_clash.py": TESTS + CLASH,
            "strict/test_strict.py": TESTS + ONE.format("strict"),
            "lenient/test_lenient.py": TESTS + ONE.format("lenient"),
        }
    )


@pytest.fixture(scope="module")
def written(project):
    outcome = project.pytest("--update-screenshots")
    [build] = (project.root / "ui/screenshots").iterdir()
    return outcome, build, sorted(file.name for file in (build / "test_ui").iterdir())


@pytest.fixture(scope="module")
def later(project, written):
    build = written[1]
    (build / "test_ui/missing.png").unlink()
    (build / "test_ui/corrupt.png").write_text("version 1, a pointer")
    shutil.copy(build / "test_clash/box.png", build / "test_clash/stale.png")
    build.rename(build.with_name(build.name + ".0.1.2"))  # as stored before a patch release
    for suite in ("strict", "lenient"):
        folder = project.root / suite / "screenshots"
        (folder / build.name).rename(folder / "plan9-chromium-1.0")
    project.env["LATER"] = "1"
    return project.pytest("-n", "2")


def test_one_flag_writes_baselines_for_this_platform_and_build(written, chromium):
    outcome, build, files = written
    assert build.name.startswith(platform.system().lower())
    assert build.name.endswith("-" + chromium.version.partition(".")[0])
    assert {"test_same-dark.png", "test_same-dark-2.png", "named-dark.png"} < set(files)
    assert "Screenshot baselines written: 16" in outcome.output
    assert "unused" not in outcome.output


def test_two_images_cannot_take_one_name(written):
    assert "screenshot-name-taken" in written[0].failure("test_clash")


def test_an_unchanged_page_passes(later):
    later.assert_passed("test_same[dark]", "test_clash")


@pytest.mark.parametrize("name", ["background", "data"])
def test_a_late_response_is_in_the_baseline_and_is_waited_for(project, later, name):
    [baseline] = project.root.glob(f"ui/screenshots/*/test_ui/{name}.png")
    assert Image.open(baseline).convert("RGB").getpixel((50, 50)) == (0, 0, 0)
    later.assert_passed(f"test_late_{name}")


def test_a_baseline_of_a_page_that_is_still_loading_gets_a_notice(written):
    [notice] = [line for line in written[0].output.splitlines() if "still loading" in line]
    assert notice.startswith("GET /never-ends was still loading when a screenshot's time-out")


def test_a_match_before_a_background_has_arrived_does_not_count(later):
    assert "plain.png differs from its baseline" in later.failure("test_late_regression")


def test_a_change_outside_mask_and_tolerance_fails_and_keeps_three_images(project, later):
    assert "changed.png differs from its baseline: 100 pixels differ" in later.failure(
        "test_changed"
    )
    colours = {"expected": (0, 128, 0), "actual": (255, 0, 0), "difference": (230, 0, 60)}
    for kind, colour in colours.items():
        file = project.root / f"reports/screenshots/ui/test_ui/changed.{kind}.png"
        assert Image.open(file).convert("RGB").getpixel((5, 5)) == colour
        assert f'name="trivet_screenshot_{kind}" value="{file}"' in project.junit.read_text()


def test_a_missing_baseline_fails_and_is_not_written(written, later):
    assert "There is no baseline" in later.failure("test_missing")
    # A project may have an --update-screenshots of its own.
    assert "pytest with --trivet-update-screenshots" in later.failure("test_missing")
    assert not list(written[1].parent.rglob("missing.png"))


def test_a_baseline_that_is_no_image_is_named(later):
    assert "corrupt.png is not a valid PNG image" in later.failure("test_corrupt")


def test_another_build_is_named_as_the_cause(written, later):
    failure = later.failure("test_strict")
    assert "has a baseline for plan9-chromium-1.0" in failure
    assert f"build is {written[1].name}" in failure


def test_a_table_may_leave_out_and_count_the_comparisons_of_a_new_build(written, later):
    later.assert_passed("test_lenient")
    assert f"skipped, as {written[1].name} has no baselines: 1" in later.output


def test_a_full_run_reports_unused_baselines_but_not_those_of_a_failed_test(later):
    assert "test_clash/stale.png" in later.output.partition("unused screenshot baselines")[2]
    assert "after-the-failure" not in later.output


def test_a_focused_run_reports_none_and_an_update_mends_only_what_changed(project, written, later):
    outcome = project.pytest("ui", "--update-screenshots", "-k", "changed or corrupt")
    assert outcome.code == 0
    assert "unused" not in outcome.output
    assert "Screenshot baselines written: 3" in outcome.output
    assert not list(project.root.glob("reports/**/changed.*"))
