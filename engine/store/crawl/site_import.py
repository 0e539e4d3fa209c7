"""Adding thousands of sites at once."""

from collections.abc import Mapping

from sqlalchemy.exc import IntegrityError

from engine.errors import Unavailable
from engine.options import SiteOptions
from engine.store.database import Connection
from engine.store.indexing import site_access
from engine.store.tables.crawl import sites


def add(db: Connection, by_name: Mapping[str, SiteOptions]) -> None:
    if not by_name:
        return
    try:
        db.execute(sites.insert(), [{"name": name, "options": options.given()} for name, options in by_name.items()])
    except IntegrityError:
        raise Unavailable(
            "Another command has just added one of these sites. Nothing was imported; try again."
        ) from None
    site_access.note_new_sites(db)
