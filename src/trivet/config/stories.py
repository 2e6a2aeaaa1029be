"""The settings in `[tool.trivet.stories]`: the allowed tags, and the captures for the evidence."""

from typing import Annotated

from pydantic import AfterValidator, Field

from trivet.config.base import Section, matching

ID_PATTERN = r"[a-z0-9]+([.-][a-z0-9]+)*"
ID_FORM = "lower-case words joined by '.' or '-'"
BUILT_IN_KINDS = ("story", "rule", "case", "needs")
_id = matching(ID_PATTERN, f"the id {{text}} is not {ID_FORM}.")
_tag_value = matching(r"[^\s@]+", "{text} cannot be part of a tag: write it without spaces or '@'.")


def _tag_kind(text: str) -> str:
    if text in BUILT_IN_KINDS:
        raise ValueError(f"@{text}: is Trivet's own tag, and is not registered. Remove it.")
    if ":" in text:
        raise ValueError(f"write the kind {text!r} without ':'.")
    return _tag_value(text)


Id = Annotated[str, AfterValidator(_id)]
TagKind = Annotated[str, AfterValidator(_tag_kind)]
TagValue = Annotated[str, AfterValidator(_tag_value)]


class Capture(Section):
    case: Id = Field(description="The id of the case that the capture belongs to.")
    address: str | None = Field(
        None,
        min_length=1,
        description="The page to visit after the last step. Without it, a step provides one.",
    )
    viewports: tuple[str, ...] = Field(
        ("desktop",), min_length=1, description="The named viewports. Each gives one image."
    )
    wait_for: str | None = Field(
        None, description="A Playwright selector for something that the page must show."
    )
    mask: tuple[str, ...] = Field((), description="Playwright selectors for elements to cover.")
    full_page: bool = Field(True, description="Capture the whole page, not only the viewport.")


class StoriesSettings(Section):
    tags: dict[TagKind, tuple[TagValue, ...]] = Field(
        {}, description="Each kind of tag that stories may use, with its allowed values."
    )
    captures: dict[Id, Capture] = Field({}, description="The captures of the evidence, by id.")
