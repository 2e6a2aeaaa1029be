"""The Product API's questions. None takes a query, so each answer can be kept as a static file."""

import secrets
from typing import Annotated, Any

from fastapi import APIRouter, Cookie, Path, Response

from fleet import model
from fleet.comparison import compare
from fleet.model import Answer, Page
from fleet.state import Fleet, by_name, find

PAGE_SIZE = 10
COLLECTIONS: dict[str, Any] = {
    "services": model.Service,
    "revisions": model.Revision,
    "targets": model.Target,
    "edges": model.Edge,
    "sources": model.Source,
    "alerts": model.Alert,
}

router = APIRouter(prefix="/api")


def _add_collection(name: str, entity: Any) -> None:
    @router.get(f"/{name}/page/{{number}}", response_model=Page[entity], name=f"list {name}")
    async def page(number: Annotated[int, Path(ge=1)], fleet: Fleet, response: Response) -> object:
        items = list(getattr(fleet.snapshot, name).values())
        end = number * PAGE_SIZE
        following = f"/api/{name}/page/{number + 1}" if end < len(items) else None
        if following:
            response.headers["Link"] = f'<{following}>; rel="next"'
        shown = items[end - PAGE_SIZE : end]
        return Page(snapshot=fleet.snapshot.id, items=shown, total=len(items), next=following)

    @router.get(f"/{name}/{{key}}", response_model=Answer[entity], name=f"one of {name}")
    async def one(key: str, fleet: Fleet) -> object:
        return fleet.answer(find(getattr(fleet.snapshot, name), key))

    @router.get(f"/{name}/named/{{wanted:path}}", response_model=Answer[entity], name=name)
    async def named(wanted: str, fleet: Fleet) -> object:
        return fleet.answer(find(by_name(getattr(fleet.snapshot, name)), wanted))


for _name, _entity in COLLECTIONS.items():
    _add_collection(_name, _entity)


@router.get("/comparisons/{before}/{after}")
async def comparison(before: str, after: str, fleet: Fleet) -> Answer[model.Comparison]:
    revisions = fleet.snapshot.revisions
    return fleet.answer(compare(find(revisions, before), find(revisions, after)))


@router.get("/session")
async def session(
    fleet: Fleet, response: Response, fleet_csrf: Annotated[str, Cookie()] = ""
) -> Answer[model.Session]:
    token = fleet_csrf or secrets.token_urlsafe()
    response.set_cookie("fleet_csrf", token, httponly=True, samesite="strict")
    domain, read_only = fleet.settings.domain, fleet.settings.read_only
    return fleet.answer(model.Session(domain=domain, csrf_token=token, read_only=read_only))
