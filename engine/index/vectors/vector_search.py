"""Embeds a query, and compares it with the passages in the store."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from engine.errors import Unavailable
from engine.index.vectors.decoys import decoys
from engine.index.vectors.model_choice import ModelName
from engine.index.vectors.model_loading import open_model
from engine.index.vectors.page_passages import MOST_PASSAGES
from engine.index.vectors.quantization import quantize, scale, unit
from engine.index.vectors.vector_index import VectorIndex
from engine.index.vectors.vector_shard import Nearness
from engine.store.database import Store
from engine.store.indexing import vectors

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class VectorQuery:
    store: Store
    index: VectorIndex
    vector: np.ndarray
    chance: float  # the cosine that a text which means nothing reaches

    def nearest_pages(self, passages: int, fewest_pages: int, **among: Collection[int]) -> list[int]:
        """The pages of the nearest passages, in order. `site_ids=` or `page_ids=` says which may be found."""
        while True:
            found = self.index.nearest(self.vector, passages, **among)
            near = [page_id for page_id, _, cosine in found if cosine > self.chance]
            pages = list(dict.fromkeys(near))
            if len(pages) >= fewest_pages or len(near) < passages:
                return pages
            passages *= 4  # a few long pages hold them all

    def compare(self, page_ids: Collection[int]) -> dict[int, Nearness]:
        """How near the query is to these pages, which should be `current`."""
        return self.index.compare(self.vector, page_ids)

    def moved_toward(self, examples: Collection[Nearness], weight: float) -> "VectorQuery":
        """A query that is also near these pages' nearest passages."""
        mean = np.mean([unit(example.passage) for example in examples], axis=0)
        return replace(self, vector=unit(self.vector + weight * mean))

    def closeness(self, page_ids: Collection[int]) -> dict[tuple[int, int], float]:
        """Each passage's similarity to the query, by page id and start: from 0 (as near as nonsense) to 1."""
        nearest = self.index.nearest(self.vector, MOST_PASSAGES * len(page_ids), page_ids=self.current(page_ids))
        above_chance = max(1 - self.chance, 1e-6)
        return {(page_id, start): max(cosine - self.chance, 0) / above_chance for page_id, start, cosine in nearest}

    def current(self, page_ids: Collection[int]) -> list[int]:
        """The pages whose vectors are up to date. An edited page is left out, so that its old text can't find it."""
        with self.store.read() as db:
            return [page_id for page_id, same in vectors.current_pages(db, page_ids).items() if same]


class VectorSearch:
    def __init__(self, store: Store, model: ModelName) -> None:
        self._store, self._model = store, open_model(store.settings, model)
        self._model_id = model.id
        # Quantized like the passages, so that any clipping costs both the same.
        quantized = quantize(self._model.embed_queries(decoys()))
        self._decoys = quantized.astype(np.float32) / scale(quantized.shape[1])
        self._index = VectorIndex(model.id, self._decoys.shape[1])
        self._follow_store()

    def query(self, text: str) -> VectorQuery:
        [vector] = unit(self._model.embed_queries([text]))
        if len(vector) != self._index.dimensions:
            raise Unavailable("The embedding server's vectors have changed in length. Give its new model a new name.")
        self._follow_store()
        return VectorQuery(self._store, self._index, vector, float((self._decoys @ vector).max()))

    def _follow_store(self) -> None:
        with self._store.read() as db:
            damaged = self._index.follow(db)
        if damaged and not self._store.read_only:
            log.warning("Damaged vectors, which will be computed again: %d.", len(damaged))
            with self._store.write() as db:
                vectors.requeue(db, self._model_id, damaged)
