"""The messages between Playwright's client and its driver, and the contexts that take part in them.

Every call of any API passes here, so no new method can go unnoticed.
"""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from itertools import count
from typing import Any, NamedTuple, Protocol

Message = dict[str, Any]
"""A call has an `id`, a `guid` and a `method`. A reply has the first, and an event the others."""
Handler = Callable[[Message], None]


class Connection(NamedTuple):
    to_driver: Handler
    to_client: Handler
    disconnect: Callable[[Iterable[str]], Callable[[], None]]
    """Takes the guids of the client's objects. Returns what makes their calls fail as closed."""
    loop: asyncio.AbstractEventLoop


class Owner(Protocol):
    """Takes the calls to some of Playwright's objects, and their events."""

    def on_call(self, call: Message) -> None: ...

    def on_event(self, event: Message) -> None: ...


class Refused(Exception):
    """The driver replied to one of Trivet's own calls with an error."""


class Wire:
    def __init__(self, tap: Callable[[Handler, Handler], Connection]) -> None:
        self.owners: dict[str, Owner] = {}
        """By the guid of an object."""
        self._on_reply: dict[object, Handler] = {}
        self._ids = count(1)
        self._tasks: set[asyncio.Task[None]] = set()
        self.connection = tap(self._from_client, self._from_driver)

    def forward(self, call: Message, on_reply: Handler | None = None) -> None:
        """Send a call. `on_reply` gets the reply in the client's place."""
        if on_reply:
            self._on_reply[call["id"]] = on_reply
        self.connection.to_driver(call)

    def post(self, guid: str, method: str, on_reply: Handler, /, **params: object) -> None:
        """Make a call of which the client knows nothing."""
        call = {"id": f"trivet@{next(self._ids)}", "guid": guid, "method": method, "params": params}
        self.forward({**call, "metadata": {"internal": True, "timeout": 0}}, on_reply)

    async def ask(self, guid: str, method: str, /, **params: object) -> Any:
        replies: asyncio.Queue[Message] = asyncio.Queue()
        self.post(guid, method, replies.put_nowait, **params)
        reply = await replies.get()
        if "error" in reply:
            raise Refused(method)
        return reply.get("result", {})

    async def play(self, messages: Iterable[Message]) -> None:
        """The client expects a turn of the loop after each, as it gets with the driver's."""
        for message in messages:
            self.connection.to_client(message)
            await asyncio.sleep(0)

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = self.connection.loop.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _from_client(self, call: Message) -> None:
        owner = self.owners.get(call["guid"])
        if owner:
            owner.on_call(call)
        else:
            self.connection.to_driver(call)

    def _from_driver(self, message: Message) -> None:
        if message.get("id"):
            self._on_reply.pop(message["id"], self.connection.to_client)(message)
        elif message["guid"] in self.owners:
            self.owners[message["guid"]].on_event(message)
        else:
            self.connection.to_client(message)
