"""The README's first example gives the failure that it shows."""

import re
from pathlib import Path

README = (Path(__file__).parents[3] / "README.md").read_text(encoding="utf-8")


def block(language):
    return re.search(rf"```{language}\n(.*?)```", README, re.DOTALL)[1]


def without_ports(text):
    return re.sub(r"127\.0\.0\.1:\d+", "127.0.0.1", text)


def test_the_settings_and_the_test_give_the_failure(user_project):
    files = {
        "pyproject.toml": block("toml"),
        "journeys/test_home.py": block("python"),
        "dist/index.html": "<h1>Tea shop</h1><script src=shop.js></script>",
        "dist/shop.js": "basket.total()",
    }

    outcome = user_project.write(files).pytest()

    assert without_ports(block("text")) in without_ports(outcome.output)
    assert outcome.code == 1
    assert "--8<--" not in README
