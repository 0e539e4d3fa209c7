"""The queue of pages that must be indexed again. A crawl adds an entry, called a mark, and the sync clears it."""

from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import ColumnElement, func, literal, select, union

from engine.store.database import Connection, chunks, upsert
from engine.store.signals import page_signals
from engine.store.signals.page_signals import PageSignals, Stage
from engine.store.tables import signals as tables
from engine.store.tables.crawl import links, marks, pages

OWN = 0  # the version of a mark that the sync itself made; the versions of a crawl's marks start at 1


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


def read(db: Connection, after: int = 0, limit: int | None = None) -> dict[int, int]:
    """The version of each mark, by page id."""
    return dict(db.execute(select(marks).where(marks.c.page_id > after).order_by(marks.c.page_id).limit(limit)).all())


def add(db: Connection, page_ids: Iterable[int]) -> None:
    """Queue pages, even erased ones, from within a sync. A page that is already queued keeps its mark's version."""
    for chunk in chunks(sorted(page_ids)):
        known = (select(ids, literal(OWN)).where(ids.in_(chunk)) for ids in (pages.c.id, tables.signals.c.page_id))
        db.execute(upsert(db, marks).from_select(["page_id", "version"], union(*known)).on_conflict_do_nothing())


def clear(db: Connection, versions: Mapping[int, int]) -> None:
    """Take pages off the queue, unless their mark's version has changed since it was read.

    Only the holder of the sync lock clears marks, so a version that it has read can't restart from 1.
    """
    for chunk in chunks(versions):
        # A locked row is being marked again by a crawl. It is skipped, since waiting could deadlock.
        rows = db.execute(select(marks).where(marks.c.page_id.in_(chunk)).with_for_update(skip_locked=True)).all()
        db.execute(marks.delete().where(marks.c.page_id.in_([page for page, now in rows if now == versions[page]])))


def distrust(db: Connection, page_ids: Sequence[int]) -> None:
    """Force the next sync to write or delete these pages again, because what the index holds is uncertain."""
    page_signals.add(
        db, (PageSignals(page_id, 0) for page_id in set(page_ids) - page_signals.by_ids(db, page_ids).keys())
    )
    page_signals.assign(db, page_ids, digest=0, stage=Stage.CHANGED)
    add(db, page_ids)
    for chunk in chunks(page_ids):
        db.execute(marks.update().where(marks.c.page_id.in_(chunk)).values(version=marks.c.version + 1))
