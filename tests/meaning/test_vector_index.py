"""The vector index gives the cosines that plain arithmetic gives."""

import numpy as np
import pytest

from engine.index.vectors import vector_index
from engine.index.vectors.quantization import quantize, scale, unit
from engine.store import facts
from engine.store.bulk_rows import insert_rows
from engine.store.indexing import vectors
from engine.store.signals import page_signals
from engine.store.signals.page_signals import PageSignals
from engine.store.tables.vectors import cut_pages, passages

MODEL, DIMENSIONS = 7, 32


def save(db, stored):
    """Replace the vectors of some pages. A page is on the site that its id leaves when divided by 3."""
    version = vectors.version(db) + 1
    db.execute(cut_pages.delete().where(cut_pages.c.page_id.in_(stored)))
    new = stored.keys() - page_signals.by_ids(db, list(stored)).keys()
    page_signals.add(db, (PageSignals(page_id, page_id % 3) for page_id in new))
    insert_rows(db, cut_pages, [(page_id, MODEL, 0, 0, version) for page_id in stored])
    rows = [
        (page_id, MODEL, at, 10 * at, 10 * at + 9, at, None, vector.tobytes())
        for page_id, own in stored.items()
        for at, vector in enumerate(own)
    ]
    insert_rows(db, passages, rows)
    facts.put(db, "vector_version", version)


def test_pages_of_any_length_are_compared_with_a_query(orbweave, monkeypatch):
    monkeypatch.setattr(vector_index, "SHARD_SIZE", 300)
    chance = np.random.default_rng(1)
    lengths = dict(enumerate([1, 600, 2, *chance.integers(1, 5, 400)], 1))
    stored = {page_id: quantize(chance.normal(size=(length, DIMENSIONS))) for page_id, length in lengths.items()}
    stored[3][1] = stored[3][0]  # of two equal passages, the first is the nearest
    index = vector_index.VectorIndex(MODEL, DIMENSIONS)
    with orbweave.store() as store, store.write() as db:
        save(db, stored)
        assert index.follow(db) == []

    query, wanted = unit(chance.normal(size=DIMENSIONS)), {1, 2, 3, 250, 403}
    nearness = index.compare(query, {*wanted, 9999})
    assert nearness.keys() == wanted
    for page_id, near in nearness.items():
        own = stored[page_id].astype(float)
        cosines = own @ query / scale(DIMENSIONS)
        assert near[:3] == pytest.approx((cosines.max(), cosines[0], unit(own.sum(axis=0)) @ query), abs=1e-5)
        assert near.span == (10 * cosines.argmax(), 10 * cosines.argmax() + 9)
        assert (near.passage == own[cosines.argmax()]).all()
    assert index.compare(query, [9999]) == {}


def test_after_any_changes_only_the_present_vectors_are_found(orbweave, monkeypatch):
    monkeypatch.setattr(vector_index, "SHARD_SIZE", 200)
    chance, index, stored = np.random.default_rng(2), vector_index.VectorIndex(MODEL, DIMENSIONS), {}
    with orbweave.store() as store, store.write() as db:
        for count in [250, *chance.integers(1, 12, 120)]:
            page_ids = (1 + chance.choice(300, count, replace=False)).tolist()
            changed = {page_id: quantize(chance.normal(size=(chance.integers(5), DIMENSIONS))) for page_id in page_ids}
            save(db, changed)
            stored |= changed
            index.follow(db)

            query = unit(chance.normal(size=DIMENSIONS))
            exact = {
                (page_id, 10 * at): cosine
                for page_id, own in stored.items()
                for at, cosine in enumerate(own @ query / scale(DIMENSIONS))
            }
            ranked = sorted(exact, key=exact.get, reverse=True)
            everything = {(page_id, start): cosine for page_id, start, cosine in index.nearest(query, 10_000)}
            assert everything == pytest.approx(exact, abs=1e-5)
            assert [hit[:2] for hit in index.nearest(query, 20)[:3]] == ranked[:3]
            on_site = [passage for passage in ranked if passage[0] % 3 == 1]
            assert [hit[:2] for hit in index.nearest(query, 20, site_ids=[1])[:3]] == on_site[:3]
            chosen = [passage for passage in on_site if passage[0] in page_ids]
            assert [hit[:2] for hit in index.nearest(query, 1000, [1], page_ids)] == chosen
            best = {page_id: near.best for page_id, near in index.compare(query, range(400)).items()}
            assert best == pytest.approx({passage[0]: exact[passage] for passage in reversed(ranked)}, abs=1e-5)
