"""What differs between two revisions."""

from fleet.model import Change, Comparison, Revision


def compare(before: Revision, after: Revision) -> Comparison:
    was, now = _fields(before), _fields(after)
    old, new = set(before.dependencies), set(after.dependencies)
    return Comparison(
        before=before,
        after=after,
        changes=[
            Change(field=name, before=was[name], after=now[name])
            for name in was
            if was[name] != now[name]
        ],
        added=sorted(new - old),
        removed=sorted(old - new),
        kept=sorted(old & new),
    )


def _fields(revision: Revision) -> dict[str, str]:
    documentation = revision.documentation
    return {
        "Version": revision.version,
        "Release date": str(revision.released or ""),
        "Owner": revision.owner,
        "Summary": revision.summary,
        "Documentation": documentation.text if documentation else "",
        "Diagram": documentation.diagram if documentation else "",
    }
