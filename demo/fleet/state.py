"""The running application's state. Handlers are all async, so none of it needs a lock."""

from collections.abc import Mapping
from itertools import count
from typing import Annotated, TypeVar

from fastapi import Depends, HTTPException, Request

from fleet.model import Answer, Entity, Item
from fleet.settings import Settings
from fleet.snapshot import Snapshot
from fleet.store import Store

Named = TypeVar("Named", bound=Entity)


class State:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings.data / "fleet.sqlite")
        self._numbers = count(1)
        self.rebuild()

    def rebuild(self) -> None:
        self.snapshot = Snapshot(next(self._numbers), self.settings, self.store)

    def answer(self, item: Item) -> Answer[Item]:
        return Answer(snapshot=self.snapshot.id, item=item)


async def _state_of(request: Request) -> State:
    state: State = request.app.state.fleet
    return state


Fleet = Annotated[State, Depends(_state_of)]


def by_name(entities: Mapping[str, Named]) -> dict[str, Named]:
    return {entity.name: entity for entity in entities.values()}


def find(entities: Mapping[str, Item], key: str) -> Item:
    if key not in entities:
        raise HTTPException(404, "Fleet holds nothing under this key.")
    return entities[key]
