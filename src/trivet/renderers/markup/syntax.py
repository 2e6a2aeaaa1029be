"""Each kind of markup that a build can leave as text: how to recognise it, and how to fix it.

A pattern must match nothing that an author could mean as prose. Where the text alone cannot tell,
`doubtful` asks for evidence from the source.
"""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from trivet.renderers.markup.lists import ITEM, WrittenLines, run_in_list
from trivet.renderers.markup.prose import CODE, Prose

_LINE = r"(?:^|(?<=\v))[ \t>]*+"
_BLOCK = r"(?:\A\n?|(?<=\n\n))"
_ROW = r"\|(?:[^|\n]*+\|){2,}+[ \t]*"
_DASHES = r":?(?:-++|[\u2013\u2014][-\u2013\u2014]*+):?"  # a build may make them typographic
_BOXES = (
    "note|abstract|summary|info|todo|tip|hint|important|success|check|question|help|faq|warning"
    "|caution|attention|failure|danger|error|bug|example|quote|seealso|details"
)
_ROLES = (
    "ref|doc|term|class|func|meth|mod|attr|exc|data|obj|const|any|py:\\w+|c:\\w+|cpp:\\w+|math|file"
    "|envvar|option|command|program|download|guilabel|menuselection|kbd|samp|code|abbr|pep|rfc"
)
_EMOJI = (
    "warning|white_check_mark|heavy_check_mark|rocket|tada|bulb|smile|sparkles|fire|heart|memo"
    "|information_source|construction|exclamation|no_entry|thumbsup|point_right|zap|wave"
)
_FRONT_MATTER_KEYS = "title|description|layout|template|hide|tags|authors?|date|slug|sidebar_\\w+"
_LITERAL = rf"(?:{CODE}++|`[^`\n]{{1,200}}`)"
_NAME = r"[A-Z](?=[\w.]*[a-z])(?:[^\W_]|\.){2,}+"
_LABEL = r"[a-z]{2}[a-z\d-]*+"
_SET_UP = {
    "pymdownx.quotes": "`pymdownx.quotes` with `callouts: true`",
    "pymdownx.emoji": "`pymdownx.emoji` with the theme's `emoji_index` and `emoji_generator`",
}
_QUOTES = "\"'\u201c\u201d\u2018\u2019"


@dataclass(frozen=True)
class Evidence:
    """What is known of a page's source and of its site's settings."""

    source: str = ""
    variables: Collection[str] = ()
    has_macros: bool = False

    @cached_property
    def lines(self) -> WrittenLines:
        return WrittenLines(self.source)

    @cached_property
    def labels(self) -> set[str]:
        """Those of the links and footnotes that the source defines."""
        return set(re.findall(r"\[([^\[\]\n]+)\]:", self.source.casefold()))


@dataclass(frozen=True)
class Syntax:
    noun: str
    pattern: str
    """Its group `at` is the markup. If its group `doubtful` matches too, `confirm` decides."""
    fix: str
    """What to change in the page, if the site has the extension."""
    extensions: tuple[str, ...] = ()
    """Any of these renders it in MkDocs. The first is the one to suggest."""
    confirm: Callable[[re.Match[str], Evidence], bool] = lambda match, evidence: False

    @property
    def needs(self) -> str:
        return _SET_UP.get(self.extensions[0], f"`{self.extensions[0]}`")

    def matches(self, prose: Prose) -> Iterator[re.Match[str]]:
        for match in re.finditer(self.pattern, prose.masked, re.MULTILINE):
            start, end = match.span("at")
            is_quoted = start and prose.masked[start - 1] in _QUOTES
            if not (is_quoted and prose.masked[end : end + 1] in _QUOTES):
                yield match

    def shown_in(self, prose: Prose, evidence: Evidence) -> Iterator[re.Match[str]]:
        for match in self.matches(prose):
            if match.groupdict().get("doubtful") is None or self.confirm(match, evidence):
                yield match


class _Lists(Syntax):
    def shown_in(self, prose: Prose, evidence: Evidence) -> Iterator[re.Match[str]]:
        item = run_in_list(prose, evidence.lines)
        if item:
            yield item


def _is_defined(match: re.Match[str], evidence: Evidence) -> bool:
    label = match["label"] or match.groupdict().get("text", "")
    return label.casefold() in evidence.labels


def _is_a_cross(match: re.Match[str], evidence: Evidence) -> bool:
    """`:x:` may be the name of a field, unless it is alone or the author uses other emoji."""
    return match.string.strip() == ":x:" or bool(re.search(f":(?:{_EMOJI}):", evidence.source))


def _is_variable(match: re.Match[str], evidence: Evidence) -> bool:
    # Documentation of a templating language is full of placeholders that are meant as text.
    is_literal = re.search(r"\{%-? *raw|render_macros|\{\{ *['\"]", evidence.source)
    is_known = evidence.has_macros or match["doubtful"] in evidence.variables
    return is_known and not is_literal and match["at"] in evidence.source


def _is_front_matter(match: re.Match[str], evidence: Evidence) -> bool:
    """A rule may also come before a paragraph such as `Note: …` or `tags: …`."""
    key = match["doubtful"]
    if not evidence.source:
        return key in ("title:", "layout:")
    is_usual = re.fullmatch(f"(?:{_FRONT_MATTER_KEYS}):", key)
    start = "^" if is_usual else r"\A\s*"
    return bool(re.search(rf"{start}--- *\n{re.escape(key)}", evidence.source, re.MULTILINE))


FRONT_MATTER = Syntax(
    "front matter",
    rf"{_BLOCK}(?P<at>---[ \t]*\n(?P<doubtful>\w[\w-]*:)(?=\s)[^\n]*"
    r"|\+\+\+\s+\w+ = [^\n]*)",
    "Make it valid YAML between two lines of `---`, the first of which begins the file. An "
    "included file cannot have any.",
    confirm=_is_front_matter,
)
TABLE = Syntax(
    "a table",
    rf"(?P<at>\|[ \t]*{_DASHES}[ \t]*\|[ \t]*{_DASHES}[ \t]*\|"
    rf"|:?(?<!-)-{{3,}}+:?[ \t]*\|[ \t]*:?-{{3,}}"
    rf"|^\|[ \t]*:?-{{3,}}:?[ \t]*\|$"
    rf"|{_BLOCK}{_ROW}\n(?={_ROW}))",
    "Put a blank line before the table and none inside it, and give its first two rows the same "
    "number of cells.",
)
LIST = _Lists(
    "a list",
    ITEM.pattern,
    "Put a blank line before the list, and begin each item with `-` or `1.`. Inside another list, "
    "indent it by four spaces.",
)
_IN_HTML = "Inside HTML, add the attribute `markdown` to the element, and the extension md_in_html."
_OWN_LINE = 'Write it on a line of its own after a blank one, with any title in "straight quotes".'
_TITLE = rf" [{_QUOTES}]"
SYNTAXES = (
    FRONT_MATTER,
    TABLE,
    LIST,
    Syntax(
        "an admonition",
        rf"{_LINE}(?P<at>!!! ?(?:(?i:{_BOXES})\b|[\w-]+(?={_TITLE}|\n    )))(?![^\n]*!!!$)",
        _OWN_LINE,
        ("admonition",),
    ),
    Syntax(
        "a collapsible block",
        rf"{_LINE}(?P<at>\?\?\?\+? ?(?:(?i:{_BOXES})\b|[\w-]*(?={_TITLE})))(?![^\n]*\?\?\?$)",
        _OWN_LINE,
        ("pymdownx.details",),
    ),
    Syntax(
        "a content tab",
        rf"{_LINE}(?P<at>===[!+]?{_TITLE}[^\n{_QUOTES}]+[{_QUOTES}])",
        _OWN_LINE,
        ("pymdownx.tabbed",),
    ),
    Syntax(
        "a block",
        rf"{_LINE}(?P<at>(?::{{3,}}+|/{{3,}}+) ?\{{?(?:{_BOXES}|tab|admonition)\b)",
        "Use the syntax of this site's generator, or enable the extension that has this one.",
    ),
    Syntax(
        "a GitHub alert",
        rf"{_LINE}(?P<at>\[!(?i:note|tip|important|warning|caution)\])",
        "Begin a quotation with it, on a line of its own, or write an admonition instead.",
        ("pymdownx.quotes", "github-callouts", "gh-admonitions", "callouts"),
    ),
    Syntax(
        "struck-out text",
        r"(?<![~\w])(?P<at>~~(?=[^\s~])(?=[^~]{0,999}[\w\ue000])[^~]{1,999}(?<=\S)~~)(?![~\w])",
        f"Write <del>…</del> instead. {_IN_HTML}",
        ("pymdownx.tilde",),
    ),
    Syntax(
        "a footnote",
        # `[^0-9]` and `[^abc]` are regular expressions.
        r"(?P<at>\[(?P<label>\^(?:[1-9]\d?|(?<=[a-z.,]{2}\[\^)[a-z]{4}[a-z_-]*+"
        r"|(?P<doubtful>[\w-]+)))\])(?![*+{$(\[\w])",
        "Define it on a line that begins with the same label and a colon.",
        ("footnotes", "extra", "pymdownx.extra"),
        _is_defined,
    ),
    Syntax(
        "a reference link",
        # Not `grid[0][1]`, `[a-z][0-9]`, the citations `[1][2]` or the tags `[docs][fix]`.
        rf"(?<![\w\])}}{CODE}\\])(?P<at>!?\[(?=(?P<text>[^\[\]]{{1,200}})\])(?:"
        r"(?=[^\]]*?(?:[^\W\d_]{3}|\ue000))[^\]]++\]\[(?=[1-9]\d?\])"
        r"|(?=[^\]]*?\ue000|#\d)[^\]]++\]\["
        r"|(?<=[\w,] \[)(?![^\]]*?\b\w-\w)[^\]]{3,}+\]\["
        r"(?=#[a-z]|[a-z]{3,}(?:-[a-z]{2,})+\]|(?i:(?P=text))\])"
        r"|[^\]]++\]\[(?=[a-zA-Z_]\w+(?:\.\w\w+)+\])"
        r"|(?=[a-zA-Z_]\w+(?:\.\w\w+)+\]|[^\]]*?[a-z] [a-z])[^\]]++\]\[(?=\])"
        r"|(?<=[\w,] \[)(?=[^\]]*?\w \w)[^\]]++\]\[(?=[\w.#/-]+\])"
        # A name with a short label, as in `[Python][py]`. A changelog's tags come before a title.
        rf"|(?<=[\w,.] \[){_NAME}\]\[(?={_LABEL}\](?! [A-Z]))"
        rf"|{_NAME}\]\[(?={_LABEL}\](?:[.,]|$| (?:is|are|has|was|can|and|or)\b))"
        r"|(?P<doubtful>[^\]]++)\]\["
        r")(?P<label>[^\[\]\n]{0,100})\])(?![\[+{])",
        f"Define the label on a line of its own, as in `[label]: URL`. {_IN_HTML}",
        confirm=_is_defined,
    ),
    Syntax(
        "a link",
        r"(?<![\w\]])(?P<at>!?\[[^\[\]]{1,200}\]\((?:https?://[^\s()]+|[\w./-]+\.(?:md|png|svg)"
        r"(?:#[\w-]*)?)\))",
        f"Use the link syntax of this file's language. {_IN_HTML}",
    ),
    Syntax(
        "an icon",
        r"(?<![\w/])(?P<at>:(?:material|fontawesome|octicons|simple|lucide)-[a-z0-9-]+:"
        rf"|(?<!\S):(?:{_EMOJI}|(?P<doubtful>x)):(?![^\s.,!]))",
        "Correct its name. For a theme's icons, give pymdownx.emoji the theme's `emoji_index`.",
        ("pymdownx.emoji",),
        _is_a_cross,
    ),
    Syntax(
        "a snippet's marker",
        rf"(?<![^\s>])(?P<at>{_DASHES}8<{_DASHES}(?: +[{_QUOTES}][^\s{_QUOTES}]+[{_QUOTES}]"
        r"|\n[\w./-]+\.\w+$))",
        "Put the marker on a line of its own, with nothing after the file's name.",
        ("pymdownx.snippets",),
    ),
    Syntax(
        "a macro",
        rf"(?P<at>{_LINE}(?:\{{%-?\s*include(?:-markdown)?\s+[{_QUOTES}][^%]+%\}}"
        r"|\{!\s*[\w./-]+\.\w+\s*!\}|\{\{ ?#include [^{}]+\}\})[ \t]*$"
        r"|(?<!\$)\{\{ *(?:(?:config|page\.meta)\.(?:extra|site_|repo_)[\w.]+|(?P<doubtful>\w+)"
        r"[\w.]*(?:\([^{}\n]*\))?) *\}\})",
        "Enable the plugin that expands it, such as `macros`, and define what it names.",
        confirm=_is_variable,
    ),
    Syntax(
        "reStructuredText",
        rf"(?<![^\s(])(?P<at>(?::(?:{_ROLES}):|\{{(?:{_ROLES})\}}){_LITERAL}"
        rf"|(?:{CODE}{{12,}}+|`[^`<]{{1,200}}<[^\s<>`]+>`)__?(?![^\s.,;:)])"
        rf"|^\.\. (?:{_BOXES}|code-block|image|figure|toctree|version\w+|deprecated)::)",
        "In Markdown, write [text](URL) or an admonition instead. In reStructuredText, check the "
        "spaces and backticks around it.",
    ),
)


def markup_in(prose: Prose, evidence: Evidence) -> Iterator[tuple[Syntax, re.Match[str]]]:
    """Yield the markup that one passage shows."""
    for syntax in SYNTAXES:
        for match in syntax.shown_in(prose, evidence):
            yield syntax, match
            # The rest of such a passage is part of the same fault.
            if syntax in (FRONT_MATTER, TABLE):
                return
