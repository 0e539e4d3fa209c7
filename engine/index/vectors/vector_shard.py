"""A part of the vector index: the passages of some pages, in one Faiss index."""

from collections.abc import Sequence
from copy import copy
from typing import Any, NamedTuple

import faiss
import numpy as np

from engine.index.vectors.quantization import quantize, scale

_DECODED_AT_ONCE = 256  # vectors; as floats, that many stay in the processor's cache
_ZERO = 128  # Faiss keeps each component as an unsigned byte, with this added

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


class Passages(NamedTuple):
    """Some whole pages. The passages of a page stand together."""

    places: np.ndarray
    codes: np.ndarray

    @classmethod
    def of_rows(cls, rows: Sequence[Any]) -> "Passages":
        places = np.array([(*row[:-1], 0) for row in rows], _PASSAGE)
        quantized = np.frombuffer(b"".join(row[-1] for row in rows), np.int8).reshape(len(rows), -1)
        firsts, counts = _runs(places["page_id"])
        lengths = np.linalg.norm(np.add.reduceat(quantized, firsts, dtype=np.float32), axis=1)
        places["sum_length"] = lengths.clip(min=1).repeat(counts) / scale(quantized.shape[1])
        return cls(places, quantized.view(np.uint8) ^ _ZERO)


class Shard:
    """It never changes, so searches need no lock. Its length is the number of its passages, but for removed pages'."""

    def __init__(self, parts: Sequence[Passages]) -> None:
        self._places, codes = map(np.concatenate, zip(*parts, strict=True))
        kind = faiss.ScalarQuantizer.QT_8bit_direct_signed
        self._index = faiss.IndexScalarQuantizer(codes.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
        self._index.add_sa_codes(codes)
        self._codes = faiss.rev_swig_ptr(self._index.codes.data(), codes.size).reshape(codes.shape)  # not a copy
        # These have one entry for each page.
        self._firsts, self._counts = _runs(self._places["page_id"])
        self._page_ids, self._site_ids = (self._places[column][self._firsts] for column in ("page_id", "site_id"))
        self._in_id_order = np.argsort(self._page_ids)
        self._is_live = np.ones(len(self._firsts), bool)

    def __len__(self) -> int:
        return int(self._counts[self._is_live].sum())

    def removed_share(self) -> float:
        return 1 - len(self) / len(self._places)

    def page_ids(self) -> list[int]:
        return list(self._page_ids[self._is_live].tolist())

    def passages(self) -> Passages:
        rows = self._is_live.repeat(self._counts)
        return Passages(self._places[rows], self._codes[rows])

    def without(self, page_ids: np.ndarray) -> "Shard":
        """A shard that skips these pages. It shares this one's vectors, so none is copied or freed."""
        shard = copy(self)
        shard._is_live = self._is_live & ~self._pages_among(page_ids)
        return shard

    def nearest(
        self, query: np.ndarray, limit: int, site_ids: np.ndarray | None, page_ids: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The nearest passages of these sites and pages, and their cosines with a query of length 1."""
        allowed = self._is_live if page_ids is None else self._pages_among(page_ids)
        if site_ids is not None:
            allowed = allowed & np.isin(self._site_ids, site_ids)
        mask = allowed.repeat(self._counts)
        rows = np.flatnonzero(mask) if np.count_nonzero(mask) <= limit else self._search(query, limit, mask)
        # Faiss has compared bytes with bytes. The query's own precision puts the few best in a truer order.
        return self._places.take(rows), self._cosines(rows, query)

    def compare(self, query: np.ndarray, page_ids: np.ndarray) -> dict[int, Nearness]:
        """How near a query of length 1 is to those of the pages that this shard has."""
        if not len(pages := np.flatnonzero(self._pages_among(page_ids))):
            return {}
        counts = self._counts[pages]
        firsts = counts.cumsum() - counts
        rows = np.arange(counts.sum()) + (self._firsts[pages] - firsts).repeat(counts)
        cosines = self._cosines(rows, query)
        best = np.maximum.reduceat(cosines, firsts)
        as_near = np.flatnonzero(cosines == best.repeat(counts))
        nearest_rows = rows[as_near[as_near.searchsorted(firsts)]]
        nearest = self._places.take(nearest_rows)
        whole = np.add.reduceat(cosines, firsts, dtype=float) / nearest["sum_length"]
        spans = zip(nearest["start"].tolist(), nearest["stop"].tolist(), strict=True)
        vectors = self._vectors(nearest_rows)
        nearness = map(Nearness, best.tolist(), cosines[firsts].tolist(), whole.tolist(), spans, vectors)
        return dict(zip(self._page_ids[pages].tolist(), nearness, strict=True))

    def _pages_among(self, page_ids: np.ndarray) -> np.ndarray:
        """For each page, whether it is one of these and has not been removed."""
        likely = self._in_id_order.take(self._page_ids.searchsorted(page_ids, sorter=self._in_id_order), mode="clip")
        among = np.zeros_like(self._is_live)
        among[likely[self._page_ids[likely] == page_ids]] = True
        return among & self._is_live

    def _search(self, query: np.ndarray, limit: int, mask: np.ndarray) -> np.ndarray:
        bitmap, options = np.packbits(mask, bitorder="little"), faiss.SearchParameters()
        selector = faiss.IDSelectorBitmap(len(bitmap), faiss.swig_ptr(bitmap))
        options.sel = selector
        faiss.omp_set_num_threads(1)  # for this thread. With one query, it would only wait for others to start.
        _, [rows] = self._index.search(quantize(query).astype(np.float32)[None], limit, params=options)
        return np.asarray(rows)

    def _vectors(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray((self._codes.take(rows, axis=0) ^ _ZERO).view(np.int8))

    def _cosines(self, rows: np.ndarray, query: np.ndarray) -> np.ndarray:
        products, asked = np.empty(len(rows), np.float32), query.astype(np.float32)
        for start in range(0, len(rows), _DECODED_AT_ONCE):
            part = slice(start, start + _DECODED_AT_ONCE)
            np.vecdot(self._vectors(rows[part]).astype(np.float32), asked, out=products[part])
        return products / scale(len(query))


def _runs(page_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each page's passages start, and how many it has."""
    firsts = np.flatnonzero(np.diff(page_ids, prepend=-1))
    return firsts, np.diff(firsts, append=len(page_ids))
