"""A scan's Playwright drivers keep their compiled code between runs."""

import pytest

BUILD = """
    import os, pathlib

    assert not os.environ.get("NODE_COMPILE_CACHE")
    pathlib.Path("out/index.html").write_text("<!doctype html><title>Tea</title><h1>Tea</h1>")
"""
SETTINGS = """
    [tool.trivet.suites.docs]
    kind = "docs"
    tests = "."
    build = "python build.py"
    config = "out"
"""


@pytest.mark.slow
def test_the_drivers_get_a_compile_cache_and_the_build_does_not(user_project, tmp_path):
    user_project.env["TRIVET_CACHE"] = str(tmp_path / "user")
    user_project.write({"pyproject.toml": SETTINGS, "build.py": BUILD, "out/.keep": ""})

    done = user_project.trivet("docs", "--jobs=1")

    assert done.returncode == 0, done.output
    assert any(file.is_file() for file in (tmp_path / "user/playwright-driver").rglob("*"))
