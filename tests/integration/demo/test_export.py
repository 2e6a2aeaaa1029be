import pytest

from fleet.app import FRONT_END
from scenario.export import export


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("builds")
    (folder / "runtime.js").write_text("// copied, never run")
    for name in ("first", "second"):
        export(folder / name, folder / "runtime.js")
    return contents(folder / "first"), contents(folder / "second")


def test_the_build_holds_the_live_front_end_byte_for_byte(builds):
    own = {
        name: data for name, data in builds[0].items() if not name.startswith(("api/", "packages/"))
    }
    assert own == contents(FRONT_END)
    assert "index.html" in own


def test_two_builds_are_identical(builds):
    assert builds[0] == builds[1]
