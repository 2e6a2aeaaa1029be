"""Reads a Gherkin file's claims, which are its `Then` steps for each row of examples."""

from typing import Any

from trivet.claims.claim import Claim, Location, ParseError
from trivet.dependencies.extras import require_extra


def read_feature(path: str, content: bytes) -> list[Claim]:
    require_extra("stories")
    from gherkin import Parser
    from gherkin.errors import ParserError

    from trivet.stories.parsing import compile_pickles, steps_by_id

    try:
        document: Any = {**Parser().parse(content.decode("utf-8-sig")), "uri": path}
    except (ParserError, UnicodeDecodeError) as error:
        raise ParseError(" ".join(str(error).splitlines()[:2])) from None
    if "feature" not in document:
        return []
    written = steps_by_id(document["feature"])
    claims = []
    for pickle in compile_pickles(document):
        test_body = hash(tuple(step["text"] for step in pickle["steps"]))
        kind = None
        for step in pickle["steps"]:
            if step["type"] != "Unknown":  # `*` continues the previous kind of step, like `And`
                kind = step["type"]
            if kind == "Outcome":
                source = written[step["astNodeIds"][0]]
                text = f"{source['keyword']}{step['text']}{_argument(step)}"
                site = Location(path, source["location"]["line"], pickle["name"], text)
                key = hash((step["text"], _argument(step)))
                claims.append(Claim(site, written=key, resolved=key, test_body=test_body))
    return claims


def _argument(step: dict[str, Any]) -> str:
    argument = step.get("argument", {})
    if "docString" in argument:
        return f" {argument['docString']['content']!r}"
    rows = argument.get("dataTable", {}).get("rows", ())
    return "".join(f" | {' | '.join(cell['value'] for cell in row['cells'])} |" for row in rows)
