"""Puts the web application together: the guard, the JSON API and the built pages."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from gleanline import __version__
from gleanline.api import Catalog, ConflictError
from gleanline.errors import GleanlineError, UsageError
from gleanline.repository.store import Repository
from gleanline.settings import Workspace
from gleanline.settings.viewer import ViewerSettings
from gleanline.viewer.guard import Guard, is_loopback
from gleanline.viewer.routes import router
from gleanline.viewer.tokens import Tokens

# On Windows these come from the registry, where other programs often make them text/plain.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".woff2": "font/woff2"}


def application(workspace: Workspace, repository: Repository, settings: ViewerSettings) -> FastAPI:
    for suffix, media_type in _TYPES.items():
        mimetypes.add_type(media_type, suffix)
    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(
        title="Gleanline", version=__version__, openapi_url="/api/openapi.json", docs_url=None, redoc_url=None
    )
    app.state.catalog = Catalog(repository, workspace.settings)
    app.include_router(router)
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    if settings.names or not is_loopback(settings.host):  # on one machine it only costs time
        app.add_middleware(GZipMiddleware, minimum_size=20_000, compresslevel=1)
    app.add_middleware(Guard, settings=settings, tokens=Tokens(workspace))
    app.exception_handler(GleanlineError)(_explain)
    app.exception_handler(RequestValidationError)(_explain_parameters)
    return app


def _explain(_: Request, error: GleanlineError) -> JSONResponse:
    status = 409 if isinstance(error, ConflictError) else 400 if isinstance(error, UsageError) else 503
    return JSONResponse({"detail": str(error)}, status)


def _explain_parameters(_: Request, error: RequestValidationError) -> JSONResponse:
    problems = [f"{'.'.join(map(str, problem['loc'][1:])) or 'body'}: {problem['msg']}." for problem in error.errors()]
    return JSONResponse({"detail": " ".join(problems[:5])}, 422)
