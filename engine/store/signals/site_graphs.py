"""Reads the link graph of some sites in small pieces, and finds the sites that links connect."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import FromClause, Row, bindparam, func, select
from sqlalchemy.sql import ColumnElement

from engine.document import LinkFlag
from engine.store.database import Connection, chunks
from engine.store.signals.link_graph import LINKS_COUNT, PASSES_CREDIT
from engine.store.tables.crawl import links, pages
from engine.store.tables.signals import signals


def _takes_credit(table: FromClause) -> ColumnElement[bool]:
    """Whether links to a URL count for something: it is a page, or redirects to one, or duplicates one."""
    return table.c.searchable | table.c.target_id.is_not(None)


def linked_sites(db: Connection, site_ids: Iterable[int]) -> set[tuple[int, int]]:
    """Pairs of one of these sites and another, where links may pass rank between the two in either direction."""
    other = pages.alias()
    joins = (_takes_credit(pages) & ~_takes_credit(other)) | (_takes_credit(other) & ~_takes_credit(pages))
    statement = select(pages.c.site_id, other.c.site_id).distinct()
    statement = statement.where(other.c.key == pages.c.key, other.c.site_id != pages.c.site_id, joins)
    rows = (db.execute(statement.where(pages.c.site_id.in_(chunk))) for chunk in chunks(site_ids))
    return {(own, linked) for chunk in rows for own, linked in chunk}


def count_urls(db: Connection, site_ids: Iterable[int]) -> int:
    """The size of these sites: all the URLs that they have met."""
    return sum(db.scalar(select(func.count()).where(pages.c.site_id.in_(chunk))) or 0 for chunk in chunks(site_ids))


def nodes(
    db: Connection, site_ids: Collection[int], short: int, batch: int
) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
    """The URLs of these sites that can give or get rank, in batches and in no order.

    A row has the page's id, its site's id, and the id of the row that links to it count for: its own, its redirect
    target's or original's, or that of another site's record of the URL; or else 0. It ends with three flags: whether
    it is searchable, whether its links count, and whether its own text is `short`.
    """
    other = pages.alias()
    elsewhere = select(other.c.id).where(other.c.key == pages.c.key, _takes_credit(other))
    elsewhere = elsewhere.order_by(other.c.searchable.desc(), other.c.site_id).limit(1)
    credited = func.coalesce(
        func.nullif(pages.c.id * pages.c.searchable.cast(links.c.flags.type), 0),
        pages.c.target_id,
        elsewhere.scalar_subquery(),
        0,
    )
    flags = pages.c.searchable, LINKS_COUNT, func.coalesce(signals.c.own_size, short) < short
    statement = select(pages.c.id, pages.c.site_id, credited, *flags).where(LINKS_COUNT | (credited != 0))
    statement = statement.outerjoin_from(pages, signals, pages.c.id == signals.c.page_id)
    for chunk in chunks(site_ids):
        streamed = statement.where(pages.c.site_id.in_(chunk)).execution_options(yield_per=batch)
        yield from db.execute(streamed).partitions()


def hosts(db: Connection, site_id: int, batch: int) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
    """The id and host of each page of a site whose links count, in batches."""
    statement = select(pages.c.id, pages.c.host).where(pages.c.site_id == site_id, LINKS_COUNT)
    return db.execute(statement.execution_options(yield_per=batch)).partitions()


_IS_NEW = (links.c.first_seen >= bindparam("since")).cast(links.c.flags.type)
_CODE = links.c.target_id * 4 + _IS_NEW * 2 + links.c.flags.bitwise_and(int(LinkFlag.MAIN))
_OUTGOING = (
    select(links.c.source_id, func.aggregate_strings(_CODE.cast(links.c.text.type), ","))
    .where(links.c.source_id.in_(bindparam("sources", expanding=True)), PASSES_CREDIT)
    .group_by(links.c.source_id)
)


def outgoing(db: Connection, page_ids: Sequence[int], new_since: float) -> list[tuple[int, str]]:
    """These pages' links, as one string for each page, which loads far faster than rows.

    Each number is a target's id times four, plus two if the link is new, plus one if it is in the main text.
    """
    return list(db.execute(_OUTGOING, {"sources": page_ids, "since": int(new_since)}).all()) if page_ids else []


def ranks(db: Connection, page_ids: Iterable[int]) -> dict[int, tuple[float | None, bool, bool]]:
    statement = select(signals.c.page_id, signals.c.authority, signals.c.sitewide, signals.c.farm)
    rows = (db.execute(statement.where(signals.c.page_id.in_(chunk))) for chunk in chunks(page_ids))
    return {page_id: (authority, sitewide, farm) for chunk in rows for page_id, authority, sitewide, farm in chunk}
