"""Writing changes of access to the index, ahead of the pages that they affect.

Orbweave's own searches ask the store who may see a page. Plain requests to a cluster can't, so a cluster is told
first, with a few requests that don't wait for the pages to be composed again.
"""

from engine.index.backend import Backend
from engine.options import PUBLIC
from engine.store.database import SiteIds, Store
from engine.store.indexing import site_access, withheld_pages


class AccessWriter:
    """Writes changes of access during one commit to the index. The caller must have locked the sites."""

    def __init__(self, store: Store, backend: Backend, site_ids: SiteIds) -> None:
        self._store, self._backend, self._site_ids = store, backend, site_ids
        self.taken_out: set[int] = set()  # pages that the index may no longer hold, whatever their digests say

    def write(self) -> None:
        """Take the withheld pages out of the index, and give each site's pages its current groups."""
        with self._store.read() as db:
            # Nothing releases a withheld page during a commit, so the same count means the same pages.
            grown = withheld_pages.count_of_sites(db, self._site_ids) != len(self.taken_out)
            page_ids = withheld_pages.read_marks(db, self._site_ids).keys() - self.taken_out if grown else set()
            changes = site_access.unwritten(db, self._site_ids)
        if page_ids or changes:
            self._backend.restrict(sorted(page_ids), {site_id: change.groups for site_id, change in changes.items()})
            self.taken_out |= page_ids
        if changes:
            with self._store.write() as db:
                site_access.note_written(db, changes)


def protect_sites(store: Store, backend: Backend) -> None:
    """Hide the sites that are no longer public, though another sync may have locked them.

    The changes still count as unwritten, since that sync may be about to write pages with their old groups.
    """
    with store.read() as db:
        wanted = {
            site: change.groups for site, change in site_access.unwritten(db).items() if PUBLIC not in change.groups
        }
    while wanted:
        backend.restrict((), wanted)
        # A later change may have been written meanwhile, and then this one has overwritten it.
        with store.read() as db:
            latest = site_access.regrouped(db)
        wanted = {site: latest[site].groups for site, groups in wanted.items() if latest[site].groups != groups}
