"""Removes what differs from run to run or from build to build: ports, lines, hashes and ids."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

_LONGEST = 3000
_LOOPBACK = r"(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])"
_OF_A_RUN = [
    (r"(?<=://)[^/\s@]*@", ""),  # a user and password in a URL
    (r"\bfile:///[^\s'\"?]*/", "file:"),  # a checkout's or a temporary folder
    (rf"\b(?:https?|wss?)://{_LOOPBACK}(?::\d+)?(?=/)", ""),
    (rf"(?<![\w.-]){_LOOPBACK}(?::\d+)?(?![\w.-])", "localhost"),
    (r"(://[\w.-]+|\.localhost):\d+", r"\1"),
    (r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "*"),
    (r"\b\d{4}-\d\d-\d\d[T ]\d\d[\d:.+Z-]*", "*"),
]
_POSITIONS = [
    (r"(?<=\w):\d+:\d+(?![\w:])", ""),  # a script's line and column
    (r"\b(line|column|position|port) \d+", r"\1 *"),
]
_HEXADECIMAL = r"(?<![a-z0-9])(?=[a-f]*\d)[0-9a-f]{8,}(?![a-z0-9])"
_TOKEN = r"(?<![a-z0-9])(?=[a-z]*\d)[a-z0-9]{20,}"
_ROW_IN_A_PATH = r"(?<=/)\d+(?![^/\s])"
_OF_DATA = [(_HEXADECIMAL, "*"), (_TOKEN, "*"), (r"\d{5,}", "*"), (_ROW_IN_A_PATH, "*")]
_OF_A_BUILD = [(rf"(?!\d{{1,9}}(?![a-z0-9])){_HEXADECIMAL}", "*"), (_TOKEN, "*")]
_IN_MESSAGES = [
    (r"((?:\b|_)id\"?[ :=#]+\"?|(?-i:[a-z]Id)\"?[ :=]+\"?|#)\d+\b", r"\1*"),
    (r"\b\d+(?:\.\d+)?(?= ?ms\b)|\b\d+\.\d{4,}", "*"),
    (r"(?<=/)\d+(?=[?'\",)])", "*"),
]
_ERROR_NUMBER = re.compile(r"((?:code|errno|status)\W{1,4}\d{5,7}\b)", re.IGNORECASE)
_QUERY = re.compile(r"(?<=[\w/*])\?([\w%*.-][^\s'\")#]*)")
_LONG_WORD = re.compile(r"[\w-]{20,}", re.ASCII)
_SHORT_WORD = re.compile(r"(?<![A-Za-z\d%])[A-Za-z\d]{8,19}(?![A-Za-z\d])")
_JUMP = re.compile(r"(?=[a-z][A-Z](?![a-z]{2})|[A-Za-z]\d|\d[A-Za-z])")
_DIGIT_JUMP = re.compile(r"(?=[A-Za-z]\d|\d[A-Za-z])")
_CONSONANT = "[b-df-hj-np-tv-xz]"
_RARE_IN_WORDS = re.compile(
    rf"(?={_CONSONANT}{{5}}|q[^ul]|[^aeious_]q|j[^aeious]|[^aeioubdn]j|v[^aeiouy]|[fhjkpqwxz]v"
    r"|z[^aeiouyz]|[^aeiounrtz]z|[^aeioun]x|x[^aeiouycpt]|[bcfgp][bfgw](?<!bb|ff|gg)|[bfgmpw]k"
    r"|aa|hh|ii|kk|uu|ww|yy|[iu][hwy]|y[hku])"
)

# Vite and esbuild add 8 characters to a file's name. Other bundlers add 5 or more hex digits.
_EXTENSION = r"(?=(?:\.[a-z]+)*\.(?:m?js|css|map|wasm|woff2?|ttf|svg|png|jpe?g|webp|avif|gif)\b)"
_NAME_HASH = re.compile(
    rf"(?:(?<=[._-])(?:[\w-]{{8}}|[\da-f]{{5,32}})|(?<=/)(?=[\w-]*[A-Z])[\w-]{{8}}){_EXTENSION}",
    re.ASCII,
)
# Where bundlers put their hashes, only plain lower-case words are taken for a name.
_BUNDLE_HASH = re.compile(
    r"(?P<name>/(?:assets|static|dist|build|_astro)/[\w.-]+[.-]|/(?:_nuxt|immutable/chunks)/)"
    rf"(?P<hash>[\w-]{{8}}){_EXTENSION}",
    re.ASCII,
)
_WORDS = re.compile(
    r"[a-z]+\d*(?:[-_](?:[a-z]+\d*|\d+))*|\d+(?:[-_x]\d+)*(?:[-_][a-z]+)*"
    r"|(?:[a-z]{2,}|[A-Z][a-z]{2,})(?:[-_]?[A-Z][a-z]{2,})*\d*|[A-Z]{3,}[-_]\d+"
)

_SECRET_KEY = re.compile(
    r"token|secret|passw|^sig|signature|session|[cx]srf|jwt|api.?key|auth(?!or$)|credential|nonce",
    re.IGNORECASE,
)
_CHANGING_KEY = re.compile(
    r"_.*|[vtr]|ts|cb|ver(sion)?|rev|hash|build|time(stamp)?|cache.*|nocache|rand(om)?|rnd|callback"
    r"|cursor|code|key|state|expires|(request|trace|correlation).?id",
    re.IGNORECASE,
)
_ID_KEY = re.compile(r"(?:^|[_.-])(?i:ids?|uuid|pk)$|[a-z](?:Id|ID)$")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def without_varying_parts(text: str) -> str:
    """Replace or remove ports, lines, queries, times and generated ids."""
    text = _replace(text[:_LONGEST], _OF_A_RUN)
    text = _LONG_WORD.sub(_unless_random, text)
    return _replace(text, [(r"(?<=[\w/*])\?[\w%-]+=[^\s'\")]*", ""), *_POSITIONS, *_OF_DATA])


def stable_parameters(text: str) -> str:
    """Do so for a test's parameters, but keep the numbers and queries that tell two tests apart."""
    return _replace(text, _OF_A_RUN)


def stable_message(text: str) -> str:
    """Do so for an error's text, but keep its error numbers, and what matters of its queries."""
    text = _replace(text[:_LONGEST], _OF_A_RUN)
    text = _QUERY.sub(lambda query: f"?{stable_query(query[1])}", text)
    parts = _ERROR_NUMBER.split(_replace(_without_random_words(text), _POSITIONS))
    parts[::2] = [_replace(part, _OF_DATA + _IN_MESSAGES) for part in parts[::2]]
    return "".join(parts)


def stable_path(url: str, *, is_built: bool = False) -> str:
    """Do so for a URL without a query. In a built site, a number in a path is no row's id."""
    url = re.sub(r"^file:///.*/", "file:", url[:_LONGEST])  # once unquoted, a folder has spaces
    path = _without_random_words(_replace(unquote(url), _OF_A_RUN))
    return _replace(path, _OF_A_BUILD if is_built else _OF_DATA)


def stable_query(query: str) -> str:
    """Keep the names, and the values that choose what is asked for, in a fixed order."""
    pairs = set()
    for name, equals, value in (pair.partition("=") for pair in query.split("&") if pair):
        if not equals:  # as in `app.js?1a2b3c`
            name, value = "", name
        value = unquote(value)
        is_changing = not name or _CHANGING_KEY.fullmatch(name) or _ID_KEY.search(name)
        is_generated = re.search(r"\d|^[a-f]{6,}$|[a-z][A-Z].*[a-z][A-Z]", value)
        if _SECRET_KEY.search(name) or (is_changing and is_generated) or _DATE.match(value):
            value = "*"
        else:
            value = stable_message(value.partition("?")[0])
        pairs.add(f"{unquote(name)}{equals}{value}")
    return "&".join(sorted(pairs))


def ids_in_query(query: str) -> list[str]:
    """Return the parts that are generated, and yet say which thing is asked for."""
    names = {pair: pair.partition("=")[0] for pair in query.split("&")}
    ids = (pair for pair, name in names.items() if _ID_KEY.search(name))
    return sorted(pair for pair in ids if not _CHANGING_KEY.fullmatch(names[pair]))


def _replace(text: str, rules: Iterable[tuple[str, str]]) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    return text


def _without_random_words(text: str) -> str:
    text = _NAME_HASH.sub(_unless_hash, _BUNDLE_HASH.sub(_unless_bundle_hash, text))
    return _SHORT_WORD.sub(_unless_id, _LONG_WORD.sub(_unless_random, text))


def _unless_bundle_hash(file: re.Match[str]) -> str:
    is_name = re.fullmatch(r"[a-z]{2,}([-_][a-z]{2,})*[-_]?\d*|\d+", file["hash"])
    if is_name and len(_RARE_IN_WORDS.findall(file["hash"])) < 2:
        return file[0]
    return f"{file['name']}*"


def _unless_hash(word: re.Match[str]) -> str:
    is_hex = re.fullmatch(r"(?=.*\d)(?=.*[a-f])[\da-f]+", word[0])
    is_name = _WORDS.fullmatch(word[0]) and not re.search(rf"(?i){_CONSONANT}{{5}}", word[0])
    return word[0] if is_name and not is_hex else "*"


def _unless_id(word: re.Match[str]) -> str:
    """Unlike `toBase64Url` or `html5shiv.js`, an id has scattered digits, or cannot be spoken."""
    text = word[0]
    jumps = len(_DIGIT_JUMP.findall(text))
    is_a_files_name = word.string.startswith((".js", ".css", ".html"), word.end())
    if text.islower() and not is_a_files_name:
        rare = sum(len(_RARE_IN_WORDS.findall(part)) for part in re.split(r"\d", text))
        return "*" if jumps + rare >= 2 else text
    return "*" if jumps >= 3 else text


def _unless_random(word: re.Match[str]) -> str:
    """A URL-safe token has `-` and `_` as a file's name does, but jumps between cases far more."""
    text = word[0]
    is_random = text not in (text.lower(), text.upper()) and len(_JUMP.findall(text)) >= 3
    return "*" if is_random else text
