"""The ways of deploying Fleet, and the capabilities that each provides."""

OPERATIONAL_TARGET = "operational-target"  # a reconciler runs, so revisions have targets

SURFACES: dict[str, frozenset[str]] = {
    "full": frozenset({OPERATIONAL_TARGET}),
    "lite": frozenset(),
    "compose": frozenset(),
    "kind": frozenset({OPERATIONAL_TARGET}),
}
