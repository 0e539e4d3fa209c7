"""The searchable page that a URL leads to, and the other URLs that such a page has."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import select

from engine.model import Reason
from engine.store.crawl import pages
from engine.store.database import Connection, chunks
from engine.store.tables import crawl as tables

_LONGEST_CHAIN = 10


def shown_as(db: Connection, url: str) -> str | None:
    """The URL that results show for this one, after redirects and exact duplicates. None if there is no such page."""
    known = pages.by_url(db, url)
    for _ in range(_LONGEST_CHAIN):
        if found := next((page.url for page in known if page.searchable), None):
            return found
        known = list(pages.by_ids(db, [page.target_id for page in known if page.target_id]).values())
    return None


def duplicate_urls(db: Connection, page_ids: Iterable[int]) -> dict[int, list[str]]:
    """The URLs of each page's exact duplicates, the shortest first."""
    columns, found = tables.pages.c, defaultdict(list)
    statement = select(columns.target_id, columns.url, columns.reason)
    for chunk in chunks(page_ids):
        for target_id, url, reason in db.execute(statement.where(columns.target_id.in_(chunk))):
            if reason == Reason.DUPLICATE:
                found[target_id].append(url)
    return {page_id: sorted(urls, key=lambda url: (len(url), url)) for page_id, urls in found.items()}
