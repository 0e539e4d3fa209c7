"""Caches the first page of results of recent searches."""

import threading
from collections.abc import Hashable
from dataclasses import replace

from cachetools import LRUCache

from engine.search.results import Results


class ResultCache:
    """A least-recently-used cache of results. A key must hold everything that its results depend on."""

    def __init__(self, size: int) -> None:
        self._entries: LRUCache[Hashable, Results] = LRUCache(size)
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Results | None:
        with self._lock:
            results = self._entries.get(key)
        return results and _copy(results)

    def put(self, key: Hashable, results: Results) -> None:
        if self._entries.maxsize:
            with self._lock:
                self._entries[key] = _copy(results)


def _copy(results: Results) -> Results:
    """Copy results, so that one caller's changes to them don't affect the next caller."""
    return replace(results, hits=[replace(hit) for hit in results.hits])
