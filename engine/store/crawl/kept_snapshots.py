"""Tracks the snapshots of pages that have left the results, until they are erased. A new snapshot ends the tracking."""

from collections.abc import Iterable

from sqlalchemy import Double, literal, select

from engine.store.crawl import retention
from engine.store.database import Connection, chunks, upsert
from engine.store.tables.crawl import kept_snapshots, snapshots


def add(db: Connection, page_ids: Iterable[int], now: float) -> None:
    for chunk in chunks(page_ids):
        stored = select(snapshots.c.page_id, literal(now, Double)).where(snapshots.c.page_id.in_(chunk))
        db.execute(upsert(db, kept_snapshots).from_select(["page_id", "counted_at"], stored).on_conflict_do_nothing())


def kept_until(db: Connection, page_id: int) -> float | None:
    return db.scalar(select(retention.end(kept_snapshots)).where(kept_snapshots.c.page_id == page_id))


def expired(db: Connection, site_id: int, now: float) -> list[int]:
    """Count the time up to now, and return the ids of the site's pages whose snapshots are due to be erased."""
    return retention.expired(db, kept_snapshots, site_id, now)
