"""The gate's decision: whether the rounds so far are enough, and what to say if not."""

from dataclasses import dataclass, field
from typing import Any

from trivet.live.readiness.facts import Fact
from trivet.live.readiness.polling_round import Round


@dataclass
class GateProgress:
    """The rounds that count towards opening the gate."""

    facts: int
    snapshots_wanted: int | None
    """None where answers carry no snapshot id."""

    latest: Round = field(default_factory=Round)
    held_on: set[str] = field(default_factory=set)
    last_answers: dict[Fact[Any], str] = field(default_factory=dict)
    rounds: int = 0
    mixed: int = 0
    cut_at: str | None = None

    def add(self, played: Round) -> bool:
        """Count a round, and say whether it opens the gate."""
        self.rounds += 1
        self.last_answers |= {fact: why.answer for fact, why in played.unmet.items() if why.answer}
        if played.cut_at and self.rounds > 1:
            # It would call unmet every fact that it had no time to ask about.
            self.cut_at = played.cut_at
            return False
        if len(played.snapshots) > 1:
            self.mixed += 1
            if self.mixed == self.rounds:
                self.latest = played  # nothing better to show yet
            return False
        self.latest = played
        if played.unmet:
            self.held_on.clear()
            return False
        self.held_on |= played.snapshots
        return self.snapshots_wanted is None or len(self.held_on) >= self.snapshots_wanted

    def progress(self) -> str:
        """One line, such as `3 of 5 facts`."""
        line = f"{len(self.latest.met)} of {self.facts} facts"
        if self.snapshots_wanted and not self.latest.unmet:
            line += f", on {len(self.held_on)} of {self.snapshots_wanted} snapshots"
        return line

    def explanation(self) -> str:
        """Each unmet fact with its reason and last answer, then the trouble with snapshots."""
        lines = []
        for fact, unmet in self.latest.unmet.items():
            lines.append(f"  unmet: {fact.name}: {unmet.reason}")
            if fact in self.last_answers:
                lines.append(f"    last answer: {self.last_answers[fact]}")
        if self.held_on:
            lines.append(f"  The facts held only on: {', '.join(sorted(self.held_on))}.")
        if self.mixed:
            lines.append(
                f"  {self.mixed} of {self.rounds} rounds mixed snapshots and were discarded."
            )
        if self.cut_at:
            lines.append(f"  The time ran out during a further round, at {self.cut_at}.")
        return "\n".join(lines)
