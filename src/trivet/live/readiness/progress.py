"""Decides whether the readiness gate has passed, and explains why if it has not."""

from dataclasses import dataclass, field
from typing import Any

from trivet.live.readiness.facts import Fact
from trivet.live.readiness.polling_round import Round


@dataclass
class GateProgress:
    facts: int
    snapshots_wanted: int | None
    """None where responses carry no snapshot id."""

    latest: Round = field(default_factory=Round)
    held_on: set[str] = field(default_factory=set)
    last_responses: dict[Fact[Any], str] = field(default_factory=dict)
    rounds: int = 0
    mixed: int = 0
    timed_out_at: str | None = None

    def add(self, result: Round) -> bool:
        """Record a round, and return whether the gate has now passed."""
        self.rounds += 1
        self.last_responses |= result.last_responses
        if result.timed_out_at and self.rounds > 1:
            # Ignore this round, which reports as unmet every fact that it had no time to check.
            self.timed_out_at = result.timed_out_at
            return False
        if len(result.snapshots) > 1:
            self.mixed += 1
            if self.mixed == self.rounds:
                self.latest = result  # nothing better to show yet
            return False
        self.latest = result
        if result.unmet:
            self.held_on.clear()
            return False
        self.held_on |= result.snapshots
        return self.snapshots_wanted is None or len(self.held_on) >= self.snapshots_wanted

    def summary(self) -> str:
        """Return one line, such as `3 of 5 facts`."""
        line = f"{len(self.latest.met)} of {self.facts} facts"
        if self.snapshots_wanted and not self.latest.unmet:
            line += f", on {len(self.held_on)} of {self.snapshots_wanted} snapshots"
        return line

    def explanation(self) -> str:
        """List each unmet fact with its reason and last response, then any snapshot problems."""
        lines = []
        for fact, reason in self.latest.unmet.items():
            lines.append(f"  unmet: {fact.name}: {reason}")
            if fact in self.last_responses:
                lines.append(f"    last response: {self.last_responses[fact]}")
        if self.held_on:
            lines.append(f"  The facts held only on: {', '.join(sorted(self.held_on))}.")
        if self.mixed:
            share = f"{self.mixed} of {self.rounds}"
            lines.append(f"  {share} rounds mixed snapshots and were discarded.")
        if self.timed_out_at:
            lines.append(f"  The time ran out during a further round, at {self.timed_out_at}.")
        return "\n".join(lines)
