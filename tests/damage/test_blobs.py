"""A damaged blob costs its own page, until that page is fetched again."""

import json

import pytest
from sqlalchemy import select

from engine.index.sync import Sync
from engine.operate import health
from engine.operate.repairs import Scrubber
from engine.store.crawl import frontier, held_visits, pages
from engine.store.indexing import index_queue
from engine.store.signals import minhashes, page_signals
from engine.store.tables.crawl import holds, snapshots
from engine.store.tables.signals import likenesses
from tests.support.installation import Installation
from tests.support.website import many_pages


def damage(orbweave, column, url):
    """Change two bytes in the middle of a page's blob, and return the page."""
    with orbweave.store() as store, store.write() as db:
        [page] = pages.by_url(db, url)
        row = column.table.c.page_id == page.id
        blob = bytearray(db.scalar(select(column).where(row)))
        middle = len(blob) // 2
        blob[middle : middle + 2] = bytes(byte ^ 0x55 for byte in blob[middle : middle + 2])
        db.execute(column.table.update().where(row).values({column.name: bytes(blob)}))
    return page


def fetched_whole(site):
    return [seen.path for seen in site.requests if seen.status == 200]


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_damaged_snapshots_are_named_by_each_command_and_fetched_again(orbweave, shop, tmp_path, request, database):
    damage(orbweave, snapshots.c.document, shop.at("/kettle"))
    damage(orbweave, snapshots.c.body, shop.at("/teapot"))
    urls = [shop.at("/kettle"), shop.at("/teapot")]
    assert all("stored copy is damaged" in orbweave.why(url).message for url in urls)
    assert "damaged" not in orbweave.why(shop.at("/mug")).message
    assert all(url in orbweave.run("backup", tmp_path / f"backup{n}").stderr for n, url in enumerate(urls))

    restored = Installation(tmp_path / "new", **(request.getfixturevalue(database) if database == "postgres" else {}))
    assert urls[0] in restored.run("backup", "--restore", tmp_path / "backup0").stderr
    assert restored.paths("cocoa OR brews OR boils") in (["/mug", "/teapot"], ["/teapot", "/mug"])
    assert urls[1] in restored.run("reindex", "--extract").stderr
    exported = restored.run("export")
    assert urls[0] in exported.stderr
    assert [json.loads(line)["url"] for line in exported.stdout.splitlines()].count(urls[0]) == 0
    assert len(exported.stdout.splitlines()) == 3
    assert urls[1] in restored.run("export", tmp_path / "site.warc.gz").stderr
    assert restored.json("status")["damaged"] == urls
    with restored.store() as store:
        assert health.check(store).damaged_pages == 2

    restored.crawl()
    assert sorted(fetched_whole(shop)) == ["/kettle", "/teapot"]
    assert restored.paths("boils") == ["/kettle"]
    assert restored.json("status")["damaged"] == []


def test_a_crawl_finds_the_damage_by_itself(orbweave, shop):
    damage(orbweave, snapshots.c.body, shop.at("/mug"))
    assert f"The stored copy of {shop.at('/mug')} is damaged" in orbweave.crawl(shop).stderr
    assert fetched_whole(shop) == ["/mug"]
    assert "damaged" not in orbweave.why(shop.at("/mug")).message


def test_the_background_scrub_makes_the_page_due_once(orbweave, shop):
    page = damage(orbweave, snapshots.c.document, shop.at("/mug"))
    with orbweave.store() as store:
        Scrubber(store).step()
        with store.write() as db:
            due = pages.get(db, page.id)
            assert frontier.due_sites(db, due.next_visit) == [page.site_id] and due.next_visit < page.next_visit
            due.next_visit = page.next_visit  # as after a visit that failed
            pages.save(db, [due])
        Scrubber(store).step()
        with store.read() as db:
            assert pages.get(db, page.id).next_visit == page.next_visit
    assert orbweave.paths("cocoa") == ["/mug"]


def test_a_sync_that_meets_a_damaged_minhash_computes_it_again(orbweave, shop):
    with orbweave.store() as store:
        with store.read() as db:
            before = minhashes.by_ids(db, page_signals.every_id(db))
        page = damage(orbweave, likenesses.c.likeness, shop.at("/mug"))
        with store.write() as db:
            page_signals.regroup(db, [page.id])
            index_queue.mark(db, [page.id])
        Sync(store).catch_up()
        with store.read() as db:
            assert minhashes.by_ids(db, before) == before


def test_a_damaged_held_visit_keeps_its_page_and_lets_the_others_be_confirmed(website, tmp_path):
    orbweave, site = Installation(tmp_path / "other"), website(many_pages(12))
    orbweave.crawl(site, name="many")
    site.pages = {"/": site.pages["/"]}
    orbweave.crawl(site, ok=None)
    page = damage(orbweave, holds.c.visit, site.at("/p3"))
    orbweave.run("site", "confirm", "many")
    assert orbweave.paths("common") == ["/p3"]
    assert f"The held visit of {site.at('/p3')} is damaged" in orbweave.run("status").stderr
    with orbweave.store() as store, store.read() as db:
        assert held_visits.of_page(db, page.id) is None
