"""`orbweave move`"""

import shutil
import time

import pytest

from engine.errors import BadInput, Unavailable
from engine.operate.move import move
from engine.store.crawl import runs, sites
from engine.store.scheduling import jobs
from engine.store.tables import metadata
from engine.store.users import pins
from tests.support.installation import Installation
from tests.support.website import Website


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    orbweave = Installation(tmp_path_factory.mktemp("home"))
    site = Website({"/": '<p>Home <a href="/a">refund policy</a>', "/a": "<title>退款</title><p>Money\tback \\N"})
    orbweave.crawl(site, name="shop", category="商店")
    site.stop()
    with orbweave.store() as store, store.write() as db:
        pins.put(db, "help", site.at("/a"))
        sites.erase(db, sites.register(db, {"url": site.at("/erased/")}).id)
    return orbweave


@pytest.fixture
def embedded(crawled, tmp_path):
    return Installation(shutil.copytree(crawled.home, tmp_path / "home"))


def rows(orbweave, tables=metadata.sorted_tables):
    with orbweave.store() as store, store.read() as db:
        return {table.name: db.execute(table.select().order_by(*table.primary_key)).all() for table in tables}


def attempt(home, **variables):
    return move(Installation(home, **variables).settings, lambda *_: None)


def test_everything_moves_with_no_site_to_crawl_and_the_source_stays(embedded, postgres, cluster, tmp_path):
    before = rows(embedded)
    assert "indexed 2 pages" in Installation(embedded.home, **postgres, **cluster).run("move").stdout

    elsewhere = Installation(tmp_path / "elsewhere", **postgres, **cluster)
    after = rows(elsewhere)
    for name in ("sites", "pages", "snapshots", "links", "visits", "runs", "pins"):
        assert before[name] and after[name] == before[name]
    assert elsewhere.paths("refund") == embedded.paths("refund") != []
    assert rows(embedded) == before
    with elsewhere.store() as store, store.write() as db:
        assert sites.register(db, {"url": "http://new.test/"}).id == 3  # the erased site's id is not used again


def test_the_store_can_move_alone_but_not_onto_one_in_use(embedded, postgres):
    attempt(embedded.home, **postgres)
    moved = Installation(embedded.home, **postgres)
    assert "/a" in moved.paths("refund")
    before = rows(moved)
    with pytest.raises(BadInput, match="is in use"):
        attempt(embedded.home, **postgres)
    assert rows(moved) == before


def test_a_dead_cluster_is_found_before_anything_is_copied(embedded, postgres, nowhere):
    with pytest.raises(Unavailable, match="Can't reach the cluster"):
        attempt(embedded.home, ORBWEAVE_ELASTICSEARCH_URL=nowhere, **postgres)
    assert rows(Installation(embedded.home, **postgres))["sites"] == []


def test_an_interrupted_move_can_be_run_again(embedded, postgres):
    def interrupt(table, _rows):
        if table == "snapshots":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        move(Installation(embedded.home, **postgres).settings, interrupt)
    attempt(embedded.home, **postgres)
    assert len(rows(Installation(embedded.home, **postgres))["snapshots"]) == 2


def test_it_needs_a_source_a_target_and_no_running_crawl(embedded, postgres, tmp_path):
    with pytest.raises(BadInput, match="Set ORBWEAVE_DATABASE_URL"):
        attempt(embedded.home)
    with pytest.raises(BadInput, match="no store to move"):
        attempt(tmp_path / "misspelt", **postgres)
    with embedded.store() as store, store.write() as db:
        jobs.register(db, "job", time.time(), time.time() + 600)
        runs.start(db, 1, "job", time.time(), deep=True)
    with pytest.raises(BadInput, match="A crawl is running"):
        attempt(embedded.home, **postgres)
