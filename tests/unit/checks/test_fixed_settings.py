import tomllib
from pathlib import Path

import pytest

from trivet import ConfigError
from trivet.config.project import parse_project


def suite(keys):
    table = tomllib.loads(f'[suites.a]\nkind = "fixed"\ntests = "t"\nserve = "s"\n{keys}')
    return parse_project(Path("pyproject.toml"), table).suites["a"]


@pytest.mark.parametrize(
    ("keys", "start"),
    [
        ("", "2025-01-15T12:00:00+00:00"),
        ("clock = 2030-06-01T08:00:00+02:00", "2030-06-01T08:00:00+02:00"),
        ('clock = "2030-06-01t08:00:00z"', "2030-06-01T08:00:00+00:00"),
        ('clock = "2030-06-01"', "2030-06-01T12:00:00+00:00"),
        ('clock = 2030-06-01\ntimezone = "asia/tokyo"', "2030-06-01T12:00:00+09:00"),
    ],
)
def test_the_clock_is_read_as_it_is_typed(keys, start):
    assert suite(keys).clock_start.isoformat() == start


def test_the_clock_can_be_left_alone():
    assert suite("clock = false").clock_start is None


def test_a_locale_is_read_as_it_is_typed():
    assert suite('locale = "DE_ch"').locale == "de-CH"


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ('clock = "soon"', "clock: should be a date"),
        ("clock = true", "clock: should be a date"),
        ('timezone = "Europe/Pariss"', "Did you mean 'Europe/Paris'"),
        ('timezone = "????"', "Give an IANA name"),
        ('locale = "English (UK)"', "language tag"),
        ("screenshots.tolerance = 5", "tolerance: should be less than 1"),
        ("viewports.wide.width = 1920", "viewports.wide.height: this key is required"),
    ],
)
def test_a_mistake_is_named(keys, reason):
    with pytest.raises(ConfigError, match=reason):
        suite(keys)
