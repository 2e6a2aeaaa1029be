"""What differs between two revisions."""

from fleet.model import Change, Comparison, Revision


def compare(before: Revision, after: Revision) -> Comparison:
    fields = [
        Change(field="Version", before=before.version, after=after.version),
        Change(field="Owner", before=before.owner, after=after.owner),
        Change(field="Summary", before=before.summary, after=after.summary),
    ]
    old, new = set(before.dependencies), set(after.dependencies)
    return Comparison(
        before=before,
        after=after,
        changes=[field for field in fields if field.before != field.after],
        added=sorted(new - old),
        removed=sorted(old - new),
        kept=sorted(old & new),
    )
