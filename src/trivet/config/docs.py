"""`kind = "docs"`: a strictly built documentation site."""

from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from trivet.config.base import Section, SuiteBase
from trivet.findings.codes import SCAN_STAGES, Code
from trivet.text import did_you_mean


def page_matches(page: str, glob: str) -> bool:
    """A glob, like a page, may be typed with or without its slashes."""
    bare = glob.strip().replace("\\", "/").lstrip("/")
    spellings = (page.strip("/"), page.lstrip("/"))
    return any(
        name in (bare, unquote(bare)) or fnmatchcase(name, bare) or fnmatchcase(f"{name}/", bare)
        for name in spellings
    )


def _folded(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _known_code(code: str) -> str:
    known = [each for each in Code if each.group in SCAN_STAGES]
    if code not in known:
        raise ValueError(f"unknown code '{code}'. {did_you_mean(code, known)}")
    return code


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError(f"{url!r} is not an address such as 'https://example.com/docs/'.")
    return url.rstrip("/") + "/"


class Ignore(Section):
    """A code to leave out: `Code.PAGE_ERROR`, `"page-error:/old/*"`, or a table."""

    code: Annotated[str, BeforeValidator(_folded), AfterValidator(_known_code)] = Field(
        description="The finding's code."
    )
    pages: tuple[str, ...] = Field((), description="Globs of the pages; by default, all.")

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, entry: Any) -> Any:
        if not isinstance(entry, str):
            return entry
        code, _, glob = entry.partition(":")
        return {"code": code, "pages": [glob] if glob else []}

    def covers(self, code: str, page: str | None) -> bool:
        on_page = page is not None and any(page_matches(page, glob) for glob in self.pages)
        return code == self.code and (on_page or not self.pages)


Check = Annotated[Literal["axe", "overflow", "dark"], BeforeValidator(_folded)]


class DocsSuite(SuiteBase):
    kind: Literal["docs"] = Field("docs", description="The kind of suite.")
    config: str = Field(
        ".", description="A MkDocs configuration file, a folder that holds one, or a built site."
    )
    build: str | None = Field(
        None, description="A command that builds the site which `config` names, once a run."
    )
    declarations: str | None = Field(None, description="The file that declares the diagrams.")
    self_contained: bool = Field(False, description="Make cross-origin requests errors.")
    strict: bool = Field(True, description="Fail on the warnings of the MkDocs build.")
    ignore: tuple[Ignore, ...] = Field(
        (), description="Codes to leave out, each a name or `{code, pages}`."
    )
    only: tuple[str, ...] = Field((), description="Globs of the pages to check; by default, all.")
    checks: tuple[Check, ...] = Field((), description="Opt-in checks: `axe`, `overflow`, `dark`.")
    navigation: Annotated[Literal["sample", "all"], BeforeValidator(_folded)] = Field(
        "sample", description="Reach `all` diagram pages by instant navigation, or a `sample`."
    )
    jobs: int | None = Field(
        None, ge=1, le=64, description="Browser tabs at work; by default one a core, up to four."
    )
    page_timeout: float = Field(
        30, gt=0, le=3600, description="Seconds after which a silent page counts as hung."
    )
    offline: bool = Field(False, description="Download no copy of Mermaid.")
    mermaid: str | None = Field(
        None, description="A copy of Mermaid to stand in for a CDN's: a script or its package."
    )
    site_url: Annotated[str, AfterValidator(_web_address)] | None = Field(
        None, description="Where a built site is published, if its pages do not say."
    )
