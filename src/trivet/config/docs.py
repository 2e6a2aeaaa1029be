"""The settings of a docs suite (`kind = "docs"`)."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from trivet.config.base import Section, SuiteBase
from trivet.findings.codes import SCAN_STAGES, Code
from trivet.support.text import did_you_mean


def page_matches(page: str, glob: str) -> bool:
    """Whether a page's path matches `glob`, with or without its leading and trailing slashes."""
    bare = glob.strip().replace("\\", "/").lstrip("/")
    spellings = (page.strip("/"), page.lstrip("/"))
    return any(
        name in (bare, unquote(bare)) or fnmatchcase(name, bare) or fnmatchcase(f"{name}/", bare)
        for name in spellings
    )


def _lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _known_code(code: str) -> str:
    known = [each for each in Code if each.group in SCAN_STAGES]
    if not any(fnmatchcase(each, code) for each in known):
        raise ValueError(f"unknown code '{code}'. {did_you_mean(code, known)}")
    return code


def _site_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError(f"{url!r} is not a URL such as 'https://example.com/docs/'.")
    return url.rstrip("/") + "/"


def _switch_or_folder(value: Any) -> Any:
    is_folder = isinstance(value, str) and value.strip().lower() not in ("", "true", "false")
    if not (is_folder or isinstance(value, bool)):
        raise ValueError(f"write true or false without quotes, or a folder, not {value!r}.")
    return value


class Ignore(Section):
    """A finding code to ignore: `"page-error"`, `"page-error:/old/*"` or `{code, pages}`."""

    code: Annotated[str, BeforeValidator(_lower_case), AfterValidator(_known_code)] = Field(
        description="The finding's code, or a glob of codes such as `external-*`."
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
        return fnmatchcase(code, self.code) and (on_page or not self.pages)


Check = Annotated[
    Literal["links", "math", "charts", "axe", "overflow", "dark"], BeforeValidator(_lower_case)
]
Generator = Literal["mkdocs", "properdocs", "zensical"]
CACHE_FOLDER = ".trivet_cache"


class DocsSuite(SuiteBase):
    kind: Literal["docs"] = Field("docs", description="The kind of suite.")
    config: str = Field(
        ".", description="A MkDocs configuration file, a folder that holds one, or a built site."
    )
    generator: Annotated[Generator | None, BeforeValidator(_lower_case)] = Field(
        None, description="`mkdocs`, `properdocs` or `zensical`; by default, the project's own."
    )
    build: str | None = Field(
        None, description="A command that builds the site which `config` names, once per run."
    )
    sources: str | None = Field(
        None, description="The folder of a built site's sources, for findings to point into."
    )
    declarations: str | None = Field(None, description="The file that declares the diagrams.")
    self_contained: bool = Field(False, description="Report requests to other origins as errors.")
    strict: bool = Field(True, description="Fail on the build's warnings about the sources.")
    ignore: tuple[Ignore, ...] = Field(
        (), description="Finding codes to ignore, each a code or `{code, pages}`."
    )
    only: tuple[str, ...] = Field((), description="Globs of the pages to check; by default, all.")
    checks: tuple[Check, ...] = Field(
        (),
        description="Checks to add: `axe`, `overflow` and `dark`. `links`, `math` and `charts` "
        "are always on.",
    )
    navigation: Annotated[Literal["sample", "all"], BeforeValidator(_lower_case)] = Field(
        "sample", description="Test instant navigation to `all` diagram pages, or to a `sample`."
    )
    jobs: int | None = Field(
        None, ge=1, le=64, description="Pages checked at once; by default one per core, up to four."
    )
    page_timeout: float = Field(
        30, gt=0, le=3600, description="Seconds after which an unresponsive page counts as hung."
    )
    cache: Annotated[bool | str, BeforeValidator(_switch_or_folder)] = Field(
        False,
        description="Reuse the results of unchanged pages: a folder, or `true` for "
        f"`{CACHE_FOLDER}`.",
    )
    offline: bool = Field(False, description="Never download a stand-in.")
    mermaid: str | None = Field(
        None, description="A local Mermaid script or package to serve in place of a CDN's."
    )
    site_url: Annotated[str, AfterValidator(_site_url)] | None = Field(
        None, description="Where a built site is published, if its pages do not say."
    )

    @property
    def cache_folder(self) -> Path | None:
        name = CACHE_FOLDER if self.cache is True else self.cache
        return self.root / name if name else None

    def includes(self, page: str) -> bool:
        """Whether `only` lets a scan check this page."""
        return not self.only or any(page_matches(page, glob) for glob in self.only)
