"""Finding the pages whose blobs are damaged, and keeping a list of the snapshots among them."""

from collections.abc import Sequence

from sqlalchemy import func, select

from engine.store import blob_format
from engine.store.database import Connection, upsert
from engine.store.tables.crawl import damaged_snapshots, holds, pages, snapshots


def snapshot_ids(db: Connection, *, site_id: int | None = None, after: int = 0, limit: int | None = None) -> list[int]:
    """The ids of the pages that have a snapshot, in order."""
    statement = select(snapshots.c.page_id).where(snapshots.c.page_id > after)
    if site_id is not None:
        statement = statement.join(pages).where(pages.c.site_id == site_id)
    return list(db.scalars(statement.order_by(snapshots.c.page_id).limit(limit)))


def find_damaged_holds(db: Connection, page_ids: Sequence[int]) -> list[int]:
    rows = db.execute(select(holds.c.page_id, holds.c.visit).where(holds.c.page_id.in_(page_ids)))
    return [page_id for page_id, visit in rows if not blob_format.is_intact(visit)]


def record(db: Connection, page_ids: Sequence[int]) -> None:
    """List these pages' snapshots as damaged, until they are replaced."""
    chosen = select(snapshots.c.page_id).where(snapshots.c.page_id.in_(page_ids))
    db.execute(upsert(db, damaged_snapshots).from_select(["page_id"], chosen).on_conflict_do_nothing())


def recorded_among(db: Connection, page_ids: Sequence[int]) -> set[int]:
    return set(db.scalars(select(damaged_snapshots).where(damaged_snapshots.c.page_id.in_(page_ids))))


def recorded_urls(db: Connection, site_id: int | None = None) -> list[str]:
    statement = select(pages.c.url).where(pages.c.id.in_(select(damaged_snapshots)))
    if site_id is not None:
        statement = statement.where(pages.c.site_id == site_id)
    return sorted(db.scalars(statement))


def count(db: Connection) -> int:
    return db.scalar(select(func.count()).select_from(damaged_snapshots)) or 0
