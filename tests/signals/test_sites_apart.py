"""Each site is synced by itself, beside the others, and the index ends as if one process had built it."""

import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import select

from engine.index.sync import Sync, syncer
from engine.index.sync.backlog import read_backlog
from engine.signals.links import site_ranking
from engine.signals.links.graph_ranking import rank_graph
from engine.store.bulk_rows import insert_rows
from engine.store.crawl import sites
from engine.store.indexing.sync_lock import ranking_lock, sync_lock
from engine.store.scheduling import heartbeats
from engine.store.tables import crawl as tables
from engine.store.tables.signals import signals
from tests.signals.library import link, page, prose, with_index

HOSTS = ("a.test", "b.test", "c.test")


def site_id(library, host):
    with library.store.read() as db:
        return sites.named(db, host).id


def plain_site(host, extra=""):
    return with_index({f"/{n}": page(f"Part {n} of {host}", prose(f"{host} {n}") + extra) for n in range(5)})


def signal_rows(library):
    with library.store.read() as db:
        return db.execute(select(signals).order_by(signals.c.page_id)).all()


@pytest.fixture(params=["sqlite", "postgres"])
def clustered(request, open_library, cluster):
    return open_library(**cluster, **request.getfixturevalue("postgres") if request.param == "postgres" else {})


def test_on_a_cluster_a_site_is_indexed_while_another_is_locked_and_links_are_being_ranked(clustered):
    library, store = clustered, clustered.store
    library.crawl(plain_site("a.test"))
    library.fetch(plain_site("b.test", link("http://a.test/1", "walrus")), "b.test")
    a, b = site_id(library, "a.test"), site_id(library, "b.test")
    with sync_lock(store, [a], wait=True), ranking_lock(store):
        assert library.sync.catch_up([b]).written == 6
        assert sorted(library.find("walrus")) == [f"b.test/{n}" for n in range(5)]
        with sync_lock(store, [a, b], wait=False) as partly, sync_lock(store, wait=False) as whole:
            assert (partly.site_ids, whole) == ({b}, None)
    library.sync.catch_up()
    assert "/1" in library.find("walrus")


def test_on_a_cluster_with_a_scheduler_a_crawl_writes_only_its_own_site(open_library, cluster):
    library = open_library(**cluster)
    library.crawl(plain_site("a.test"))
    library.fetch({"/": page("B", link("http://a.test/1", "walrus"))}, "b.test")
    with library.store.write() as db:
        heartbeats.renew(db, "scheduler", (), 0, float(2**40))
    assert library.sync.catch_up([site_id(library, "b.test")]).written == 1
    library.sync.catch_up()
    assert library["/1"].anchors == ["walrus"]


def test_a_crawl_leaves_a_large_neighbour_to_the_sync_of_every_site(library, monkeypatch):
    for module in (syncer, site_ranking):
        monkeypatch.setattr(module, "SMALL_WORK", 0)
    library.crawl(plain_site("a.test"))
    alone = library["/1"].factors["authority"]
    library.fetch(plain_site("b.test", link("http://a.test/1", "walrus")), "b.test")
    library.sync.catch_up([b := site_id(library, "b.test")])
    assert (library["/1"].anchors, library["/1"].factors["authority"]) == (["walrus"] * 3, alone)
    assert library["b.test/1"].factors["authority"] > 1
    assert read_backlog(library.store, library.sync._clock()).unranked == {b}

    library.sync.catch_up()
    assert library["/1"].factors["authority"] > alone
    assert not any(read_backlog(library.store, library.sync._clock()))


def test_a_large_backlog_of_another_site_is_left_only_if_a_scheduler_runs(library, monkeypatch):
    monkeypatch.setattr(syncer, "SMALL_WORK", 0)
    library.crawl({"/": page("Small")}, "b.test")
    library.fetch(plain_site("a.test"))
    with library.store.write() as db:
        heartbeats.renew(db, "scheduler", (), 0, float(2**40))
    assert library.sync.catch_up([b := site_id(library, "b.test")]).written == 0
    with library.store.write() as db:
        heartbeats.remove(db, "scheduler")
    assert library.sync.catch_up([b]).written == 6


def shared_page(chance):
    """Sites share a few stories and link to each other, so that copies, anchor text and authority all cross sites."""
    story = chance.randrange(6)
    targets = (f"http://{chance.choice(HOSTS)}/{chance.randrange(10)}" for _ in range(3))
    links = "".join(link(target, chance.choice(["heron", "tern"])) for target in targets)
    return None if chance.random() < 0.1 else page(f"Story {story}", prose(story, 300) + links)


def test_syncs_that_run_at_once_end_with_the_signals_of_a_rebuild(clustered):
    library, chance = clustered, random.Random(3)
    webs = {host: {f"/{n}": shared_page(chance) for n in range(10)} for host in HOSTS}

    def sync_site(host):
        with closing(Sync(library.store)) as sync:
            sync.step(1, [site_id(library, host)])
            sync.catch_up([site_id(library, host)])

    for _ in range(2):
        for host, web in webs.items():
            web |= {path: shared_page(chance) for path in chance.sample(sorted(web), 2)}
            library.fetch(with_index(web), host)
        with ThreadPoolExecutor(len(HOSTS)) as jobs:
            list(jobs.map(sync_site, HOSTS))
    library.sync.catch_up()
    side_by_side, found = signal_rows(library), library.find()
    sites_of = {row.page_id: row.site_id for row in side_by_side}
    assert any(row.original_id and sites_of[row.original_id] != row.site_id for row in side_by_side)
    library.sync.rebuild()
    assert (signal_rows(library), sorted(library.find())) == (side_by_side, sorted(found))


def test_two_jobs_that_both_create_an_index_on_a_cluster_write_to_the_same_one(open_library, cluster):
    backend = open_library(**cluster).backend._backend._media
    backend._create_first_index()
    first = backend.identity()
    backend._create_first_index()
    assert first and backend.identity() == first


def test_ranking_takes_under_150_bytes_a_page_however_many_links_each_has(library):
    library.fetch({"/": page("Start")})
    count, chance = 8000, random.Random(0)
    with library.store.write() as db:
        start = db.execute(select(tables.pages)).mappings().first()
        db.execute(tables.pages.insert(), [{**start, "id": n, "key": n, "depth": 1} for n in range(100, 100 + count)])
        pairs = ((n, to) for n in range(100, 100 + count) for to in chance.sample(range(100, 100 + count), 20))
        insert_rows(db, tables.links, [(source, target, 1, 0, "") for source, target in pairs])
        known = sites.by_ids(db, None)
    rank_graph(library.store, known, 0)  # so that imports don't count
    tracemalloc.start()
    try:
        ranks = rank_graph(library.store, known, 0)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert sum(ranks.links.values()) > 19 * count
    assert peak < 150 * count
