"""The queue of stored documents that must be extracted again from their snapshots, though their pages did not change.

A migration adds every page when extraction has changed. A page with an `unavailable_after` date waits for that date.
"""

from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import select

from engine.model import Reason
from engine.store.bulk_rows import insert_rows
from engine.store.database import Connection, chunks
from engine.store.tables.crawl import holds, outdated_documents, pages


def add(db: Connection, due_times: Mapping[int, float]) -> None:
    """Queue documents. An entry is deleted when its snapshot is replaced or erased."""
    insert_rows(db, outdated_documents, list(due_times.items()))


def due(db: Connection, site_id: int, now: float, reasons: Collection[Reason]) -> list[int]:
    """The documents to extract again now. A page with a held visit waits, since storing it would discard that visit."""
    statement = select(pages.c.id).join(outdated_documents, pages.c.id == outdated_documents.c.page_id)
    wanted = pages.c.site_id == site_id, pages.c.reason.in_(reasons), pages.c.id.not_in(select(holds.c.page_id))
    return sorted(db.scalars(statement.where(outdated_documents.c.due_at <= now, *wanted)))


def any_due(db: Connection, now: float) -> bool:
    return (
        db.scalar(select(outdated_documents.c.page_id).where(outdated_documents.c.due_at <= now).limit(1)) is not None
    )


def remove_due(db: Connection, page_ids: Iterable[int], now: float) -> None:
    for chunk in chunks(page_ids):
        chosen = outdated_documents.c.page_id.in_(chunk), outdated_documents.c.due_at <= now
        db.execute(outdated_documents.delete().where(*chosen))
