"""Which objects of a context Playwright's client knows of. The driver has more."""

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
        if method == "__create__":
            self._in_driver.add(params["guid"])
            self._wire.owners[params["guid"]] = self._owner
            # A listener may be waiting for a session of its own, and no test can reach another.
            if self.hides_new_tabs and guid == self.context and params["type"] != "CDPSession":
                is_known = False
            if is_known:
                self._add(params["guid"], params["type"])
        elif method == "__dispose__" and guid == self.context:
            self._disown(self._in_driver)
            self.context = ""
        elif method != "event":  # that comes from Chromium, whose guids are another matter
            named = (one for one in params.values() if isinstance(one, dict) and "guid" in one)
            is_known = is_known and all(one["guid"] in self.kinds for one in named)
        return is_known

    def _add(self, guid: str, kind: str) -> None:
        self.kinds[guid] = kind
        if kind == "BrowserContext":
            self.context = guid

    async def close_in_the_client(self) -> None:
        make_calls_fail = self._wire.connection.disconnect(self.kinds)
        self.kinds = {}
        await self._wire.play(
            {"guid": self.context, "method": one} for one in ("close", "__dispose__")
        )
        make_calls_fail()

    def close_in_the_driver(self) -> None:
        """Do not wait. The context's last events are kept from the client."""
        context, guids = self.context, self._in_driver
        self.context, self.kinds, self._in_driver = "", {}, set()
        if context:
            self._wire.post(context, "close", lambda _: self._disown(guids))

    def _disown(self, guids: set[str]) -> None:
        for guid in guids:
            self._wire.owners.pop(guid, None)
