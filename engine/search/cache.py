"""The first pages of recent searches."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import replace

from engine.search.results import Results


class ResultCache:
    """Keeps those that were used last. A key must hold everything that its results depend on."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._entries: OrderedDict[Hashable, Results] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Results | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return _copy(self._entries[key])

    def put(self, key: Hashable, results: Results) -> None:
        if self._size:
            with self._lock:
                self._entries[key] = _copy(results)
                if len(self._entries) > self._size:
                    self._entries.popitem(last=False)


def _copy(results: Results) -> Results:
    """What one caller does to its results must not reach the next."""
    return replace(results, hits=[replace(hit) for hit in results.hits])
