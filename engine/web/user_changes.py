"""The rules for changing users and their API tokens, for the command line and the web pages alike."""

from engine.errors import BadInput
from engine.options import PUBLIC, group_name
from engine.store.crawl import sites
from engine.store.database import Connection
from engine.store.users import accounts
from engine.store.users.accounts import Scope, User
from engine.web.credentials import checked_name, digest, new_token


class LastAdministrator(BadInput):
    def __init__(self) -> None:
        super().__init__("This is the last administrator, and nobody could use the console. Name another one first.")


def parse_groups(typed: str) -> tuple[str, ...]:
    """The checked group names in a comma-separated text, each once."""
    return tuple(dict.fromkeys(checked_name(group_name(group)) for group in typed.split(",") if group.strip()))


def sites_by_group(db: Connection) -> dict[str, list[str]]:
    """The names of the protected sites that each group may find."""
    names: dict[str, list[str]] = {}
    for site in sites.every(db):
        for group in site.groups:
            if group != PUBLIC:
                names.setdefault(group, []).append(site.name)
    return names


def check_another_admin(db: Connection, user: User) -> None:
    """Raise LastAdministrator if the user is the only one. Call this before a user is removed or loses the role."""
    if accounts.is_last_admin(db, user):
        raise LastAdministrator


def create_token(db: Connection, user: User, label: str, scope: Scope = "all", site: str = "") -> str:
    """A new API token, of which only the hash is stored. `site` is the one that the scope `refresh` is for."""
    if scope == "refresh" and not user.admin:
        raise BadInput(f"Only an administrator's token can refresh a site, and {user.name} is none.")
    secret = new_token()
    accounts.add_token(db, user, digest(secret), checked_name(label))
    if scope != "all":
        accounts.limit_token(db, digest(secret), scope, sites.named(db, site).id if scope == "refresh" else None)
    return secret
