"""`orbweave mcp`."""

import threading
from contextlib import closing
from functools import partial
from typing import Annotated

import typer

from engine.config import load_settings
from engine.errors import BadInput
from engine.options import PUBLIC
from engine.store.database import Store
from engine.store.users import accounts


def command(
    user: Annotated[str | None, typer.Option(help="Also show the pages of this user's groups.")] = None,
    token: Annotated[
        str | None, typer.Option(envvar="ORBWEAVE_TOKEN", help="Show what this API token may see. Prefer the variable.")
    ] = None,
) -> None:
    """Serve MCP on standard input and output, for an assistant. With no user or token, it shows public pages."""
    from engine.search.searcher import Searcher
    from engine.web.mcp_tools import mcp_server

    if user and token:
        raise BadInput("Give either a user or a token.")
    with Store(load_settings()) as store, closing(Searcher(store)) as searcher:
        groups = partial(_groups, store, user, token)
        groups()  # a wrong name or token is reported now, and not at the first search
        threading.Thread(target=searcher.warm_up, daemon=True).start()
        mcp_server(store, searcher, groups).run()


def _groups(store: Store, user: str | None, token: str | None) -> tuple[str, ...]:
    from engine.web.credentials import digest

    with store.read() as db:
        if not token:
            return (PUBLIC, *(accounts.named(db, user).groups if user else ()))
        if not (known := accounts.api_token(db, digest(token.strip()))):
            raise BadInput("The API token is unknown or revoked.")
    return (PUBLIC, *known.groups)
