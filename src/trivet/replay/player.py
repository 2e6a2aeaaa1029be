"""Chooses the recorded response for each request, and says what a page did differently."""

import threading
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from trivet.findings import Code, Finding
from trivet.replay.exchange import Exchange, Key, Matching, Values
from trivet.support.text import counted, first_few, shortened

_SHOWN = 5


class NotRecorded(Exception):
    """The message says why the recording has no response for a request."""


class Player:
    def __init__(
        self, recorded: Sequence[Exchange], matching: Matching, patience: float = 2
    ) -> None:
        """A read that has overtaken a write which it followed waits `patience` seconds for it."""
        self._recorded, self._matching, self._patience = recorded, matching, patience
        self._by_key: dict[Key, list[int]] = {}
        for index, exchange in enumerate(recorded):
            self._by_key.setdefault(matching.key(exchange), []).append(index)
        is_due = [matching.is_write(one) and not one.is_late for one in recorded]
        self._unsent = [index for index, due in enumerate(is_due) if due]
        self._writes_so_far = list(accumulate(is_due))
        self._latest_write, self._unknown = -1, 0
        self._used: Counter[Key] = Counter()
        self._turn = threading.Condition()

    @property
    def awaits_writes(self) -> bool:
        return bool(self._unsent)

    def answer(self, request: Exchange) -> Exchange:
        key = self._matching.key(request)
        if key not in self._by_key:
            self._unknown += 1
            if self._unknown > _SHOWN:  # finding the nearest takes time, and few would be read
                raise NotRecorded("More requests are not in the recording.")
            raise NotRecorded(not_recorded(request, self._recorded, self._matching))
        with self._turn:
            if self._matching.is_write(request):
                return self._recorded[self._next_write(request, key)]
            return self._recorded[self._next_read(request, key)]

    def unsent_writes(self) -> list[Finding]:
        return [write_not_sent(self._recorded[index]) for index in list(self._unsent)]

    def _next_write(self, request: Exchange, key: Key) -> int:
        indexes = self._by_key[key]
        if self._used[key] == len(indexes):
            raise NotRecorded(
                f"{request} was sent more often than the {counted(len(indexes), 'time')} in the "
                "recording. If it changes nothing, add its path to replay.reads."
            )
        index = indexes[self._used[key]]
        self._used[key] += 1
        if index in self._unsent:
            self._unsent.remove(index)
            self._latest_write = max(self._latest_write, index)
            self._turn.notify_all()
        return index

    def _next_read(self, request: Exchange, key: Key) -> int:
        """Give in order the responses that followed the writes so far. The last one repeats."""

        def reached() -> list[int]:
            return [one for one in self._by_key[key] if not self._unsent or one < self._unsent[0]]

        def is_settled() -> bool:
            indexes = reached()
            if not indexes:
                return False
            last, *later = (self._recorded[one] for one in self._by_key[key][len(indexes) - 1 :])
            is_current = indexes[-1] > self._latest_write
            return is_current or not later or later[0].response == last.response

        self._turn.wait_for(is_settled, self._patience)
        indexes = reached()
        if not indexes:
            write = self._recorded[self._unsent[0]]
            raise NotRecorded(f"{request} was recorded only after {write}, which was not yet sent.")
        writes = [self._writes_so_far[index] for index in indexes]
        position = min(max(self._used[key], writes.index(writes[-1])), len(indexes) - 1)
        self._used[key] = position + 1
        return indexes[position]


def says_the_same(old: Sequence[Exchange], new: Sequence[Exchange], matching: Matching) -> bool:
    """Whether a replay of `old` gives what `new` has, and `old` has nothing more."""

    def essence(exchange: Exchange) -> tuple[Key, Key]:
        return matching.key(exchange), frozenset(matching.of_response(exchange).items())

    player = Player(old, matching, patience=0)
    try:
        replayed = [essence(player.answer(exchange)) for exchange in new]
    except NotRecorded:
        return False
    is_whole = set(replayed) == set(map(essence, old)) and not player.awaits_writes
    return is_whole and replayed == list(map(essence, new))


def write_not_sent(write: Exchange) -> Finding:
    message = f"The recording has {write}, which the page did not send."
    return Finding(code=Code.WRITE_NOT_SENT, message=message)


def not_recorded(request: Exchange, recorded: Sequence[Exchange], matching: Matching) -> str:
    """Describe a request that has no recording, and how the nearest one differs from it."""
    if not recorded:
        return f"{request} was sent, and there is no recording."
    sent = matching.of_request(request)

    def likeness(exchange: Exchange) -> tuple[float, bool, int]:
        other = matching.of_request(exchange)
        alike = SequenceMatcher(None, sent["path"], other["path"]).ratio()
        return alike, sent["method"] == other["method"], -len(sent.items() ^ other.items())

    nearest = max(recorded, key=likeness)
    lines = first_few(_differences(sent, matching.of_request(nearest)), _SHOWN, "\n    ")
    return f"{request} is not in the recording. The nearest is {nearest}:\n    {lines}"


def _differences(sent: Values, recorded: Values) -> list[str]:
    def shown(values: Values, name: str) -> str:
        return shortened(values.get(name, "nothing"), 100)

    names = (name for name in sent | recorded if sent.get(name) != recorded.get(name))
    return [f"{one}: sent {shown(sent, one)}, recorded {shown(recorded, one)}" for one in names]
