"""The endings that repeat in each site's titles, which hits are shown without."""

from collections.abc import Collection

from engine.store.database import Store
from engine.store.indexing.search_state import SearchState
from engine.store.signals import templates


class SiteSuffixes:
    """Reads a site's title suffixes once, and again after any have changed. Threads can share it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: tuple[object, dict[int, list[str]]] = (None, {})

    def of(self, state: SearchState, site_ids: Collection[int]) -> dict[int, list[str]]:
        # A new site may get the id of an erased one.
        version = state.suffixes_version, state.access_version
        known_for, known = self._known
        if known_for != version:
            self._known = version, (known := {})
        if unread := [site_id for site_id in site_ids if site_id not in known]:
            with self._store.read() as db:
                known |= {site_id: [] for site_id in unread} | templates.suffixes(db, unread)
        return {site_id: known[site_id] for site_id in site_ids}
