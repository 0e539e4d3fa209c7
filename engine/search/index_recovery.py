"""Rebuilding the index when a search finds it missing, damaged or outdated."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import closing
from typing import TypeVar

from engine.errors import BrokenIndex, OrbweaveError, Unavailable
from engine.index.rebuild_backoff import RebuildBackoff
from engine.store.database import Store

T = TypeVar("T")


class IndexRecovery:
    """Rebuilds the index when a search finds it broken.

    Searches share one rebuild. They wait for it until `patience` seconds after it began, or for ever with None.
    """

    def __init__(self, store: Store, patience: float | None) -> None:
        self._store, self._patience = store, patience
        self._lock, self._backoff = threading.Lock(), RebuildBackoff()
        self._latest: tuple[Future[None], float] | None = None

    def run(self, search: Callable[[], T]) -> T:
        """Run a search. If the index is broken, rebuild it and run the search again."""
        try:
            return search()
        except BrokenIndex as problem:
            rebuild, began = self._start()
            seconds = None if self._patience is None else max(began + self._patience - time.monotonic(), 0)
            if not wait([rebuild], seconds).done:
                raise Unavailable(f"{problem} It is being rebuilt from the store.") from None
            try:
                rebuild.result()
            except OrbweaveError as error:
                raise Unavailable(f"{problem} It could not be rebuilt. {error}") from None
        return search()

    def _start(self) -> tuple[Future[None], float]:
        with self._lock:
            if self._latest is None or self._latest[0].done():
                self._latest = Future(), time.monotonic()
                # A daemon, since a rebuild that is cut short loses nothing.
                threading.Thread(target=self._rebuild, args=self._latest[:1], daemon=True).start()
            return self._latest

    def _rebuild(self, outcome: Future[None]) -> None:
        from engine.index.sync import Sync

        try:
            with closing(Sync(self._store)) as sync:
                self._backoff.attempt(sync.repair)
        except Exception as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)
