"""Hashes of the options that a site was last crawled with, from which the next crawl sees what has changed."""

from typing import NamedTuple

from sqlalchemy import select

from engine.store.database import Connection
from engine.store.tables.crawl import sites


class OptionHashes(NamedTuple):
    scope: int | None  # the options that say which URLs are fetched
    extraction: int | None  # the options that say how a page is read


def of_site(db: Connection, site_id: int) -> OptionHashes:
    return OptionHashes(*db.execute(select(sites.c.judged_by, sites.c.read_by).where(sites.c.id == site_id)).one())
