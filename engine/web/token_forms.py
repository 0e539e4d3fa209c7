"""The list of a user's API tokens and its forms, which the account page and the console share."""

from collections.abc import Mapping
from typing import Any

from engine.errors import BadInput
from engine.store.crawl import sites
from engine.store.database import Connection
from engine.store.users import accounts
from engine.store.users.accounts import User
from engine.web import user_changes


def shown_values(db: Connection, user: User) -> dict[str, Any]:
    """What tokens.html needs."""
    refreshable = {site.id: site.name for site in sites.every(db)} if user.admin else {}
    return {"tokens": accounts.token_summaries(db, user), "refreshable": refreshable}


def create(db: Connection, user: User, fields: Mapping[str, str]) -> str:
    """Create an API token from the form. The field `scope` is "all", "search", or "refresh:" and a site's name."""
    label = fields.get("label", "")
    match fields.get("scope", "all").partition(":"):
        case ("all" | "search" as scope, "", ""):
            return user_changes.create_token(db, user, label, "all" if scope == "all" else "search")
        case ("refresh", _, site):
            return user_changes.create_token(db, user, label, "refresh", site)
    raise BadInput("Choose what the token may do.")
