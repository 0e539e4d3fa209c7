"""The vector index gives the cosines that plain arithmetic gives."""

import numpy as np
import pytest

from engine.index.vectors import vector_index
from engine.index.vectors.quantization import quantize, scale, unit
from engine.store import facts
from engine.store.database import insert_rows
from engine.store.signals import page_signals
from engine.store.signals.page_signals import PageSignals
from engine.store.tables.vectors import cut_pages, passages

MODEL, DIMENSIONS = 7, 32


def test_pages_of_any_length_are_compared_with_a_query(orbweave, monkeypatch):
    monkeypatch.setattr(vector_index, "SHARD_SIZE", 300)
    chance = np.random.default_rng(1)
    lengths = dict(enumerate([1, 600, 2, *chance.integers(1, 5, 400)], 1))
    stored = {page_id: quantize(chance.normal(size=(length, DIMENSIONS))) for page_id, length in lengths.items()}
    stored[3][1] = stored[3][0]  # of two equal passages, the first is the nearest
    rows = [
        (page_id, MODEL, at, 10 * at, 10 * at + 9, at, None, vector.tobytes())
        for page_id, vectors in stored.items()
        for at, vector in enumerate(vectors)
    ]
    index = vector_index.VectorIndex(MODEL, DIMENSIONS)
    with orbweave.store() as store, store.write() as db:
        page_signals.add(db, (PageSignals(page_id, 1) for page_id in stored))
        insert_rows(db, cut_pages, [(page_id, MODEL, 0, 0, 1) for page_id in stored])
        insert_rows(db, passages, rows)
        facts.put(db, "vector_version", 1)
        assert index.follow(db) == []

    query, wanted = unit(chance.normal(size=DIMENSIONS)), {1, 2, 3, 250, 403}
    nearness = index.compare(query, {*wanted, 9999})
    assert nearness.keys() == wanted
    for page_id, near in nearness.items():
        vectors = stored[page_id].astype(float)
        cosines = vectors @ query / scale(DIMENSIONS)
        assert near[:3] == pytest.approx((cosines.max(), cosines[0], unit(vectors.sum(axis=0)) @ query), abs=1e-5)
        assert near.span == (10 * cosines.argmax(), 10 * cosines.argmax() + 9)
        assert (near.passage == vectors[cosines.argmax()]).all()
    assert index.compare(query, [9999]) == {}
