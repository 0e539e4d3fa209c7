"""The store's vectors in memory, searched by Faiss.

The search compares the query with every vector, a byte for each dimension. So there is nothing to train or to save,
no filter can make it miss a page, and any number of servers can each follow the store by themselves.
"""

import threading
import time
from collections.abc import Collection, Iterator, Sequence
from itertools import compress
from operator import itemgetter
from typing import Any, NamedTuple

import faiss
import numpy as np

from engine.index.vectors.quantization import quantize, scale, unit
from engine.store.database import Connection
from engine.store.indexing import vectors

SHARD_SIZE = 65_536  # vectors; a change to a page copies the shard that holds it
SWEEP_SECONDS = 600
_LONGEST = 1.05  # times a vector's proper length; rounding adds 4% at most
_DECODED_AT_ONCE = 256  # vectors; as floats, that many stay in the processor's cache

# `sum_length` is the length of the sum of all its page's vectors.
_PASSAGE = np.dtype(
    [("page_id", np.int64), ("site_id", np.int64), ("start", np.int32), ("stop", np.int32), ("sum_length", np.float32)]
)


class Nearness(NamedTuple):
    """The cosines between a query and one page."""

    best: float  # of its nearest passage
    first: float  # of its first passage
    whole: float  # of the mean of its passages
    span: tuple[int, int]  # of the nearest passage, in the page's text
    passage: np.ndarray  # its vector, of any length


class _Shard:
    """A part of the vector index. It never changes, so searches need no lock. A page's passages are stored together."""

    def __init__(self, passages: np.ndarray, codes: np.ndarray) -> None:
        self.passages = passages
        kind = faiss.ScalarQuantizer.QT_8bit_direct_signed
        self.index = faiss.IndexScalarQuantizer(codes.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
        self.index.add_sa_codes(codes)
        # A view of Faiss's own copy, where each byte is the component plus 128.
        self.codes = faiss.rev_swig_ptr(self.index.codes.data(), codes.size).reshape(codes.shape)

    def where(self, column: str, values: np.ndarray) -> np.ndarray:
        return np.isin(self.passages[column], values)

    def search(self, query: np.ndarray, limit: int, allowed: dict[str, np.ndarray]) -> tuple[np.ndarray, ...] | None:
        """The nearest of the allowed passages, their codes, and their products with the query."""
        mask = np.ones(len(self.passages), bool)
        for column, values in allowed.items():
            mask &= self.where(column, values)
        if not (count := int(mask.sum())):
            return None
        bitmap, options = np.packbits(mask, bitorder="little"), faiss.SearchParameters()
        selector = faiss.IDSelectorBitmap(len(bitmap), faiss.swig_ptr(bitmap))
        if count < len(mask):
            options.sel = selector
        faiss.omp_set_num_threads(1)  # for this thread. With one query, it would only wait for others to start.
        [products], [rows] = self.index.search(query, min(limit, count), params=options)
        return self.passages[rows], self.codes[rows], products

    def compare(self, query: np.ndarray, page_ids: np.ndarray) -> dict[int, Nearness]:
        if not len(rows := np.flatnonzero(self.where("page_id", page_ids))):
            return {}
        parts = np.split(rows, range(_DECODED_AT_ONCE, len(rows), _DECODED_AT_ONCE))
        cosines = np.concatenate([_cosines(_decoded(self.codes[part]), query) for part in parts])
        firsts, counts = _runs(self.passages["page_id"][rows])
        best = np.maximum.reduceat(cosines, firsts)
        as_near = np.flatnonzero(cosines == best.repeat(counts))
        nearest_rows = rows[as_near[as_near.searchsorted(firsts)]]
        nearest = self.passages[nearest_rows]
        whole = np.add.reduceat(cosines, firsts, dtype=float) / nearest["sum_length"]
        spans, passages = nearest[["start", "stop"]].tolist(), _decoded(self.codes[nearest_rows])
        nearness = map(Nearness, best.tolist(), cosines[firsts].tolist(), whole.tolist(), spans, passages)
        return dict(sorted(zip(nearest["page_id"].tolist(), nearness, strict=True), key=itemgetter(0)))


class VectorIndex:
    def __init__(self, model: int, dimensions: int) -> None:
        self._model, self.dimensions = model, dimensions
        self._shards: list[_Shard] = []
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
            self._shards = self._extended(_without(shards, changed), batches)
            self._version = version
            if time.monotonic() > self._swept_at + SWEEP_SECONDS:
                self._sweep(db)
            return damaged

    def nearest(self, query: np.ndarray, limit: int, **among: Collection[int]) -> list[tuple[int, int, float]]:
        """The page id, start and cosine of the nearest passages. `site_id=` or `page_id=` says which may be found."""
        asked = quantize(query).astype(np.float32)[None]
        allowed = {column: np.fromiter(values, np.int64) for column, values in among.items()}
        found = [part for shard in self._shards if (part := shard.search(asked, limit, allowed))]
        if not found:
            return []
        passages, codes, products = map(np.concatenate, zip(*found, strict=True))
        best = np.argsort(-products)[:limit]
        # Faiss has compared bytes with bytes. The query's own precision puts the few best in a truer order.
        cosines = _cosines(_decoded(codes[best]), unit(query))
        order = np.argsort(-cosines, kind="stable")
        nearest = passages[best[order]]
        return list(zip(nearest["page_id"].tolist(), nearest["start"].tolist(), cosines[order].tolist(), strict=True))

    def compare(self, query: np.ndarray, page_ids: Collection[int]) -> dict[int, Nearness]:
        """How near the query is to each of these pages that has vectors."""
        asked, wanted = unit(query), np.fromiter(page_ids, np.int64)
        return {page_id: near for shard in self._shards for page_id, near in shard.compare(asked, wanted).items()}

    def _sweep(self, db: Connection) -> None:
        """Free the vectors of pages that have left the index. Until then the search's filter keeps them out."""
        held = {page_id for shard in self._shards for page_id in np.unique(shard.passages["page_id"]).tolist()}
        self._shards = _without(self._shards, held.difference(vectors.changed_pages(db, 0)))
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

    def _extended(self, shards: list[_Shard], batches: Iterator[Sequence[Any]]) -> list[_Shard]:
        """The shards with more pages at their end."""
        waiting: list[tuple[np.ndarray, np.ndarray]] = []
        shards = list(shards)
        for rows in batches:
            if rows:
                if not waiting and shards and len(shards[-1].passages) < SHARD_SIZE:
                    last = shards.pop()
                    waiting.append((last.passages, last.codes.copy()))
                waiting.append(_as_arrays(rows))
            if sum(len(passages) for passages, _ in waiting) >= SHARD_SIZE:
                shards.append(_joined(waiting))
                waiting = []
        return [*shards, _joined(waiting)] if waiting else shards


def _as_arrays(rows: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
    """The passages and the codes of some whole pages."""
    passages = np.array([(*row[:-1], 0) for row in rows], _PASSAGE)
    quantized = np.frombuffer(b"".join(row[-1] for row in rows), np.int8).reshape(len(rows), -1)
    firsts, counts = _runs(passages["page_id"])
    lengths = np.linalg.norm(np.add.reduceat(quantized, firsts, dtype=np.float32), axis=1)
    passages["sum_length"] = lengths.clip(min=1).repeat(counts) / scale(quantized.shape[1])
    return passages, quantized.view(np.uint8) ^ 128


def _runs(page_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each page's passages start, and how many it has."""
    firsts = np.flatnonzero(np.diff(page_ids, prepend=-1))
    return firsts, np.diff(firsts, append=len(page_ids))


def _joined(parts: list[tuple[np.ndarray, np.ndarray]]) -> _Shard:
    return _Shard(*map(np.concatenate, zip(*parts, strict=True)))


def _without(shards: list[_Shard], page_ids: Collection[int]) -> list[_Shard]:
    unwanted = np.fromiter(page_ids, np.int64)
    masks = ((shard, ~shard.where("page_id", unwanted)) for shard in shards)
    return [
        shard if kept.all() else _Shard(shard.passages[kept], shard.codes[kept]) for shard, kept in masks if kept.any()
    ]


def _decoded(codes: np.ndarray) -> np.ndarray:
    return np.asarray((codes ^ 128).view(np.int8), np.float32)


def _cosines(passages: np.ndarray, query: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("ij,j->i", passages, query) / scale(len(query)))
