"""Taking note of marks: which pages have new content, and which others their links reach."""

from collections.abc import Mapping

from engine.model import Page, Site
from engine.store.crawl import pages, sites
from engine.store.database import Connection, Store, chunks
from engine.store.indexing import index_queue
from engine.store.signals import link_graph, page_signals
from engine.store.signals.page_signals import Signals, Stage
from engine.urls import fingerprint

GONE = 0  # the stamp of a page that has left the results


class Sites(dict[int, Site | None]):
    """The sites that one transaction has asked for; None for one that has been erased."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def __missing__(self, site_id: int) -> Site | None:
        return self.setdefault(site_id, sites.get(self._db, site_id))


def take_in(store: Store, marks: Mapping[int, int]) -> set[int]:
    """Give each marked page a row of signals that says whether its content changed.

    Also marks, and returns, the other pages that are credited with links to these.
    """
    credited: set[int] = set()
    for chunk in chunks(marks, 1000):
        with store.read() as db:
            known, stamps = page_signals.by_ids(db, chunk), page_signals.content_stamps(db, chunk)
            site_of = Sites(db)
            current = {
                page.id: Signals(page.id, site.id, stamp=_stamp(page, site, stamps.get(page.id)))
                for page in pages.by_ids(db, chunk).values()
                if page.searchable and (site := site_of[page.site_id])
            }
            elsewhere = link_graph.ends(db, [page_id for page_id in chunk if marks[page_id] != index_queue.OWN]) - set(
                chunk
            )
        latest = (current.get(page_id) or Signals(page_id, row.site_id, stamp=GONE) for page_id, row in known.items())
        changed = {
            row.page_id: (row.site_id, row.stamp, Stage.CHANGED)
            for row in latest
            if row.stamp != known[row.page_id].stamp
        }
        with store.write() as db:
            page_signals.add(db, (row for page_id, row in current.items() if page_id not in known))
            page_signals.update(db, ("site_id", "stamp", "stage"), changed)
            index_queue.add(db, elsewhere)
        credited |= elsewhere
    return credited


def _stamp(page: Page, site: Site, content: int | None) -> int:
    return (
        fingerprint(repr((content, page.text_hash, page.url, page.canonical_key, site.groups, site.options.url))) or 1
    )
