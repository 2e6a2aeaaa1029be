"""The options of one scan that are not among the suite's settings."""

from collections.abc import Callable
from dataclasses import dataclass

from trivet.docs.crawl.optional_checks import Pictures
from trivet.docs.result import Shard


@dataclass(frozen=True)
class ScanOptions:
    update: bool = False
    shard: Shard | None = None
    pictures: Pictures = "none"
    progress: Callable[[int, int], None] = lambda done, total: None
    repeat: Callable[[str | None], str] = lambda page: ""
    """Returns the command that checks a page again, or the whole site for None."""
    accept: Callable[[str], bool] | None = None
    """Says of each page whether today's findings replace its known ones."""
    notify: Callable[[str], None] = lambda line: None
    """Tells the user something that is not a finding, such as why the cache was ignored."""
