from io import BytesIO

import pytest
from PIL import Image

from trivet import Accepted, ConfigError
from trivet.checks.baselines import file_name, folder_for
from trivet.checks.image_diff import compare
from trivet.checks.keyboard import order_violations

MET = ["Skip", "Home", "Search", "Home", "Save"]


@pytest.mark.parametrize(
    "expected",
    [MET, [...], ["Skip", ...], [..., "Home", "Save"], ["Skip", ..., "Home", ..., "Save", ...]],
)
def test_an_order_that_fits(expected):
    assert order_violations(expected, MET) == []


@pytest.mark.parametrize(
    ("expected", "difference"),
    [
        (["Skip", "Search", ...], "Stop 2 is 'Home', not 'Search'."),
        (["Skip", "Home"], "Stop 3, 'Search', comes after the end of the list."),
        ([*MET, "Help"], "No stop after 'Save' is named 'Help'."),
        ([..., "Search", ..., "Skip"], "No stop after 'Search' is named 'Skip'."),
        ([], "Stop 1, 'Skip', comes after the end of the list."),
    ],
)
def test_an_order_that_does_not_fit_says_where(expected, difference):
    [violation] = order_violations(expected, MET)
    assert violation.message == f"{difference} The Tab stops are: {MET}"


def png(colour="white", size=(10, 10), spot=None):
    image = Image.new("RGBA", size, colour)
    if spot:
        image.putpixel((2, 3), spot)
    image.save(file := BytesIO(), "PNG")
    return file.getvalue()


def test_the_tolerance_is_a_share_of_the_pixels():
    difference = compare(png(), png(spot=(0, 0, 0)), threshold=4)
    assert difference.describe_beyond(0.01) is None
    assert difference.describe_beyond(0.009) == (
        "1 pixel differs (1%; the tolerance is 0.9%), between (2, 3) and (3, 4)"
    )


@pytest.mark.parametrize(("blue", "pixels"), [(251, 0), (250, 1)])
def test_the_threshold_applies_to_each_channel(blue, pixels):
    assert compare(png(), png(spot=(255, 255, blue)), threshold=4).pixels == pixels


def test_no_tolerance_excuses_another_size():
    assert (
        compare(png(), png(size=(10, 11)), 4).describe_beyond(0.99) == "it is 10x11 px, not 10x10"
    )


def test_the_picture_marks_only_what_differs():
    picture = Image.open(BytesIO(compare(png(), png(spot=(0, 0, 0)), 4).image()))
    assert sorted(picture.getcolors()) == [(1, (230, 0, 60)), (99, (253, 253, 253))]


def test_file_names_stay_in_their_folder_and_apart():
    names = ["home", "../home", "/home", "home/", "/", "?", "x" * 300, "x" * 301]
    files = [file_name(name) for name in names]
    assert files[0] == "home.png"
    assert len(set(files)) == len(names)
    assert not [file for file in files if "/" in file or file[0] in ".-" or len(file) > 140]


def test_an_acceptance_needs_a_reason():
    with pytest.raises(ConfigError, match="as its reason"):
        Accepted("label", "#a", " ")


@pytest.mark.parametrize(
    ("build", "existing", "folder"),
    [
        ("chromium-shell-156.0.9.1", [], "chromium-shell-156"),
        ("chromium-156.0.9.1-iphone-13", ["chromium-156.0.1.1"], "chromium-156-iphone-13"),
        ("chromium-156.0.9.1", ["chromium-156", "chromium-156.0.9.1"], "chromium-156.0.9.1"),
        ("chromium-156.0.9.1", ["chromium-156", "chromium-156.0.9.2"], "chromium-156"),
        (
            "chromium-156.0.9.1",
            ["chromium-156.0.8.10", "chromium-156.0.8.9"],
            "chromium-156.0.8.10",
        ),
        ("chromium-156.0.9.1", ["chromium-155.0.9.1", "chromium-shell-156"], "chromium-156"),
        ("firefox-140.0.2", ["firefox-140.0"], "firefox-140.0"),
        ("webkit-18.4", ["webkit-18.2"], "webkit-18.4"),
    ],
)
def test_a_browsers_patch_releases_share_their_baselines(build, existing, folder):
    stored = [f"linux-x86_64-{name}" for name in existing]
    assert folder_for(f"linux-x86_64-{build}", stored) == f"linux-x86_64-{folder}"
