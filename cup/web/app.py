"""Puts the API, the page and the guard together."""

import mimetypes
import re
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from cup.errors import CupError, PassingFault
from cup.serving.errors import NotFound
from cup.web.guard import Guard
from cup.web.live import LiveModel
from cup.web.routes import api_routes

STATIC = Path(__file__).with_name("static")
FAULTS_NAMED = 3
# Somebody who sends a file over HTTP cannot change the settings that it is read with.
COMMAND_LINE_ADVICE = re.compile(r"(?<=\.) [^.]*--set .*")


def create_app(live: LiveModel, token: str | None = None) -> FastAPI:
    # FastAPI's pages for browsing the description load their scripts from another site.
    app = FastAPI(title="CUP", summary="Recommendations from concise profiles.", docs_url=None, redoc_url=None)
    app.include_router(api_routes(live))
    mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise, and browsers then refuse modules
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_middleware(Guard, token=token)

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    @app.exception_handler(CupError)
    async def refuse(request: Request, error: CupError) -> JSONResponse:
        status = 404 if isinstance(error, NotFound) else 503 if isinstance(error, PassingFault) else 400
        return JSONResponse({"detail": COMMAND_LINE_ADVICE.sub("", str(error))}, status)

    @app.exception_handler(RequestValidationError)
    async def explain(request: Request, error: RequestValidationError) -> JSONResponse:
        if isinstance(error.body, bytes):
            return JSONResponse({"detail": "Send JSON, with the header `Content-Type: application/json`."}, 415)
        return JSONResponse({"detail": " ".join(map(_fault, error.errors()[:FAULTS_NAMED]))}, 422)

    if token:
        description = app.openapi()
        description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        description["security"] = [{"token": []}]
    return app


def _fault(error: dict[str, Any]) -> str:
    """The value is never quoted, as it may be huge."""
    if error["type"] == "json_invalid":
        return f"The body is not JSON: {error['ctx']['error']} at character {error['loc'][1]}."
    place = ".".join(map(str, error["loc"][1:] or error["loc"]))[:100].encode(errors="replace").decode()
    cause = "there is no such parameter" if error["type"] == "extra_forbidden" else error["msg"]
    return f"{place}: {cause.removeprefix('Value error, ')}."
