"""Loads the model and the vectors when a search first needs them, and does without them while they fail."""

import threading
import time
from collections.abc import Hashable
from typing import TYPE_CHECKING

from engine.errors import Unavailable
from engine.index.vectors.model_choice import ModelName
from engine.store.database import Store
from engine.store.indexing import vectors

if TYPE_CHECKING:
    from engine.index.vectors.vector_search import VectorQuery, VectorSearch

RETRY_SECONDS = 30


class LazyVectorSearch:
    def __init__(self, store: Store, model: ModelName) -> None:
        self._store, self._model = store, model
        self._search: VectorSearch | None = None
        self._loading = threading.Lock()
        self.failure: Unavailable | None = None  # of the last attempt
        self._failed_at = 0.0

    def state(self) -> Hashable:
        """A cache key that changes when the model may be usable again, so that results without it are not reused."""
        return self._search is not None, self._failed_at, self._is_resting()

    def query(self, text: str) -> "VectorQuery | None":
        """Embed a query. None if no page has vectors of this model, which is then not loaded."""
        if self._search is None:
            with self._store.read() as db:
                if not vectors.has_vectors(db, self._model.id):
                    return None
        with self._loading:
            if self._search is None:
                from engine.index.vectors.vector_search import VectorSearch

                self._search = VectorSearch(self._store, self._model)
        return self._search.query(text)

    def query_if_possible(self, text: str) -> "VectorQuery | None":
        """Like `query`, but None while another thread loads the model, and for a while after loading has failed."""
        if self._is_resting() or (self._search is None and self._loading.locked()):
            return None
        try:
            query = self.query(text)
        except Unavailable as error:
            self.failure, self._failed_at = error, time.monotonic()
            return None
        self.failure = None
        return query

    def _is_resting(self) -> bool:
        return self.failure is not None and time.monotonic() < self._failed_at + RETRY_SECONDS
