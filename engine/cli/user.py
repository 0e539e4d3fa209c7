"""`orbweave user`: accounts, their groups and their API tokens."""

import shlex
import sys
from typing import Annotated, Any

import typer

from engine.cli.json_output import AsJson, print_json
from engine.config import load_settings
from engine.errors import BadInput
from engine.operate.confirmation import agrees, has_terminal
from engine.store.database import Connection, Store
from engine.store.users import accounts
from engine.web import user_changes
from engine.web.credentials import checked_name, hash_password, set_password

command = typer.Typer(no_args_is_help=True, help="Manage accounts, their groups and their API tokens.")

Name = Annotated[str, typer.Argument(help="The user's name. Letter case doesn't matter.")]
Groups = Annotated[
    list[str] | None,
    typer.Option("--groups", "--group", help="Groups whose pages the user finds, with commas between them."),
]
Label = Annotated[str, typer.Option(help="What the token is for.")]
Sure = Annotated[bool, typer.Option("--yes", help="Go ahead, even if no administrator is left.")]


def _new_password() -> str:
    """Read a new password from the terminal or a pipe, and hash it.

    An argument would be visible in the process list.
    """
    if sys.stdin.isatty():
        return hash_password(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
    if not (line := sys.stdin.buffer.readline().decode("utf-8-sig", "surrogateescape").rstrip("\r\n")):
        raise BadInput("No password came on standard input. Pipe one in, or run this in a terminal.")
    return hash_password(line)


def _groups(db: Connection, typed: list[str]) -> tuple[str, ...]:
    groups, in_use = user_changes.parse_groups(",".join(typed)), user_changes.sites_by_group(db)
    for group in groups:
        if group not in in_use:
            print(f"Note: no site is in the group {group!r} yet.", file=sys.stderr)
    return groups


@command.command()
def add(
    name: Name,
    groups: Groups = None,
    admin: Annotated[bool, typer.Option("--admin", help="May use the console.")] = False,
    no_password: Annotated[bool, typer.Option("--no-password", help="For API tokens or a proxy only.")] = False,
) -> None:
    """Add a user. The password is asked for, or read from standard input."""
    name, password_hash = checked_name(name), None if no_password else _new_password()
    with Store(load_settings()) as store, store.write() as db:
        user = accounts.add(db, name, password_hash, admin=admin, groups=_groups(db, groups or []))
    print(f"Added {user.name}.")


@command.command("set")
def change(
    name: Name,
    groups: Groups = None,
    admin: Annotated[bool | None, typer.Option("--admin/--no-admin", help="Whether they may use the console.")] = None,
    password: Annotated[bool, typer.Option("--password", help="Ask for a new password, and end all sessions.")] = False,
    revoke_tokens: Annotated[
        bool, typer.Option("--revoke-tokens", help="Revoke all of the user's API tokens.")
    ] = False,
    yes: Sure = False,
) -> None:
    """Change a user's groups, role or password. It can also revoke all of their tokens."""
    if groups is None and admin is None and not password and not revoke_tokens:
        raise BadInput("Say what to change, with --groups, --admin, --no-admin, --password or --revoke-tokens.")
    password_hash = _new_password() if password else None
    values: dict[str, Any] = {} if admin is None else {"admin": admin}
    with Store(load_settings()) as store:
        if admin is False and not yes:
            _confirm_if_last_admin(store, name)
        with store.write() as db:
            user = accounts.named(db, name)
            if groups is not None:
                values["groups"] = _groups(db, groups)
            if values:
                accounts.update(db, user, **values)
            if password_hash:
                set_password(db, user, password_hash)
            labels = accounts.token_labels(db, user)
        print(f"Changed {user.name}.")
        if labels and (revoke_tokens or (password and _offer_to_revoke(user.name, labels))):
            with store.write() as db:
                accounts.revoke_tokens(db, user)
            print(f"Revoked these API tokens: {', '.join(labels)}.")


def _confirm_if_last_admin(store: Store, name: str) -> None:
    with store.write() as db:
        user = accounts.named(db, name)
        last = accounts.is_last_admin(db, user)
    warning = f"{user.name} is the last administrator, so nobody could use the console."
    if last and not (has_terminal() and agrees(f"{warning} Go ahead?")):
        raise BadInput(f"{warning} Nothing was changed. To go ahead, add --yes.")


def _offer_to_revoke(name: str, labels: list[str]) -> bool:
    """A new password ends the user's sessions. Tokens outlast it, since programs may depend on them."""
    notice = f"These API tokens of {name} still work: {', '.join(labels)}."
    if has_terminal():
        return agrees(f"{notice} Revoke them?")
    print(f"{notice} To revoke them, run: orbweave user set {shlex.quote(name)} --revoke-tokens")
    return False


@command.command()
def remove(name: Name, yes: Sure = False) -> None:
    """Remove a user, with their sessions and tokens."""
    with Store(load_settings()) as store:
        if not yes:
            _confirm_if_last_admin(store, name)
        with store.write() as db:
            user = accounts.named(db, name)
            accounts.remove(db, user)
    print(f"Removed {user.name}.")


@command.command("list")
def list_users(as_json: AsJson = False) -> None:
    """List the users."""
    with Store(load_settings()) as store, store.read() as db:
        users = [(user, accounts.token_labels(db, user)) for user in accounts.every(db)]
    if as_json:
        rows = [{"name": u.name, "admin": u.admin, "groups": u.groups, "tokens": labels} for u, labels in users]
        print_json(rows)
    elif not users:
        print("There are no users. Add one with: orbweave user add NAME")
    else:
        for user, labels in users:
            role = "administrator" if user.admin else "user"
            print(f"{user.name}  {role}  groups: {', '.join(user.groups) or '-'}  tokens: {', '.join(labels) or '-'}")


@command.command()
def token(
    name: Name,
    label: Label = "default",
    search_only: Annotated[bool, typer.Option("--search-only", help="It may search and read, and no more.")] = False,
    refresh: Annotated[
        str | None, typer.Option(metavar="SITE", help="It may only refresh and crawl this site.")
    ] = None,
) -> None:
    """Print a new API token. Only its hash is kept, so it can't be shown again."""
    if search_only and refresh is not None:
        raise BadInput("Give either --search-only or --refresh.")
    scope: accounts.Scope = "refresh" if refresh is not None else "search" if search_only else "all"
    with Store(load_settings()) as store, store.write() as db:
        secret = user_changes.create_token(db, accounts.named(db, name), label, scope, refresh or "")
    print(secret)


@command.command()
def revoke(name: Name, label: Label = "default") -> None:
    """Revoke an API token."""
    with Store(load_settings()) as store, store.write() as db:
        accounts.revoke_token(db, accounts.named(db, name), label)
    print(f"Revoked the token {label!r}.")
