"""Placeholders in a command for Windows' cmd.exe, and the arguments that a program then reads."""

import pytest

from trivet.config.base import expand_command
from trivet.support import shell


@pytest.mark.parametrize(
    ("command", "value", "line"),
    [
        (r"run {workdir}\a", r"C:\Temp", r"run C:\Temp\a"),
        ("run {workdir}/a", r"C:\R & D", r'run "C:\R & D"/a'),
        ('run "{workdir}/a b"', r"C:\R & D", r'run "C:\R & D/a b"'),
        ("run it's {workdir}", "a b", 'run it\'s "a b"'),
        ("run {workdir}", "C:\\a b\\", r'run "C:\a b\\"'),
        ("run {workdir}", "%PATH%", 'run ^%"PATH"^%'),
        ('run "a {workdir} b"', "%PATH%", 'run "a "^%"PATH"^%" b"'),
        ("run {workdir}", 'say "a&b"', r'run "say "\^""a&b"\^"'),
        ("run {workdir}", "", 'run ""'),
    ],
)
def test_a_value_stays_text(monkeypatch, command, value, line):
    monkeypatch.setattr(shell, "IS_CMD", True)

    assert expand_command(command, {"workdir": value}) == line
