"""What becomes of the requests of one test or fixture: a replay, or a relay to the back end."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from trivet.config.fixed import FixedSuite
from trivet.findings import Code, Finding
from trivet.replay import drift, har
from trivet.replay.exchange import SUITE, Exchange, Matching
from trivet.replay.placeholders import Placeholders
from trivet.replay.player import NotRecorded, Player
from trivet.support.origins import decoded_path

if TYPE_CHECKING:
    from trivet.replay.back_end import BackEnd

_QUIET_SECONDS = 0.25
_POLLING_SECONDS = 1
"""How long a recording waits for a quiet moment, which a page that polls may never have."""


class Refused(Exception):
    """The page gets no real response. The session has the finding."""


@dataclass
class Setting:
    """What a test's session shares with those of its fixtures."""

    suite: FixedSuite
    matching: Matching
    placeholders: Placeholders
    record_command: str
    pause: Callable[[], None]
    """Waits a moment, during which the test's own routes go on working."""


class Session:
    def __init__(self, setting: Setting, recorded: Sequence[Exchange]) -> None:
        self.setting, self.recorded = setting, recorded
        self.is_used = False
        self.is_settled = False
        """Whether the body of the test or fixture has passed, and its last requests have come."""
        self.closed = threading.Event()
        self._faults: list[Finding] = []

    def answer(self, request: Exchange) -> Exchange:
        raise NotImplementedError

    def settle(self) -> None:
        raise NotImplementedError

    def findings(self) -> list[Finding]:
        again = f"If the change is intended, run: {self.setting.record_command}"
        if not self.recorded:
            again = f"Record it with: {self.setting.record_command}"
        stale = [one.model_copy(update={"hint": again}) for one in self._differences()]
        return [*self._faults, *stale]

    def refuse_stream(self, request: Exchange) -> Refused:
        return self._refuse(request, "opens a WebSocket or an event stream, which is not replayed")

    def _differences(self) -> list[Finding]:
        raise NotImplementedError

    def _refuse(self, request: Exchange, reason: str, hint: str = "") -> Refused:
        [safe] = self.setting.placeholders.hide([request])
        message = f"{safe} {reason}."
        self._faults.append(Finding(code=Code.REPLAY_REFUSED, message=message, hint=hint))
        return Refused(message)

    def _wait_while(self, is_busy: Callable[[], bool]) -> None:
        deadline = time.monotonic() + self.setting.suite.pending_requests_timeout
        while is_busy() and time.monotonic() < deadline:
            self.setting.pause()


class Replay(Session):
    def __init__(self, setting: Setting, recorded: Sequence[Exchange]) -> None:
        super().__init__(setting, recorded)
        self._player = Player(recorded, setting.matching)
        self._missing: list[Finding] = []

    def answer(self, request: Exchange) -> Exchange:
        placeholders = self.setting.placeholders
        try:
            found = self._player.answer(*placeholders.hide([request]))
        except NotRecorded as reason:
            self._missing.append(Finding(code=Code.REQUEST_NOT_RECORDED, message=str(reason)))
            raise Refused(str(reason)) from None
        if not found.status:
            self.closed.wait()
            raise Refused("It had no response in the recording either.")
        return replace(found, response=placeholders.restore(found.response))

    def settle(self) -> None:
        self._wait_while(lambda: self._player.awaits_writes and not self._missing)
        self.is_settled = True

    def _differences(self) -> list[Finding]:
        if self.is_settled and not self._missing:  # or else it is their consequence
            return self._player.unsent_writes()
        return list(self._missing)


class Relay(Session):
    """Sends requests to the back end. With `is_check`, it compares them with the recording."""

    def __init__(
        self, setting: Setting, recorded: Sequence[Exchange], back_end: "BackEnd", is_check: bool
    ) -> None:
        super().__init__(setting, recorded)
        self.back_end, self._is_check = back_end, is_check
        self.exchanges: list[Exchange] = []
        self.has_written = False
        self._unanswered: set[int] = set()
        self._last_event = time.monotonic()
        self._lock = threading.Lock()

    def answer(self, request: Exchange) -> Exchange:
        import httpx  # slow to import, and a replay does not need it

        if self.setting.matching.is_write(request):
            self._allow_write(request)
        with self._lock:
            index = len(self.exchanges)
            self.exchanges.append(replace(request, is_late=self.is_settled))
        path = decoded_path(request.url)
        if not any(fnmatchcase(path, glob) for glob in self.setting.suite.long_polls):
            self._unanswered.add(index)
        try:
            answered = self.exchanges[index] = self.back_end.send(self.exchanges[index])
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            hint = "Check that the back end runs, and look at its output."
            raise self._refuse(
                request, f"got no response from the back end: {error}", hint
            ) from None
        finally:
            self._last_event = time.monotonic()
            self._unanswered.discard(index)
        if "text/event-stream" in answered.response.header("content-type"):
            raise self.refuse_stream(request)
        return answered

    def settle(self) -> None:
        """A replay is faster, so its page may get further before the test ends than this one."""
        ended = self._last_event = time.monotonic()

        def is_busy() -> bool:
            quiet_at = min(self._last_event + _QUIET_SECONDS, ended + _POLLING_SECONDS)
            return bool(self._unanswered) or time.monotonic() < quiet_at

        self._wait_while(is_busy)
        self.is_settled = True

    def let_responses_arrive(self) -> None:
        self._wait_while(lambda: bool(self._unanswered))

    def _allow_write(self, request: Exchange) -> None:
        suite = self.setting.suite
        is_ours = self.back_end.is_ours and request.url.startswith(f"{SUITE}/")
        if not (is_ours or (suite.replay and suite.replay.allow_writes)):
            hint = (
                f"If its data may be changed, add replay.allow_writes = true to {suite.heading}. "
                "If the request changes nothing, add its path to replay.reads."
            )
            reason = "was not sent, as it writes to a server that this run did not start"
            raise self._refuse(request, reason, hint)
        self.has_written = True

    def _differences(self) -> list[Finding]:
        if not self._is_check:
            return []
        today = self.setting.placeholders.hide(list(self.exchanges))
        found = list(drift.compare(self.recorded, today, self.setting.matching))
        if self.is_settled and not found:
            found += drift.unsent_writes(self.recorded, today, self.setting.matching)
        return found


def save_recordings(relays: Mapping[Path, Relay], folder: Path) -> Iterator[Path]:
    """Write a test's recording, which comes first, and its fixtures'. Yield those that changed."""
    own, *of_fixtures = relays
    test, placeholders = relays[own], relays[own].setting.placeholders
    for file in of_fixtures:  # first, as the test uses the tokens that they were given
        placeholders.learn(relays[file].exchanges, file.stem)
    keys = test.back_end.secret_keys()
    if keys:  # in the order of their use, so that each has the same number in every run
        keys.sort(key=repr(test.exchanges).find)
    placeholders.learn(test.exchanges, keys=keys)
    safe = {file: placeholders.for_a_file(list(one.exchanges)) for file, one in relays.items()}
    is_new = har.save(own, folder, safe[own], test.setting.matching)
    if is_new:
        yield own
    for file in of_fixtures:  # a new recording moves the page's clock, perhaps past their tokens
        if har.save(file, folder, safe[file], test.setting.matching, renew=is_new):
            yield file
