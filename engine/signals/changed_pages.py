"""Finds the queued pages that have new content, and the pages that get the credit for links to them."""

from collections.abc import Mapping

from engine.model import Page, Site
from engine.store.crawl import pages, sites
from engine.store.database import Connection, SiteIds, Store, chunks
from engine.store.indexing import index_queue
from engine.store.signals import link_graph, page_signals
from engine.store.signals.page_signals import PageSignals, Stage
from engine.urls import fingerprint

GONE = 0  # the stamp of a page that has left the results


class SiteCache(dict[int, Site | None]):
    """Loads each site once in a transaction. Gives None for a site that has been erased."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def __missing__(self, site_id: int) -> Site | None:
        return self.setdefault(site_id, sites.get(self._db, site_id))


def note_changes(store: Store, queued: Mapping[int, int]) -> None:
    """Give each queued page a row in `signals`, and set its stage to CHANGED if its content has changed.

    Links to a redirect or a duplicate count for the page at its end. Such pages are handed over to their sites.
    """
    for chunk in chunks(queued, 1000):
        with store.read() as db:
            known, stamps = page_signals.by_ids(db, chunk), page_signals.content_stamps(db, chunk)
            sites_by_id = SiteCache(db)
            current = {
                page.id: PageSignals(page.id, site.id, stamp=_stamp(page, site, stamps.get(page.id)))
                for page in pages.by_ids(db, chunk).values()
                if page.searchable and (site := sites_by_id[page.site_id])
            }
            from_crawls = [page_id for page_id in chunk if queued[page_id] != index_queue.OWN]
            elsewhere = {end for end in link_graph.ends(db, from_crawls) if end not in queued}
        latest = (
            current.get(page_id) or PageSignals(page_id, row.site_id, stamp=GONE) for page_id, row in known.items()
        )
        changed = {
            row.page_id: (row.site_id, row.stamp, Stage.CHANGED)
            for row in latest
            if row.stamp != known[row.page_id].stamp
        }
        with store.write() as db:
            page_signals.add(db, (row for page_id, row in current.items() if page_id not in known))
            page_signals.update(db, ("site_id", "stamp", "stage"), changed)
            index_queue.hand_over(db, elsewhere)


def take_handovers(store: Store, site_ids: SiteIds) -> None:
    """Queue the pages that were handed over to these sites."""
    with store.read() as db:
        if not index_queue.has_handovers(db, site_ids):
            return
    with store.write() as db:
        index_queue.take_handovers(db, site_ids)


def _stamp(page: Page, site: Site, content: int | None) -> int:
    """A hash of all that a page's stored signals are computed from. It is never GONE."""
    inputs = content, page.text_hash, page.url, page.canonical_key, site.groups, site.options.url
    return fingerprint(repr(inputs)) or 1
