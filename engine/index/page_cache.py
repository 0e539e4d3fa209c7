"""Keeps pages that a reader has loaded from its index.

Long pages cost most to load, and they hold the words of most queries, so the many short ones must not push them out.
Short pages are kept only for a moment, in which the next keystroke's completion reads them again.
"""

import threading
from collections.abc import Hashable

from cachetools import LRUCache

from engine.index.document import IndexDocument
from engine.index.snippet_chunks import LENGTH, TextChunk

StoredPage = tuple[IndexDocument, list[TextChunk]]

LONG_PAGES_CHARACTERS = 50_000_000  # of all their text together
SHORT_PAGES = 100


class PageCache:
    """Threads can share it. A key must stand for one version of one page."""

    def __init__(self) -> None:
        self._long: LRUCache[Hashable, StoredPage] = LRUCache(LONG_PAGES_CHARACTERS, getsizeof=_characters)
        self._short: dict[Hashable, StoredPage] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> StoredPage | None:
        with self._lock:
            return self._long[key] if key in self._long else self._short.get(key)

    def put(self, key: Hashable, page: StoredPage) -> StoredPage:
        with self._lock:
            if len(page[1]) == 1:
                self._short[key] = page
                if len(self._short) > SHORT_PAGES:
                    del self._short[next(iter(self._short))]
            elif _characters(page) <= LONG_PAGES_CHARACTERS:
                self._long[key] = page
        return page


def _characters(page: StoredPage) -> int:
    return len(page[1]) * LENGTH
