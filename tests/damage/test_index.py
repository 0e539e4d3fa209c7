"""A missing, damaged or outdated index is named, never taken for an empty one, and rebuilt unasked."""

import shutil
import threading
import time
from contextlib import closing

import httpx
import pytest

from benchmarks.servers import wait_until
from engine.errors import BadInput, Unavailable
from engine.index.embedded import backend
from engine.index.sync import Sync
from engine.operate import health
from engine.operate.repairs import IndexRepair
from engine.operate.scheduler import Scheduler
from engine.search.results import SearchRequest
from engine.search.searcher import Searcher
from engine.store.indexing.sync_lock import sync_lock
from engine.web import background_tasks
from engine.web.feedback_queue import FeedbackQueue
from tests.support.installation import Installation


def zero_part(file):
    with file.open("r+b") as stream:
        stream.seek(file.stat().st_size // 4)
        stream.write(bytes(file.stat().st_size // 4))


def in_index(pattern, action):
    return lambda home: action(next((home / "index").glob(pattern)))


def give_old_layout(home):
    live = home / "index/live"
    (home / "index" / live.read_text()).rename(home / "index/layout1-old")
    live.write_text("layout1-old")


DAMAGE = {
    **{
        f"zeros in .{extension}": ("damaged", in_index(f"*/*.{extension}", zero_part))
        for extension in ("term", "idx", "pos", "store", "fast")
    },
    "an empty file": ("damaged", in_index("*/*.fieldnorm", lambda file: file.write_bytes(b""))),
    "a missing file": ("damaged", in_index("*/*.pos", lambda file: file.unlink())),
    "no meta.json": ("damaged", in_index("*/meta.json", lambda file: file.unlink())),
    "zeros in meta.json": ("damaged", in_index("*/meta.json", zero_part)),
    "an empty pointer": ("damaged", in_index("live", lambda file: file.write_text(""))),
    "no pointer": ("missing", in_index("live", lambda file: file.unlink())),
    "no folder": ("missing", lambda home: shutil.rmtree(home / "index")),
    "an old layout": ("outdated", give_old_layout),
}


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """A busy machine must not pass for a store that hangs."""
    monkeypatch.setattr(health, "PATIENCE_SECONDS", 120)


def checkup(orbweave):
    with orbweave.store() as store:
        return health.check(store)


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_named_and_a_running_searcher_rebuilds_the_index(orbweave, shop, kind):
    condition, damage = DAMAGE[kind]
    with orbweave.store() as store, closing(Searcher(store)) as searcher:
        assert searcher.search(SearchRequest("cocoa")).total == 1
        damage(orbweave.home)
        state, why = checkup(orbweave), orbweave.why(shop.at("/kettle"))
        assert not state.ok and f"The index is {condition}" in state.message
        assert not why.searchable and f"The index is {condition}" in why.message
        assert [hit.url for hit in searcher.search(SearchRequest("boils")).hits] == [shop.at("/kettle")]
    assert checkup(orbweave).ok
    assert shop.requests == []


def test_status_names_it_and_a_crawl_repairs_it(orbweave, shop):
    DAMAGE["zeros in .term"][1](orbweave.home)
    assert ".term doesn't match its checksum" in orbweave.run("status", ok=False).stderr
    assert "Rebuilding it from the store" in orbweave.crawl(shop).stderr
    assert checkup(orbweave).ok


def test_the_scheduler_repairs_it_though_nothing_is_due(orbweave):
    shutil.rmtree(orbweave.home / "index")
    with orbweave.store() as store:
        Scheduler(store).run_once(threading.Event())
    assert checkup(orbweave).documents == 4


def test_a_server_repairs_it_though_nobody_searches(orbweave):
    shutil.rmtree(orbweave.home / "index")
    with orbweave.store() as store, background_tasks.running(store, FeedbackQueue(store)):
        wait_until(lambda: health.check(store).documents == 4)


def test_a_file_too_large_to_check_before_a_search_is_checked_in_the_background(orbweave, monkeypatch, caplog):
    monkeypatch.setattr(backend, "_VERIFIED_ON_OPENING_BYTES", 0)
    DAMAGE["zeros in .pos"][1](orbweave.home)
    with orbweave.store() as store:
        IndexRepair(store).step()
    assert ".pos doesn't match its checksum" in caplog.text
    assert orbweave.paths('"boils water"') == ["/kettle"]


def test_a_search_that_cannot_wait_for_the_rebuild_fails_and_does_not_say_no_results(orbweave):
    shutil.rmtree(orbweave.home / "index")
    with orbweave.store() as store, closing(Searcher(store, rebuild_patience=0)) as searcher:
        with sync_lock(store, wait=True), pytest.raises(Unavailable, match="being rebuilt"):
            searcher.search(SearchRequest("boils"))
        assert orbweave.paths("boils") == ["/kettle"]


def test_a_rebuild_that_fails_is_not_tried_again_at_once(orbweave, monkeypatch):
    shutil.rmtree(orbweave.home / "index")
    attempts, now = [], time.monotonic()

    def full_disk(_):
        attempts.append(time.monotonic() - now)
        raise Unavailable("No space left on device.")

    monkeypatch.setattr(Sync, "repair", full_disk)
    with orbweave.store() as store, closing(Searcher(store)) as searcher:
        for attempt in (IndexRepair(store).step, lambda: searcher.search(SearchRequest("boils"))):
            attempts.clear()
            for seconds in range(0, 80, 10):
                monkeypatch.setattr(time, "monotonic", lambda seconds=seconds: now + seconds * 1.01)
                with pytest.raises(Unavailable, match="No space left"):
                    attempt()
            assert [round(seconds / 1.01) for seconds in attempts] == [0, 10, 30, 70]


def test_a_cluster_index_that_is_deleted_or_loses_pages_is_rebuilt(orbweave, cluster):
    orbweave.variables |= cluster
    orbweave.run("reindex")
    alias = cluster["ORBWEAVE_INDEX"]
    with httpx.Client(base_url=cluster["ORBWEAVE_ELASTICSEARCH_URL"], timeout=120) as client:
        [name] = client.get(f"/{alias}/_alias").json()
        client.delete(f"/{name}").raise_for_status()
        assert checkup(orbweave).index == "lost"
        assert orbweave.paths("boils") == ["/kettle"]
        with orbweave.searching():
            assert orbweave.paths("unheard") == []
            client.post(f"/{alias}/_delete_by_query?refresh=true", json={"query": {"match_all": {}}}).raise_for_status()
            assert orbweave.paths("boils") == ["/kettle"]
        one_page = {"query": {"match_all": {}}, "max_docs": 1}
        client.post(f"/{alias}/_delete_by_query?refresh=true", json=one_page).raise_for_status()
    assert "3 of the store's 4 pages" in orbweave.run("status", ok=False).stderr
    with orbweave.store() as store:
        IndexRepair(store).step()
    assert checkup(orbweave).documents == 4

    forgetful = Installation(orbweave.home)
    shutil.rmtree(orbweave.home / "index")
    with pytest.raises(Unavailable, match="Check ORBWEAVE_ELASTICSEARCH_URL"):
        forgetful.search("boils")
    assert checkup(orbweave).ok


def test_a_restored_store_does_not_take_over_the_index_on_a_cluster(orbweave, cluster, tmp_path):
    orbweave.variables |= cluster
    orbweave.run("reindex")
    orbweave.run("backup", tmp_path / "backup")
    rehearsal = Installation(tmp_path / "rehearsal", **cluster)
    rehearsal.run("backup", "--restore", tmp_path / "backup")
    assert "foreign" in checkup(rehearsal).message
    with rehearsal.store() as store, pytest.raises(BadInput, match="left as it is"):
        IndexRepair(store).step()
    assert checkup(orbweave).ok
