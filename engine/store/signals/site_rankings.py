"""Reads and writes the table `site_rankings`, which says when each site's links were last ranked."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import select

from engine.store.database import Connection, chunks, upsert
from engine.store.tables.crawl import sites
from engine.store.tables.signals import site_rankings


class SiteRanking(NamedTuple):
    """A row of the table, where each field is described."""

    ranked_at: float
    links_changed: int
    conditions: list[Any]
    links: int = 0
    pages: int = 0
    provisional: bool = False


def by_ids(db: Connection, site_ids: Iterable[int]) -> dict[int, SiteRanking]:
    rows = (db.execute(select(site_rankings).where(site_rankings.c.site_id.in_(chunk))) for chunk in chunks(site_ids))
    return {site_id: SiteRanking(*values) for chunk in rows for site_id, *values in chunk}


def save(db: Connection, rankings: Mapping[int, SiteRanking]) -> None:
    statement = upsert(db, site_rankings)
    new_values = {name: statement.excluded[name] for name in SiteRanking._fields}
    for chunk in chunks(sorted(rankings)):
        # The lock keeps a site from being erased before this transaction ends.
        existing = select(sites.c.id).where(sites.c.id.in_(chunk)).with_for_update(read=True, key_share=True)
        if rows := [{"site_id": one, **rankings[one]._asdict()} for one in sorted(db.scalars(existing))]:
            db.execute(statement.on_conflict_do_update(index_elements=["site_id"], set_=new_values), rows)


def make_provisional(db: Connection, site_ids: Iterable[int]) -> None:
    for chunk in chunks(sorted(site_ids)):
        db.execute(site_rankings.update().where(site_rankings.c.site_id.in_(chunk)).values(provisional=True))


def provisional(db: Connection) -> set[int]:
    return set(db.scalars(select(site_rankings.c.site_id).where(site_rankings.c.provisional)))


def older_than(db: Connection, moment: float) -> set[int]:
    return set(db.scalars(select(site_rankings.c.site_id).where(site_rankings.c.ranked_at < moment)))


def link_changes(db: Connection, site_ids: Iterable[int]) -> dict[int, int]:
    """Each site's running count of links that were added or removed."""
    counts = select(sites.c.id, sites.c.links_changed)
    return {one: count for chunk in chunks(site_ids) for one, count in db.execute(counts.where(sites.c.id.in_(chunk)))}
