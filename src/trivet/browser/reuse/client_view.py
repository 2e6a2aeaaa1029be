"""Which objects of a context Playwright's client knows of. The driver has more."""

from collections.abc import Callable

from trivet.browser.reuse.wire import Message, Owner, Wire


class ClientView:
    def __init__(self, wire: Wire, owner: Owner, browser: str) -> None:
        self._wire, self._owner, self._browser = wire, owner, browser
        self.context = ""
        """The context's guid."""
        self.kinds: dict[str, str] = {}
        """By guid, the type of each object that the running test has."""
        self.hides_new_tabs = False
        self._in_driver: set[str] = set()

    def admit(self, event: Message) -> bool:
        """Return whether the client may hear of this. It would fail on an unknown object."""
        guid, method, params = event["guid"], event["method"], event.get("params") or {}
        is_known = guid in self.kinds or guid == self._browser
        if method != "__create__":
            named = (one for one in params.values() if isinstance(one, dict) and "guid" in one)
            is_from_chromium = method == "event"  # whose guids are another matter
            return is_known and (
                is_from_chromium or all(one["guid"] in self.kinds for one in named)
            )
        self._in_driver.add(params["guid"])
        self._wire.owners[params["guid"]] = self._owner
        if not is_known or (self.hides_new_tabs and guid == self.context):
            return False
        self.kinds[params["guid"]] = params["type"]
        if params["type"] == "BrowserContext":
            self.context = params["guid"]
        return True

    async def close_in_the_client(self) -> None:
        make_calls_fail = self._wire.connection.disconnect(self.kinds)
        self.kinds = {}
        await self._wire.play(
            {"guid": self.context, "method": one} for one in ("close", "__dispose__")
        )
        make_calls_fail()

    def close_in_the_driver(self) -> None:
        """Do not wait. The context's last events go nowhere."""
        wire, guids = self._wire, self._in_driver

        def on_closed(_: Message) -> None:
            for guid in guids:
                del wire.owners[guid]

        if self.context:
            wire.owners.update(dict.fromkeys(guids, _Nowhere(wire, guids.add)))
            wire.post(self.context, "close", on_closed)
        self.context, self.kinds, self._in_driver = "", {}, set()


class _Nowhere:
    def __init__(self, wire: Wire, on_created: Callable[[str], None]) -> None:
        self._wire, self._on_created = wire, on_created

    def on_call(self, call: Message) -> None:
        self._wire.connection.to_driver(call)

    def on_event(self, event: Message) -> None:
        if event["method"] == "__create__":
            self._on_created(event["params"]["guid"])
            self._wire.owners[event["params"]["guid"]] = self
