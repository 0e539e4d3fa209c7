"""The text that a page had before a short one took its place. It is kept for a time, in case that was a notice."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import select

from engine.errors import DamagedBlob
from engine.store import blob_format
from engine.store.crawl import retention, snapshots
from engine.store.database import Connection, chunks
from engine.store.tables.crawl import replaced_texts


class ReplacedText(NamedTuple):
    text: str
    kept_until: float


def keep(db: Connection, page_ids: Collection[int], now: float) -> None:
    """Save the present text of these pages, before it is replaced.

    A longer text that was saved earlier stays, since the present one may itself be a notice, such as an outage message.
    """
    for chunk in chunks(page_ids, 100):
        for page_id, document in snapshots.documents(db, chunk).items():
            if len(document.text) > len(earlier.text if (earlier := get(db, page_id)) else ""):
                erase(db, [page_id])
                blob = blob_format.pack_json(document.text)
                db.execute(replaced_texts.insert().values(page_id=page_id, text=blob, counted_at=now))


def get(db: Connection, page_id: int) -> ReplacedText | None:
    """A page's earlier text, or None if none is kept or it is damaged."""
    statement = select(replaced_texts.c.text, retention.end(replaced_texts)).where(replaced_texts.c.page_id == page_id)
    if row := db.execute(statement).first():
        with suppress(DamagedBlob):
            return ReplacedText(blob_format.unpack_json(row[0]), row[1])
    return None


def erase(db: Connection, page_ids: Collection[int]) -> None:
    for chunk in chunks(page_ids):
        db.execute(replaced_texts.delete().where(replaced_texts.c.page_id.in_(chunk)))


def erase_expired(db: Connection, site_id: int, now: float) -> None:
    erase(db, retention.expired(db, replaced_texts, site_id, now))
