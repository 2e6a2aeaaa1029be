"""Reading the claims that a Gherkin file makes: its outcome steps, for each row of examples."""

from collections.abc import Iterator
from typing import Any

from trivet.claims.claim import Claim, Location, ParseError
from trivet.dependencies.extras import require_extra


def read_feature(path: str, content: bytes) -> list[Claim]:
    require_extra("stories")
    from gherkin import Parser
    from gherkin.errors import ParserError

    from trivet.stories.catalog.parsing import compile_pickles

    try:
        document: Any = {**Parser().parse(content.decode("utf-8-sig")), "uri": path}
    except (ParserError, UnicodeDecodeError) as error:
        raise ParseError(" ".join(str(error).splitlines()[:2])) from None
    written = {step["id"]: step for step in _steps(document.get("feature", {}))}
    claims = []
    for pickle in compile_pickles(document):
        setting = hash(tuple(step["text"] for step in pickle["steps"]))
        kind = None
        for step in pickle["steps"]:
            kind = kind if step["type"] == "Unknown" else step["type"]  # `*` goes on, as `And` does
            if kind == "Outcome":
                source = written[step["astNodeIds"][0]]
                text = f"{source['keyword']}{step['text']}{_argument(step)}"
                site = Location(path, source["location"]["line"], pickle["name"], text)
                key = hash((step["text"], _argument(step)))
                claims.append(Claim(site, written=key, resolved=key, setting=setting))
    return claims


def _steps(holder: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield from holder.get("steps", ())
    for child in holder.get("children", ()):
        for inner in child.values():
            yield from _steps(inner)


def _argument(step: dict[str, Any]) -> str:
    argument = step.get("argument", {})
    if "docString" in argument:
        return f" {argument['docString']['content']!r}"
    rows = argument.get("dataTable", {}).get("rows", ())
    return "".join(f" | {' | '.join(cell['value'] for cell in row['cells'])} |" for row in rows)
