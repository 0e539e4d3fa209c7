"""The users, their groups and tokens, and the one-time links at which they set a password."""

import time
from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from engine.errors import BadInput
from engine.store.users import accounts
from engine.store.users.accounts import User
from engine.web import credentials, forms, token_forms, user_changes
from engine.web.csrf import Field
from engine.web.page_access import PathId
from engine.web.services import services
from engine.web.templating import origin, render, see_other
from engine.web.viewer import viewer

router = APIRouter(prefix="/users")

NOT_SURE = "Tick the box to remove the user."


def _user(request: Request, user_id: PathId) -> User:
    with services(request).store.read() as db:
        if user := accounts.get(db, user_id):
            return user
    raise HTTPException(404)


KnownUser = Annotated[User, Depends(_user)]


def _list_page(request: Request, typed: Mapping[str, str], error: str | None = None) -> Response:
    store = services(request).store
    with store.read() as db:
        members, sites = accounts.members(db), user_changes.sites_by_group(db)
        return render(
            request,
            "console/users.html",
            400 if error else 200,
            users=[(user, len(accounts.token_labels(db, user))) for user in accounts.every(db)],
            links=accounts.password_link_expiries(db, time.time()),
            groups=[(name, members.get(name, []), sites.get(name, [])) for name in sorted(members.keys() | sites)],
            proxy_names_groups=bool(store.settings.proxy_groups_header),
            typed=typed,
            error=error,
        )


def _user_page(
    request: Request, user: User, status: int = 200, typed: Mapping[str, str] | None = None, **outcome: Any
) -> Response:
    with services(request).store.read() as db:
        return render(
            request,
            "console/user.html",
            status,
            user=user,
            typed=typed or forms.as_shown(_as_typed(user)),
            sites_by_group=user_changes.sites_by_group(db),
            link_expires=accounts.password_link_expiries(db, time.time()).get(user.id),
            link_days=credentials.LINK_DAYS,
            **token_forms.shown_values(db, user),
            **outcome,
        )


def _as_typed(user: User) -> dict[str, str]:
    return {"groups": ", ".join(user.groups), "admin": "on" if user.admin else ""}


def _page_with_new_link(request: Request, user: User) -> Response:
    """Create a password link, and show it. Only its hash is stored, so it can't be shown again."""
    with services(request).store.write() as db:
        token = credentials.offer_password_link(db, user)
    return _user_page(request, user, new_link=f"{origin(request)}/password?token={token}")


@router.get("")
def list_page(request: Request) -> Response:
    return _list_page(request, {})


@router.post("")
def add(request: Request, typed: forms.Fields) -> Response:
    store = services(request).store
    try:
        name, groups = (
            credentials.checked_name(typed.get("name", "")),
            user_changes.parse_groups(typed.get("groups", "")),
        )
        with store.write() as db:
            user = accounts.add(db, name, None, admin=bool(typed.get("admin")), groups=groups)
    except BadInput as error:
        return _list_page(request, typed, str(error))
    if store.settings.proxy_user_header:  # the proxy signs them in
        return see_other(f"/admin/users/{user.id}", done="saved")
    return _page_with_new_link(request, user)


@router.get("/{user_id}")
def user_page(request: Request, user: KnownUser) -> Response:
    return _user_page(request, user)


@router.post("/{user_id}")
def change(request: Request, user: KnownUser, fields: forms.Fields) -> Response:
    typed = {"admin": "", **fields}  # a box that isn't ticked is not sent
    try:
        edits = forms.safe_edits(typed, _as_typed(user))
        with services(request).store.write() as db:
            if "groups" in edits:
                accounts.update(db, user, groups=user_changes.parse_groups(edits["groups"]))
            if "admin" in edits:
                if not edits["admin"]:
                    user_changes.check_another_admin(db, user)
                accounts.update(db, user, admin=bool(edits["admin"]))
    except BadInput as error:
        return _user_page(
            request, user, 400, None if isinstance(error, forms.OutdatedForm) else typed, error=str(error)
        )
    if edits.get("admin") == "" and _is_self(request, user):
        return see_other("/account")
    return see_other(f"/admin/users/{user.id}", done="saved")


@router.post("/{user_id}/link")
def new_link(request: Request, user: KnownUser) -> Response:
    return _page_with_new_link(request, user)


@router.post("/{user_id}/link/cancel")
def cancel_link(request: Request, user: KnownUser) -> Response:
    with services(request).store.write() as db:
        accounts.remove_password_link(db, user)
    return see_other(f"/admin/users/{user.id}", done="cancelled")


router.include_router(
    token_forms.routes(_user, _user_page, lambda user: f"/admin/users/{user.id}"), prefix="/{user_id}"
)


@router.post("/{user_id}/remove")
def remove(request: Request, user: KnownUser, sure: Field = "") -> Response:
    try:
        if not sure:
            raise BadInput(NOT_SURE)
        with services(request).store.write() as db:
            user_changes.check_another_admin(db, user)
            accounts.remove(db, user)
    except BadInput as error:
        return _user_page(request, user, 400, error=str(error))
    return see_other("/") if _is_self(request, user) else see_other("/admin/users", done="removed")


def _is_self(request: Request, user: User) -> bool:
    return (viewer(request).name or "").casefold() == user.name
