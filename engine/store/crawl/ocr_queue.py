"""The queue of scanned PDF pages that wait for OCR.

Taking a page only moves it to the back of the queue. So workers spread over different pages, and the page of one that
was killed is taken again without any lease having to run out.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, select

from engine.document import Document
from engine.store.database import Connection, SiteIds, among
from engine.store.document_blobs import pack_document
from engine.store.tables.crawl import pages, snapshots
from engine.store.tables.ocr import scanned_pages

_column = scanned_pages.c
# A file that is out of the results waits until it is back.
_IS_WAITING = (_column.taken_at >= 0) & (_column.page_id == pages.c.id) & pages.c.searchable


class ScannedPage(NamedTuple):
    page_id: int  # the PDF's row in `pages`
    number: int
    file_hash: int


def put(db: Connection, scans: Sequence[ScannedPage], texts: Mapping[ScannedPage, str]) -> None:
    """Add the scanned pages of newly saved snapshots. Those that have no text in `texts` wait."""
    rows = [{**scan._asdict(), "text": texts.get(scan), "taken_at": None if scan in texts else 0} for scan in scans]
    db.execute(scanned_pages.insert(), rows)


def known_texts(db: Connection, page_id: int) -> dict[ScannedPage, str]:
    """What OCR has read so far in one PDF."""
    statement = select(scanned_pages).where(_column.page_id == page_id, _column.text.is_not(None))
    return {ScannedPage(row.page_id, row.number, row.file_hash): row.text for row in db.execute(statement)}


def count(db: Connection, site_ids: SiteIds = None) -> int:
    return db.scalar(select(func.count()).select_from(scanned_pages).where(_is_waiting_on(site_ids))) or 0


def waiting_urls(db: Connection, site_ids: SiteIds, limit: int) -> list[str]:
    urls = select(pages.c.url).where(_is_waiting_on(site_ids)).distinct()
    return list(db.scalars(urls.order_by(pages.c.url).limit(limit)))


def _is_waiting_on(site_ids: SiteIds) -> ColumnElement[bool]:
    return _IS_WAITING & among(pages.c.site_id, site_ids)


def take_next(db: Connection, now: float) -> ScannedPage | None:
    statement = select(_column.page_id, _column.number, _column.file_hash).where(_IS_WAITING)
    statement = statement.order_by(_column.taken_at, _column.page_id, _column.number).limit(1)
    if (row := db.execute(statement.with_for_update(of=scanned_pages, skip_locked=True)).first()) is None:
        return None
    scan = ScannedPage(*row)
    db.execute(scanned_pages.update().where(_is_unread(scan)).values(taken_at=now))
    return scan


def finish(db: Connection, scan: ScannedPage, text: str | None) -> bool:
    """Record a page's text, or None where it could not be read, and lock its PDF until the transaction ends.

    False if another worker was first, or the PDF has changed since the page was taken.
    """
    # A crawl locks the row in `pages` first too, so the two can't deadlock.
    db.execute(select(pages.c.id).where(pages.c.id == scan.page_id).with_for_update(key_share=True))
    return bool(db.execute(scanned_pages.update().where(_is_unread(scan)).values(taken_at=None, text=text)).rowcount)


def save_document(db: Connection, page_id: int, document: Document) -> None:
    """Store a PDF's document after OCR has added to it."""
    blob = pack_document(document)
    db.execute(snapshots.update().where(snapshots.c.page_id == page_id).values(document=blob))
    db.execute(pages.update().where(pages.c.id == page_id).values(language=document.language))


def _is_unread(scan: ScannedPage) -> ColumnElement[bool]:
    same_page = (_column.page_id == scan.page_id) & (_column.number == scan.number)
    return same_page & (_column.file_hash == scan.file_hash) & _column.taken_at.is_not(None)
