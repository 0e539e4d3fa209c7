"""Marks on the pages that the index is behind on."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, func, literal, select

from engine.store.database import Connection, chunks, upsert
from engine.store.tables.crawl import links, marks, pages


def mark(db: Connection, page_ids: Iterable[int]) -> None:
    for chunk in chunks(sorted(page_ids)):
        mark_where(db, pages.c.id.in_(chunk))


def mark_targets(db: Connection, source_ids: Iterable[int]) -> None:
    for chunk in chunks(source_ids):
        mark_where(db, pages.c.id.in_(select(links.c.target_id).where(links.c.source_id.in_(chunk))))


def mark_site(db: Connection, site_id: int) -> None:
    mark_where(db, (pages.c.site_id == site_id) & pages.c.searchable)


def mark_where(db: Connection, condition: ColumnElement[bool]) -> None:
    chosen = select(pages.c.id, literal(1)).where(condition).order_by(pages.c.id)
    statement = upsert(db, marks).from_select(["page_id", "version"], chosen)
    db.execute(statement.on_conflict_do_update(index_elements=["page_id"], set_={"version": marks.c.version + 1}))


def count(db: Connection) -> int:
    return db.scalar(select(func.count()).select_from(marks)) or 0


def is_marked(db: Connection, page_id: int) -> bool:
    return db.scalar(select(marks.c.version).where(marks.c.page_id == page_id)) is not None
