"""The application, and the server that runs it."""

import ipaddress
import mimetypes
import pkgutil
import secrets
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote

import uvicorn
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from morelli.collection import Collection
from morelli.errors import Advice, InputError, MorelliError, UsageError, first_line, wording_advice
from morelli.models import Model
from morelli.version import __version__
from morelli.web.guard import Guard
from morelli.web.jobs import failure
from morelli.web.paths import without_paths
from morelli.web.rendering import page
from morelli.web.state import AppState

_BY_MEANS = {
    "columns": "Columns are chosen in the preview, when the table is added.",
    "encoding": "Another can be named under “Encoding of text”, when the file is added.",
    "environment": "Whoever runs the server can change that.",
    "for_item": "To say which, give it from that item's page.",
    "ids": "Or choose under “Rows whose ids are already in the collection”.",
    "decimal_mark": "Choose under “A number such as 1,250”, and try again.",
    "label_case": "Choose under “Labels that differ only in case”, and try again.",
    "mosaic": "Else give it under “Mosaics”, with a source list.",
    "public": "The preview or Files can make it public.",
    "ra_unit": "Choose under “An RA that has no unit”, and try again.",
    "review": "Or label some under Review.",
    "search": "Search the collection to find it.",
    "sheet": "One can be named under “Sheet of a workbook”, when the file is added.",
    "size": "Give it under “Cutout width”.",
    "tune": "Start a tuning under Runs.",
    "unsigned_dec": "Choose under “A Dec of 0 with no sign”, and try again.",
}


# Python asks Windows's registry, where a script may be plain text, which a browser will not run.
for _kind, _suffix in (("text/javascript", ".js"), ("text/css", ".css"), ("image/svg+xml", ".svg")):
    mimetypes.add_type(_kind, _suffix)


class _CheckedFiles(StaticFiles):
    """Scripts import one another by bare names, so a browser must not keep an older release's."""

    def file_response(self, *arguments: Any, **keywords: Any) -> Response:
        response = super().file_response(*arguments, **keywords)
        response.headers["Cache-Control"] = "no-cache"
        return response


def create_app(
    collection: Collection,
    *,
    model: Model | str | None = None,
    token: str | None = None,
    hosts: Sequence[str] = (),
) -> FastAPI:
    """With a `token`, every request must bear it. `hosts` are further names to answer to."""
    with wording_advice(as_control):
        state = AppState(collection, model)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        state.jobs.close()

    # FastAPI's own documentation pages load scripts from elsewhere.
    app = FastAPI(
        title="Morelli",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        responses=ERRORS,
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # which only describes the guard
    )
    app.state.morelli, app.state.ticket = state, None
    for module in pkgutil.iter_modules([str(Path(__file__).with_name("routes"))]):
        router = import_module(f"morelli.web.routes.{module.name}").router
        for route in router.routes:
            route.include_in_schema = route.path.startswith("/api/")
        app.include_router(router, tags=[module.name])
    app.add_route("/docs", lambda request: page(request, "docs.html"), include_in_schema=False)
    app.mount("/static", _CheckedFiles(directory=Path(__file__).with_name("static")))
    app.mount("/swagger", _CheckedFiles(packages=[("fastapi_offline", "static")]))
    app.add_middleware(Guard, token=token, hosts=hosts)
    app.add_middleware(_advising)
    for kind in (MorelliError, OSError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _explain)
    return app


def serve(
    collection: Collection,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    model: Model | str | None = None,
    token: str | None = None,
    hosts: Sequence[str] = (),
    ready: Callable[[str], object] = print,
    browser: bool = False,
) -> None:
    """Until interrupted. Every request must bear the `token`, which is made up unless it is given.

    `ready` is told the address to open, with the token. With `browser`, it is also opened.
    """
    token = token or secrets.token_urlsafe(24)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=256)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}:{port} ({first_line(error)}).",
            Advice("Try another {}.", "port"),
        ) from error
    with listener:
        address, port = listener.getsockname()[:2]
        if not ipaddress.ip_address(address).is_loopback:
            hosts = [*hosts, host, socket.gethostname()]
        app = create_app(collection, model=model, token=token, hosts=hosts)
        app.state.morelli.finish_vectors()
        shown = f"[{host}]" if ":" in host else host
        home = f"http://{shown}:{port}/"
        ready(f"{home}?token={quote(token)}")
        if browser:
            # Other users can read a browser's command line, so its token works only once.
            app.state.ticket = secrets.token_urlsafe(24)
            opened = [f"{home}?token={app.state.ticket}"]
            threading.Thread(target=webbrowser.open, args=opened, daemon=True).start()
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
        uvicorn.Server(config).run([listener])


def _advising(app: ASGIApp) -> ASGIApp:
    async def advising(scope: Scope, receive: Receive, send: Send) -> None:
        with wording_advice(as_control):
            await app(scope, receive, send)

    return advising


def _explain(request: Request, error: Exception) -> Response:
    """Every request's error passes here."""
    collection = request.app.state.morelli.collection
    if isinstance(error, HTTPException):
        status, message = error.status_code, without_paths(str(error.detail), collection)
    elif isinstance(error, RequestValidationError):
        status, message = 422, " ".join(map(_worded, error.errors()))
    else:
        status, message = _status(error, request.method), failure(error, collection)
    if request.url.path.startswith("/api/"):
        return JSONResponse({"detail": message}, status)
    return page(request, "error.html", status=status, message=message)


def _worded(fault: Mapping[str, Any]) -> str:
    names = [part for part in fault["loc"] if isinstance(part, str)]
    return f"{names[-1]}: {fault['msg'].removeprefix('Value error, ')}."


def _status(error: Exception, method: str) -> int:
    if isinstance(error, InputError) and method == "GET":
        return 404
    if isinstance(error, InputError | UsageError):
        return 400
    return 503 if isinstance(error, MorelliError | OSError) else 500


class Refusal(BaseModel):
    """The body of every error."""

    detail: str = Field(description="What is wrong and what to do, for a person to read.")


ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": description}
    for status, description in {
        400: "A value or a file cannot be used.",
        401: "The token is missing or wrong.",
        403: "The request came from another site.",
        404: "There is no such thing.",
        413: "The request is too large.",
        422: "A field is missing, unknown or of the wrong type.",
        503: "A model or the collection's store has failed.",
    }.items()
}


def as_control(advice: Advice) -> str:
    """The library's advice for someone who has no terminal: a control of the pages, or nothing."""
    return _BY_MEANS.get(advice.means, "")
