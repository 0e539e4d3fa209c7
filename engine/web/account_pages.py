"""Signing in and out, creating the first administrator, and a searcher's preferences."""

import re
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from engine.errors import BadInput
from engine.store.users import accounts
from engine.web import credentials, csrf, forms, language, personalization
from engine.web.csrf import Field
from engine.web.services import services
from engine.web.templating import THEME_COOKIE, render, see_other
from engine.web.viewer import SESSION_COOKIE, address, set_cookie, visitor

router = APIRouter(include_in_schema=False, dependencies=[Depends(csrf.protect)])

# Browsers read //host and /\host as another site, and skip tabs and line breaks while they do.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")
_SPENT_LINK = "This link was used or has expired. Sign in, or restart the server for a new one."


def _back_to(path: str) -> Response:
    return RedirectResponse(path if _OWN_PATH.fullmatch(path) else "/", 303)


def _signed_in(request: Request, session: str, path: str) -> Response:
    response = _back_to(path)
    set_cookie(request, response, SESSION_COOKIE, session, credentials.SESSION_SECONDS)
    return response


def _sign_in_form(request: Request, status: int, path: str, name: str = "", error: str | None = None) -> Response:
    visitor(request)
    with services(request).store.read() as db:
        has_admin = accounts.has_admin(db)
    return render(request, "signin.html", status, next=path, name=name, error=error, has_admin=has_admin)


@router.get("/signin")
def sign_in_page(request: Request, next: str = "/") -> Response:
    return _sign_in_form(request, 200, next)


@router.post("/signin")
def sign_in(request: Request, name: Field = "", password: Field = "", next: Field = "/") -> Response:
    try:
        return _signed_in(request, credentials.sign_in(services(request).store, name, password, address(request)), next)
    except BadInput as error:
        return _sign_in_form(request, 429 if isinstance(error, credentials.Throttled) else 400, next, name, str(error))


@router.post("/signout")
def sign_out(request: Request) -> Response:
    with services(request).store.write() as db:
        accounts.end_session(db, credentials.digest(request.cookies.get(SESSION_COOKIE, "")))
    response = see_other("/")
    set_cookie(request, response, SESSION_COOKIE, None)
    return response


def _setup_form(request: Request, status: int, token: str, name: str = "", error: str | None = None) -> Response:
    with services(request).store.read() as db:
        if not credentials.check_setup(db, token):
            raise HTTPException(403, _SPENT_LINK)
    return render(request, "setup.html", status, token=token, name=name, error=error)


@router.get("/setup")
def setup_page(request: Request, token: str = "") -> Response:
    return _setup_form(request, 200, token)


@router.post("/setup")
def set_up(request: Request, token: Field = "", name: Field = "", password: Field = "") -> Response:
    try:
        session = credentials.create_first_admin(services(request).store, token, name, password)
    except BadInput as error:
        return _setup_form(request, 400, token, name, str(error))
    if session is None:
        raise HTTPException(403, _SPENT_LINK)
    return _signed_in(request, session, "/admin")


@router.get("/language")
def save_language(request: Request, hl: Literal["en", "zh"], next: str = "/") -> Response:
    response = _back_to(next)
    set_cookie(request, response, language.COOKIE, hl)
    return response


@router.get("/preferences")
def preferences_page(request: Request) -> Response:
    visitor(request)
    days = services(request).store.settings.feedback_days
    return render(
        request,
        "preferences.html",
        opted_in=personalization.opted_in(request),
        taste=personalization.taste(request),
        days=days,
    )


@router.post("/preferences")
def save_preferences(
    request: Request,
    fields: forms.Fields,
    hl: Annotated[Literal["en", "zh"], Form()],
    theme: Annotated[Literal["system", "light", "dark"], Form()],
    personal_ranking: Annotated[bool, Form()] = False,
) -> Response:
    response = see_other("/preferences", done="saved")
    # A box that isn't ticked is not sent.
    edited = forms.edited({"personal_ranking": "", **fields}, ("hl", "theme", "personal_ranking"))
    if "hl" in edited:
        set_cookie(request, response, language.COOKIE, hl)
    if "theme" in edited:
        set_cookie(request, response, THEME_COOKIE, None if theme == "system" else theme)
    if "personal_ranking" in edited and personal_ranking != personalization.opted_in(request):
        set_cookie(request, response, personalization.COOKIE, personalization.EMPTY if personal_ranking else None)
    return response


@router.post("/preferences/clear")
def clear_history(request: Request) -> Response:
    response = see_other("/preferences", done="cleared")
    if personalization.opted_in(request):
        set_cookie(request, response, personalization.COOKIE, personalization.EMPTY)
    return response
