"""Signing in and out, and the one-time links that create the first administrator or set a password."""

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from engine.errors import BadInput
from engine.store.users import accounts
from engine.web import credentials, csrf
from engine.web.csrf import Field
from engine.web.services import services
from engine.web.templating import back_to, render, see_other
from engine.web.viewer import SESSION_COOKIE, address, set_cookie, viewer

router = APIRouter(include_in_schema=False, dependencies=[Depends(csrf.protect_across_sessions)])

SPENT_SETUP_LINK = "This link was used or has expired. Sign in, or restart the server for a new one."
SPENT_PASSWORD_LINK = "This link was used or has expired. Sign in, or ask an administrator for a new one."
OTHER_NAME = "The proxy signs you in under the name that is shown, so the administrator must have that name."


def _signed_in(request: Request, session: str, path: str) -> Response:
    response = back_to(path)
    set_cookie(request, response, SESSION_COOKIE, session, credentials.SESSION_SECONDS)
    return response


def _sign_in_form(request: Request, status: int, path: str, name: str = "", error: str | None = None) -> Response:
    viewer(request)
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


def _repeated_submission(request: Request, name: str, password: str, refusal: str) -> str:
    """Sign in a user who submitted a one-time link's form twice. The first submission has already set the password."""
    try:
        return credentials.sign_in(services(request).store, name, password, address(request))
    except BadInput:
        raise HTTPException(403, refusal) from None


def _setup_form(request: Request, status: int, token: str, name: str = "", error: str | None = None) -> Response:
    with services(request).store.read() as db:
        valid = credentials.check_setup(db, token)
    if viewer(request).admin:
        return see_other("/admin")
    if not valid:
        raise HTTPException(403, SPENT_SETUP_LINK)
    return render(request, "setup.html", status, token=token, name=name, error=error)


@router.get("/setup")
def setup_page(request: Request, token: str = "") -> Response:
    return _setup_form(request, 200, token)


@router.post("/setup")
def set_up(request: Request, token: Field = "", name: Field = "", password: Field = "") -> Response:
    if viewer(request).proxied:
        return _set_up_behind_proxy(request, token, name)
    try:
        session = credentials.create_first_admin(services(request).store, token, name, password)
    except BadInput as error:
        return _setup_form(request, 400, token, name, str(error))
    return _signed_in(request, session or _repeated_submission(request, name, password, SPENT_SETUP_LINK), "/admin")


def _set_up_behind_proxy(request: Request, token: str, name: str) -> Response:
    own_name = viewer(request).name or ""
    if name.strip().casefold() != own_name.casefold():
        return _setup_form(request, 400, token, error=OTHER_NAME)
    store = services(request).store
    if not credentials.make_first_admin_of_proxy_user(store, token, own_name):
        with store.read() as db:
            user = accounts.find(db, own_name)
        if not (user and user.admin):  # they are, after a double click
            raise HTTPException(403, SPENT_SETUP_LINK)
    return see_other("/admin")


def _password_form(request: Request, status: int, token: str, error: str | None = None) -> Response:
    viewer(request)
    with services(request).store.read() as db:
        user = credentials.password_link_user(db, token)
    if user is None:
        raise HTTPException(403, SPENT_PASSWORD_LINK)
    return render(request, "set_password.html", status, token=token, user=user, error=error)


@router.get("/password")
def password_page(request: Request, token: str = "") -> Response:
    """Show the form for setting a password. That doesn't use the link up, as chat and mail programs preview links."""
    return _password_form(request, 200, token)


@router.post("/password")
def set_password(request: Request, token: Field = "", name: Field = "", password: Field = "") -> Response:
    try:
        session = credentials.use_password_link(services(request).store, token, password)
    except BadInput as error:
        return _password_form(request, 400, token, str(error))
    session = session or _repeated_submission(request, name, password, SPENT_PASSWORD_LINK)
    return _signed_in(request, session, "/account?done=password")
