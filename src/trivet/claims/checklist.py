"""Renders a review as a Markdown checklist for a pull request."""

from trivet.claims.claim import Location
from trivet.claims.removed_or_altered import Loss
from trivet.claims.review import Review
from trivet.text import markdown_code, printable

_MAX_CASES_SHOWN = 10


def checklist(review: Review, merge_base: str) -> str:
    items = [line for loss in review.losses for line in _item(loss)]
    unread = {"at the merge base": review.unreadable_before, "now": review.unreadable_after}
    for when, files in unread.items():
        for path, why in files.items():
            items.append(f"- [ ] {_code(path)} was not compared. It cannot be parsed {when}:")
            items.append(f"  {_code(why)}")
    since = f"since the merge base, {merge_base[:7]}"
    if not items:
        return f"No assertion was removed or altered {since}."
    altered = sum(loss.successor is not None for loss in review.losses)
    heading = f"Assertions {since}: {len(review.losses) - altered} removed, {altered} altered."
    advice = "Tick each one that is tested elsewhere, or is no longer needed."
    return "\n".join([heading, advice, "", *items])


def _item(loss: Loss) -> list[str]:
    verb = "Altered" if loss.successor else "Removed"
    notes = [f"for the case {_code(case)}" for case in loss.cases[:_MAX_CASES_SHOWN]]
    if more := loss.cases[_MAX_CASES_SHOWN:]:
        notes.append(f"and for {len(more)} more cases")
    if now := loss.successor:
        changes = [] if loss.changes and now.text == loss.site.text else [now.text]
        notes.append(f"now {', '.join(map(_code, [*changes, *loss.changes]))} at {_place(now)}")
    if loss.duplicate:
        notes.append(f"an identical assertion remains at {_place(loss.duplicate)}")
    head = f"- [ ] {verb}: {_code(loss.site.text)} at {_place(loss.site)}"
    return [head, *(f"  - {note}" for note in notes)]


def _place(site: Location) -> str:
    return f"{_code(f'{site.path}:{site.line}')} in {_code(site.scope or '(unnamed)')}"


def _code(text: str) -> str:
    text = printable(text).replace("\n", "\\n").encode(errors="backslashreplace").decode()
    return markdown_code(text)
