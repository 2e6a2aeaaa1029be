"""Small projects with stories."""

import textwrap

TABLE = """
[tool.trivet.suites.shop]
kind = "fixed"
tests = "journeys"
serve = "site"
"""
PAGE = "<!doctype html><html lang=en><title>Shop</title><h1>Shop</h1>"


def feature(cases, story="shop"):
    """A sound Feature, whose cases begin on line 7. Each is an id and its steps, or raw Gherkin."""
    if isinstance(cases, dict):
        cases = "".join(
            f"@case:{name}\nScenario: About {name}\n{textwrap.dedent(steps).strip()}\n"
            for name, steps in cases.items()
        )
    return (
        f"@story:{story}\nFeature: The {story}\n  It sells.\n"
        f"@rule:{story}.rule\nRule: It is fair\n  To all.\n{textwrap.dedent(cases).lstrip()}"
    )


def shop(project, files, table=""):
    return project.write({"pyproject.toml": TABLE + table, "site/index.html": PAGE, **files})
