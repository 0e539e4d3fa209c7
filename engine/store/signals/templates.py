"""The lines that repeat across each site."""

from collections.abc import Iterable, Mapping

from sqlalchemy import select

from engine.store.database import Connection, chunks
from engine.store.tables.crawl import pages, sites
from engine.store.tables.signals import signals, templates


def of_site(db: Connection, site_id: int) -> dict[int, tuple[int, list[str]]]:
    """The stamp and the lines of each part of the site."""
    rows = db.execute(select(templates).where(templates.c.site_id == site_id))
    return {row.part: (row.stamp, row.lines) for row in rows}


def replace(db: Connection, site_id: int, new: Mapping[int, tuple[int, list[str]]], dropped: Iterable[int]) -> None:
    for chunk in chunks([*new, *dropped]):
        db.execute(templates.delete().where(templates.c.site_id == site_id, templates.c.part.in_(chunk)))
    if new and db.scalar(select(sites.c.id).where(sites.c.id == site_id).with_for_update(read=True, key_share=True)):
        rows = [{"site_id": site_id, "part": part, "stamp": row[0], "lines": row[1]} for part, row in new.items()]
        db.execute(templates.insert(), rows)


def members(db: Connection, site_id: int) -> list[tuple[int, int, int, str, str | None]]:
    """Key, id, stamp, URL and language of each page that the site has in the results, in the order of their keys."""
    statement = select(pages.c.key, pages.c.id, signals.c.stamp, pages.c.url, pages.c.language).where(
        pages.c.id == signals.c.page_id, signals.c.site_id == site_id, pages.c.searchable, pages.c.kind == "page"
    )
    return sorted(map(tuple, db.execute(statement)))
