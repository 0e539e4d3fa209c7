"""Which snapshots belong to pages that have left the results, and since when. Saving a new snapshot clears that."""

from collections.abc import Iterable

from sqlalchemy import Double, literal, select

from engine.store.database import Connection, chunks, upsert
from engine.store.tables.crawl import kept_snapshots, pages, snapshots


def add(db: Connection, page_ids: Iterable[int], now: float) -> None:
    for chunk in chunks(page_ids):
        stored = select(snapshots.c.page_id, literal(now, Double)).where(snapshots.c.page_id.in_(chunk))
        db.execute(upsert(db, kept_snapshots).from_select(["page_id", "hidden_at"], stored).on_conflict_do_nothing())


def hidden_at(db: Connection, page_id: int) -> float | None:
    return db.scalar(select(kept_snapshots.c.hidden_at).where(kept_snapshots.c.page_id == page_id))


def hidden_before(db: Connection, site_id: int, time: float) -> list[int]:
    """Page ids."""
    statement = select(pages.c.id).join(kept_snapshots, kept_snapshots.c.page_id == pages.c.id)
    return list(db.scalars(statement.where(pages.c.site_id == site_id, kept_snapshots.c.hidden_at < time)))
