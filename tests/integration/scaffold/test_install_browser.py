import sys

import pytest

from trivet.browser import install
from trivet.errors import SetupError


def test_installing_stops_at_the_first_command_that_fails(monkeypatch, tmp_path):
    def touching(name):
        return [sys.executable, "-c", f"open({str(tmp_path / name)!r}, 'w')"]

    commands = [touching("first"), [sys.executable, "-c", "exit(3)"], touching("last")]
    monkeypatch.setattr(install, "install_commands", lambda **_: commands)
    with pytest.raises(SetupError, match=r"exit\(3\).* exited with 3"):
        install.install()
    assert [path.name for path in tmp_path.iterdir()] == ["first"]
