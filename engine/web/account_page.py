"""A user's own account: their groups, their password and their API tokens."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from engine.errors import BadInput
from engine.store.crawl import sites
from engine.store.users import accounts
from engine.store.users.accounts import User
from engine.web import credentials, csrf, token_forms
from engine.web.csrf import Field
from engine.web.error_pages import SignInNeeded
from engine.web.services import services
from engine.web.templating import render, see_other
from engine.web.viewer import SESSION_COOKIE, address, viewer

router = APIRouter(prefix="/account", include_in_schema=False, dependencies=[Depends(csrf.protect)])

WRONG_PASSWORD = "The current password is wrong."
NO_ACCOUNT = "You have no account here. Ask an administrator for one."
NOT_WITH_A_TOKEN = "An API token can't manage its account. Sign in with a browser."


def _user_if_any(request: Request) -> User | None:
    """The signed-in user's account. None for someone whom a proxy signed in, and who has no account."""
    asking = viewer(request)
    if asking.name is None:
        raise SignInNeeded
    if asking.by_token:  # a limited token could otherwise make one with no limits
        raise HTTPException(403, NOT_WITH_A_TOKEN)
    with services(request).store.read() as db:
        return accounts.find(db, asking.name)


def _user(request: Request) -> User:
    if user := _user_if_any(request):
        return user
    raise HTTPException(403, NO_ACCOUNT)


OwnUser = Annotated[User, Depends(_user)]


def _page(request: Request, user: User | None, status: int = 200, **outcome: Any) -> Response:
    with services(request).store.read() as db:
        protected = [site.name for site in sites.every(db) if not site.public and viewer(request).may_see(site)]
        tokens = token_forms.shown_values(db, user) if user else {}
    return render(request, "account.html", status, user=user, protected=protected, **tokens, **outcome)


@router.get("")
def account_page(request: Request) -> Response:
    return _page(request, _user_if_any(request))


@router.post("/password")
def change_password(request: Request, user: OwnUser, current: Field = "", password: Field = "") -> Response:
    store = services(request).store
    try:
        credentials.authenticate(store, user.name, current, address(request))
    except credentials.Throttled as error:
        return _page(request, user, 429, password_error=str(error))
    except BadInput:
        return _page(request, user, 400, password_error=WRONG_PASSWORD)
    try:
        password_hash = credentials.hash_password(password)
    except BadInput as error:
        return _page(request, user, 400, password_error=str(error))
    with store.write() as db:
        credentials.set_password(db, user, password_hash, keep_session=request.cookies.get(SESSION_COOKIE, ""))
    return see_other("/account", done="password")


router.include_router(token_forms.routes(_user, _page, lambda _: "/account"))
