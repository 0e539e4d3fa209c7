"""The store's vectors in memory, searched by Faiss.

The search compares the query with every vector, a byte for each dimension. So there is nothing to train or to save,
no filter can make it miss a page, and any number of servers can each follow the store by themselves.
"""

import threading
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import Any

import numpy as np

from engine.index.vectors.quantization import scale, unit
from engine.index.vectors.vector_shard import Nearness, Passages, Shard
from engine.store.database import Connection
from engine.store.indexing import vectors

SHARD_SIZE = 65_536  # vectors
SWEEP_SECONDS = 600
_LONGEST = 1.05  # times a vector's proper length; rounding adds 4% at most
_MOST_REMOVED = 0.2  # of a shard's vectors; with more, it is copied without them
_SIZE_STEP = 8  # a shard is merged with the next, unless it is so many times as large


class VectorIndex:
    def __init__(self, model: int, dimensions: int) -> None:
        self._model, self.dimensions = model, dimensions
        self._shards: list[Shard] = []
        self._version, self._swept_at = 0, time.monotonic()
        self._lock = threading.Lock()

    def follow(self, db: Connection) -> list[bytes]:
        """Take in what has changed in the store. Returns the damaged vectors among that, which are left out."""
        with self._lock:
            if (version := vectors.version(db)) == self._version:
                return []
            # A lower version means that the store was restored from a backup.
            shards, since = (self._shards, self._version) if version > self._version else ([], 0)
            changed = vectors.changed_pages(db, since)
            damaged: list[bytes] = []
            batches = self._intact(vectors.read_vectors(db, self._model, changed), damaged)
            self._shards = _merged(chain(_without(shards, changed), _new_shards(batches)))
            self._version = version
            if time.monotonic() > self._swept_at + SWEEP_SECONDS:
                self._sweep(db)
            return damaged

    def nearest(
        self,
        query: np.ndarray,
        limit: int,
        site_ids: Collection[int] | None = None,
        page_ids: Collection[int] | None = None,
    ) -> list[tuple[int, int, float]]:
        """The page id, start and cosine of the nearest passages, of the given sites and pages or of all."""
        asked, among = unit(query), [None if ids is None else _as_array(ids) for ids in (site_ids, page_ids)]
        if not (found := [shard.nearest(asked, limit, *among) for shard in self._shards]):
            return []
        places, cosines = map(np.concatenate, zip(*found, strict=True))
        best = np.argsort(-cosines, kind="stable")[:limit]
        return list(zip(*(part[best].tolist() for part in (places["page_id"], places["start"], cosines)), strict=True))

    def compare(self, query: np.ndarray, page_ids: Collection[int]) -> dict[int, Nearness]:
        """How near the query is to each of these pages that has vectors, in the order of their ids."""
        asked, wanted = unit(query), _as_array(page_ids)
        return dict(sorted(pair for shard in self._shards for pair in shard.compare(asked, wanted).items()))

    def _sweep(self, db: Connection) -> None:
        """Remove the vectors of pages that have left the index. Until then the search's filter keeps them out."""
        held = {page_id for shard in self._shards for page_id in shard.page_ids()}
        self._shards = _merged(_without(self._shards, held.difference(vectors.changed_pages(db, 0))))
        self._swept_at = time.monotonic()

    def _intact(self, batches: Iterator[Sequence[Any]], damaged: list[bytes]) -> Iterator[Sequence[Any]]:
        """Leaves out the vectors of a wrong size, and those so long that they would be nearest to many queries."""
        for batch in batches:
            damaged += [row[-1] for row in batch if len(row[-1]) != self.dimensions]
            rows = [row for row in batch if len(row[-1]) == self.dimensions]
            codes = np.frombuffer(b"".join(row[-1] for row in rows), np.int8).reshape(len(rows), self.dimensions)
            too_long = np.linalg.norm(codes.astype(np.float32), axis=1) > _LONGEST * scale(self.dimensions)
            damaged += [row[-1] for row in compress(rows, too_long)]
            yield list(compress(rows, ~too_long))


def _new_shards(batches: Iterable[Sequence[Any]]) -> Iterator[Shard]:
    waiting: list[Passages] = []
    for rows in filter(None, batches):
        waiting.append(Passages.of_rows(rows))
        if sum(len(part.places) for part in waiting) >= SHARD_SIZE:
            yield Shard(waiting)
            waiting = []
    if waiting:
        yield Shard(waiting)


def _without(shards: list[Shard], page_ids: Collection[int]) -> Iterator[Shard]:
    unwanted = _as_array(page_ids)
    for rest in filter(len, (shard.without(unwanted) for shard in shards)):
        yield Shard([rest.passages()]) if rest.removed_share() > _MOST_REMOVED else rest


def _merged(shards: Iterable[Shard]) -> list[Shard]:
    """Merge small neighbours of about the same size. Shards stay few, and a change seldom copies a large one."""
    merged: list[Shard] = []
    for shard in shards:
        merged.append(shard)
        while len(merged) > 1 and len(merged[-2]) <= min(_SIZE_STEP * len(merged[-1]), SHARD_SIZE - len(merged[-1])):
            merged[-2:] = [Shard([one.passages() for one in merged[-2:]])]
    return merged


def _as_array(ids: Collection[int]) -> np.ndarray:
    return np.fromiter(ids, np.int64)
