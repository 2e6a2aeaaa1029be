"""The manual's page of environment variables agrees with the code."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
METAVAR = re.compile(r'metavar="[^"]*"')
NAME = re.compile(r"[A-Z][A-Z0-9_]{2,}")
ABOUT_THE_ENVIRONMENT = re.compile(r"\b(os\.environ|getenv|setenv|envvar|env|environment)\b")
# Python or pytest reads these for Trivet, or Trivet puts their names together.
NOT_SPELT_OUT = {"BROWSER", "SSL_CERT_FILE", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}


def variables_in(source):
    """Every TRIVET_ name, and each upper-case string in a statement about the environment."""
    yield from re.findall(r"\bTRIVET_[A-Z_]+", source)
    for node in ast.walk(ast.parse(METAVAR.sub("metavar=None", source))):
        if isinstance(node, ast.Call | ast.Assign | ast.AugAssign | ast.Subscript | ast.Compare):
            strings = (part.value for part in ast.walk(node) if isinstance(part, ast.Constant))
            names = [text for text in strings if isinstance(text, str) and NAME.fullmatch(text)]
            if names and ABOUT_THE_ENVIRONMENT.search(ast.unparse(node)):
                yield from names


def listed():
    page = (ROOT / "docs/reference/environment.md").read_text(encoding="utf-8")
    first_cells = " ".join(re.findall(r"(?m)^\| (`.*?) \|", page))
    return set(NAME.findall(first_cells))


def sources():
    return [file.read_text(encoding="utf-8") for file in (ROOT / "src").rglob("*.py")]


def test_each_way_to_use_a_variable_is_recognised():
    source = """
os.environ.get("ONE"), os.environ["TWO"], "THREE" in os.environ, patch.setenv("FOUR", "1")
env |= {"FIVE": "1"}
Option(metavar="FILE", envvar="SIX", help="Or TRIVET_SEVEN.")
send("GET")
"""
    assert set(variables_in(source)) == {
        *("ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "TRIVET_SEVEN")
    }


def test_the_manual_lists_every_variable_that_the_code_uses():
    used = {name for source in sources() for name in variables_in(source)}

    assert used - listed() == set(), "Add these to docs/reference/environment.md."


def test_the_manual_lists_no_variable_that_the_code_has_dropped():
    code = "\n".join(sources())

    assert {name for name in listed() - NOT_SPELT_OUT if f'"{name}"' not in code} == set()
