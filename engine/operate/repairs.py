"""What `serve` and the scheduler do about damage, unasked: scrub the store's blobs, and rebuild a broken index."""

import time
from contextlib import closing

from engine.crawl import scrubbing
from engine.errors import BrokenIndex
from engine.index import integrity
from engine.index.backend_choice import open_backend
from engine.index.rebuild_backoff import RebuildBackoff
from engine.store.database import Store

CHECK_SECONDS = 10
REBUILD_ADVICE = "The next search or crawl rebuilds it from the store, as does: orbweave reindex"

_SCRUB_SECONDS = 0.1  # of each check
_REST_SECONDS = 600  # between two passes over the store


class Scrubber:
    """Works through the whole store in short steps, and then rests."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._after = 0
        self._due = time.monotonic()

    def step(self) -> None:
        if time.monotonic() >= self._due:
            self._after = scrubbing.scrub_for(self._store, _SCRUB_SECONDS, self._after)
            self._due = time.monotonic() + (CHECK_SECONDS if self._after else _REST_SECONDS)


class IndexRepair:
    def __init__(self, store: Store) -> None:
        self._store, self._backoff = store, RebuildBackoff()

    def step(self) -> None:
        """Rebuild the index if it is missing, damaged or outdated."""
        try:
            with closing(open_backend(self._store.settings)) as backend:
                integrity.check_thoroughly(self._store, backend)
        except BrokenIndex:
            from engine.index.sync import Sync

            with closing(Sync(self._store)) as sync:
                self._backoff.attempt(sync.repair)
