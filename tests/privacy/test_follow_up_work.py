"""Vectors and the text that OCR has read are hidden, erased and repaired with their pages."""

import json
import random
import time

import pytest
from sqlalchemy import func, select

from engine.index.vectors.embedding_queue import EmbeddingQueue
from engine.index.vectors.model_choice import chosen_models
from engine.index.vectors.vector_search import VectorSearch
from engine.operate import site_changes
from engine.operate.follow_up.embedding import pages_to_embed
from engine.options import DAY
from engine.store.crawl import ocr_queue, pages
from engine.store.crawl.ocr_queue import ScannedPage
from engine.store.tables.ocr import scanned_pages
from engine.store.tables.vectors import passages
from tests.signals.library import Library, page, prose, with_index
from tests.support.installation import Installation

WEB = with_index({f"/{n}": page(f"Report {n}", prose(n, 30)) for n in range(4)})


def embeddings(request):
    """A stand-in for a model: each text gets a random vector of its own."""
    chances = map(random.Random, json.loads(request.body)["input"])
    data = [{"index": at, "embedding": [one.gauss() for _ in range(64)]} for at, one in enumerate(chances)]
    return json.dumps({"data": data})


@pytest.fixture(params=["sqlite", "postgres"])
def library(request, tmp_path, website):
    variables = request.getfixturevalue("postgres") if request.param == "postgres" else {}
    server = website({"/v1/embeddings": embeddings})
    variables |= {"ORBWEAVE_EMBEDDING_URL": server.at("/v1"), "ORBWEAVE_EMBEDDING_MODEL": "random"}
    with Installation(tmp_path / "home", **variables).store() as store:
        opened = Library(store)
        opened.crawl(WEB)
        embed(store)
        yield opened


def embed(store):
    choice = chosen_models(store.settings)
    queue = EmbeddingQueue(store, choice, lambda: pages_to_embed(store, choice))
    queue.prepare()
    return sum(queue.embed())


def read(library, statement):
    with library.store.read() as db:
        return db.execute(statement).all()


def test_they_leave_with_their_page_and_with_their_site(library, monkeypatch):
    with library.store.write() as db:
        [locked], [other] = (pages.by_url(db, f"http://a.test/{n}") for n in range(2))
        read_scans = {ScannedPage(one.id, 1, 7): "wages" for one in (locked, other)}
        ocr_queue.put(db, [*read_scans, ScannedPage(locked.id, 2, 7)], read_scans)

    def rows(page_id):
        return [
            read(library, select(func.count()).where(table.c.page_id == page_id))[0][0]
            for table in (passages, scanned_pages)
        ]

    assert all(rows(locked.id))
    library.crawl(WEB | {"/0": 401})
    with library.store.read() as db:
        assert (rows(locked.id), ocr_queue.count(db)) == ([0, 2], 0)
    real = time.time
    for day in (10, 20, 30, 31):
        monkeypatch.setattr(time, "time", lambda day=day: real() + day * DAY)
        library.fetch(WEB | {"/0": 401})
    assert rows(locked.id) == [0, 0] and all(rows(other.id))
    site_changes.remove(library.store, "a.test")
    assert read(library, select(passages)) == read(library, select(scanned_pages)) == []


def test_a_damaged_vector_is_embedded_again(library):
    store, every = library.store, select(passages.c.page_id, passages.c.vector).order_by(*passages.primary_key)
    before = read(library, every)
    with store.write() as db:
        for (_, vector), damaged in zip(before, [b"short", b"\x7f" * 64], strict=False):
            db.execute(passages.update().where(passages.c.vector == vector).values(vector=damaged))
    VectorSearch(store, chosen_models(store.settings).models[0])
    assert (embed(store), read(library, every)) == (2, before)
