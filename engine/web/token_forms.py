"""The list of a user's API tokens and its forms, which the account page and the console share."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response

from engine.errors import BadInput
from engine.store.crawl import sites
from engine.store.database import Connection
from engine.store.users import accounts
from engine.store.users.accounts import User
from engine.web import forms, user_changes
from engine.web.csrf import Field
from engine.web.services import services
from engine.web.templating import see_other


def shown_values(db: Connection, user: User) -> dict[str, Any]:
    """What tokens.html needs."""
    refreshable = {site.id: site.name for site in sites.every(db)} if user.admin else {}
    return {"tokens": accounts.token_summaries(db, user), "refreshable": refreshable}


def routes(owner: Callable[..., User], page: Callable[..., Response], path_of: Callable[[User], str]) -> APIRouter:
    """The forms' routes. `owner` is the dependency that gives the user, and `page` renders the page at `path_of`."""
    router = APIRouter(prefix="/tokens")

    @router.post("")
    def create_token(request: Request, user: Annotated[User, Depends(owner)], fields: forms.Fields) -> Response:
        try:
            with services(request).store.write() as db:
                secret = _create(db, user, fields)
        except BadInput as error:
            return page(request, user, 400, token_error=str(error), token_form=fields)
        return page(request, user, new_token=secret)

    @router.post("/revoke")
    def revoke_token(request: Request, user: Annotated[User, Depends(owner)], label: Field = "") -> Response:
        with services(request).store.write() as db:
            accounts.revoke_token(db, user, label)
        return see_other(path_of(user), done="revoked")

    return router


def _create(db: Connection, user: User, fields: Mapping[str, str]) -> str:
    """Create an API token from the form. The field `scope` is "all", "search", or "refresh:" and a site's name."""
    label = fields.get("label", "")
    match fields.get("scope", "all").partition(":"):
        case ("all" | "search" as scope, "", ""):
            return user_changes.create_token(db, user, label, "all" if scope == "all" else "search")
        case ("refresh", _, site):
            return user_changes.create_token(db, user, label, "refresh", site)
    raise BadInput("Choose what the token may do.")
