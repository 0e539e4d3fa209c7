"""The searchable page that a URL leads to."""

from engine.store.crawl import pages
from engine.store.database import Connection

_LONGEST_CHAIN = 10


def shown_as(db: Connection, url: str) -> str | None:
    """The URL that results show for this one, after redirects and exact duplicates. None if there is no such page."""
    known = pages.by_url(db, url)
    for _ in range(_LONGEST_CHAIN):
        if found := next((page.url for page in known if page.searchable), None):
            return found
        known = list(pages.by_ids(db, [page.target_id for page in known if page.target_id]).values())
    return None
