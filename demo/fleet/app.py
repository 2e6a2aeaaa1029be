"""The application: the Product API and the front end's files."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from fleet import reads, writes
from fleet.errors import refusal_for
from fleet.settings import Settings
from fleet.state import State, find

FRONT_END = Path(__file__).with_name("web")


def packaged_files(settings: Settings) -> dict[str, Path]:
    """What the front end loads from /packages/: files that are installed, not kept with Fleet."""
    font = files("fontpkg_figtree") / "files" / "Figtree[wght].ttf"
    return {"figtree.ttf": Path(str(font)), "mermaid.js": settings.mermaid}


def create_app(settings: Settings) -> FastAPI:
    state = State(settings)

    async def rebuild_for_ever() -> None:
        while True:
            await asyncio.sleep(settings.interval)
            try:
                state.rebuild()
            except Exception:  # or this task would end, and Fleet would show old data for good
                logging.exception("A snapshot could not be built.")

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        rebuilding = asyncio.create_task(rebuild_for_ever())
        yield
        rebuilding.cancel()
        state.store.close()

    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(title="Fleet", lifespan=lifespan, docs_url=None, redoc_url=None)
    app.state.fleet = state

    @app.exception_handler(HTTPException)
    async def refuse(_: Request, error: HTTPException) -> JSONResponse:
        return JSONResponse(
            {"snapshot": state.snapshot.id, "detail": error.detail}, error.status_code
        )

    @app.exception_handler(RequestValidationError)
    async def refuse_invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        return await refuse(request, HTTPException(422, refusal_for(error.errors()[0])))

    @app.get("/healthz")
    async def healthz() -> dict[str, str]:
        return {"snapshot": state.snapshot.id}

    @app.get("/packages/{name}", include_in_schema=False)
    async def packaged_file(name: str) -> FileResponse:
        return FileResponse(find(packaged_files(settings), name))

    app.include_router(reads.router)
    app.include_router(writes.router)
    app.mount("/", StaticFiles(directory=FRONT_END, html=True))
    return app
