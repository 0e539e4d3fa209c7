"""A site's stored pages one at a time, for exports."""

from collections.abc import Iterator

from sqlalchemy import select

from engine.model import Page, Reason
from engine.store.crawl import pages as page_rows
from engine.store.database import Connection
from engine.store.tables.crawl import pages


def searchable(db: Connection, site_id: int) -> Iterator[Page]:
    for batch in page_rows.batches(db, pages.c.site_id == site_id, pages.c.searchable, size=500):
        yield from batch


def aliases(db: Connection, site_id: int) -> Iterator[tuple[Page, str]]:
    """Redirects and exact duplicates, each with the URL of its target or original."""
    standing_in = pages.c.site_id == site_id, pages.c.reason.in_([Reason.REDIRECTED, Reason.DUPLICATE])
    for batch in page_rows.batches(db, *standing_in, pages.c.target_id.is_not(None), size=500):
        targets = select(pages.c.id, pages.c.url).where(pages.c.id.in_([page.target_id for page in batch]))
        urls = {row.id: row.url for row in db.execute(targets)}
        yield from ((page, urls[page.target_id]) for page in batch if page.target_id in urls)
