"""Creates the finding about a search that does not work."""

from collections.abc import Iterator

from trivet.docs.crawl.lanes import Unresponsive
from trivet.docs.crawl.observation import Observation
from trivet.docs.rules.diagrams import unresponsive
from trivet.docs.rules.requests_and_errors import RequestAndErrorRules, while_doing
from trivet.docs.site.pages import SitePage
from trivet.findings import Code, Finding


def search_findings(
    page: SitePage,
    direct: Observation,
    seen: Observation | Unresponsive,
    rules: RequestAndErrorRules,
) -> Iterator[Finding]:
    if isinstance(seen, Unresponsive):
        seen = Observation(failure=seen.reason)
    if seen.failure:
        yield unresponsive(page, f"{seen.failure} during a search")
        return
    if seen.search and seen.search.has_result is None:
        message = "the search was not checked, because Trivet does not know this theme's"
        code = Code.NOT_FULLY_CHECKED
        yield Finding(code=code, pages=(page.path,), message=message, subject="search")
        return
    faults = rules.new_findings(page, direct, seen)
    errors = [fault for fault in faults if fault.severity == "error"]
    if not seen.search or seen.search.has_result:
        yield from (while_doing("during a search", fault) for fault in faults)
        return
    message = f'a search for "{seen.search.word}", a word of the site, finds nothing'
    if not seen.search.word:
        message = "the search index is empty, or cannot be read"
    finding = Finding(
        code=Code.SEARCH_BROKEN, pages=(page.path,), message=message, subject="no result"
    )
    if errors:
        cause = errors[0]
        included = (while_doing("during a search", cause), *cause.includes)
        parts = {"source": cause.source, "excerpt": cause.excerpt, "includes": included}
        finding = finding.model_copy(update={**parts, "message": f"{message}: {cause.message}"})
    yield finding
    yield from (while_doing("during a search", one) for one in faults if one not in errors[:1])
