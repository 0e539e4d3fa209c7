"""Errors as a page for people, and as JSON under /api/."""

import logging
from collections.abc import Mapping
from contextlib import suppress

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from engine.errors import BadInput, NotFound, OrbweaveError, Unavailable, printable
from engine.web.base_path import route_path
from engine.web.language import language, translate
from engine.web.templating import here, render, see_other
from engine.web.viewer import viewer

logger = logging.getLogger(__name__)


class SignInNeeded(Exception):
    pass


def _failure(request: Request, status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    if route_path(request).startswith(("/api/", "/mcp")):
        response: Response = JSONResponse({"error": message.encode(errors="replace").decode()}, status)
    else:
        if status < 500:
            with suppress(HTTPException, Unavailable):
                viewer(request)
        response = render(request, "error.html", status, status=status, message=message)
    response.headers.update(headers or {})
    return response


def _refused(request: Request, error: HTTPException) -> Response:
    message = "There is nothing at this address." if error.detail == "Not Found" else error.detail
    return _failure(request, error.status_code, message, error.headers)


def _invalid(request: Request, error: RequestValidationError) -> Response:
    first = error.errors()[0]
    cause = first["msg"].removeprefix("Value error, ")
    for subject in ("Input ", "String "):
        cause = cause.replace(subject, "it ", 1)
    message = translate(language(request), "Bad parameter {name}: {cause}.")
    return _failure(request, 400, message.format(name=first["loc"][-1], cause=cause))


def _bad_input(request: Request, error: BadInput) -> Response:
    return _failure(request, 404 if isinstance(error, NotFound) else 400, str(error))


def _unavailable(request: Request, error: OrbweaveError) -> Response:
    logger.warning("%s", printable(str(error)))
    # The cause names machines and files, so only an administrator reads it here.
    if route_path(request).startswith("/admin") and getattr(getattr(request.state, "viewer", None), "admin", False):
        return _failure(request, 503, str(error))
    message = "The index or the store can't be reached just now. Try again in a moment."
    return _failure(request, 503, message, {"retry-after": "10"})


def _sign_in(request: Request, _error: SignInNeeded) -> Response:
    section = "/" + route_path(request).split("/")[1]  # a form's own URL has no page to come back to
    return see_other("/signin", next=here(request) if request.method == "GET" else section)


def _crashed(request: Request, _error: Exception) -> Response:
    return _failure(request, 500, "Something went wrong on our side. The server's log has the cause.")


def handle_failures(app: FastAPI) -> None:
    app.exception_handler(HTTPException)(_refused)
    app.exception_handler(RequestValidationError)(_invalid)
    app.exception_handler(BadInput)(_bad_input)
    app.exception_handler(OrbweaveError)(_unavailable)
    app.exception_handler(SignInNeeded)(_sign_in)
    app.exception_handler(Exception)(_crashed)
