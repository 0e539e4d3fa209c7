"""The health check, the metrics and the logs."""

import json
import logging
import shutil
import socket
from contextlib import closing

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.servers import wait_until
from engine.index.backend_choice import open_backend
from engine.index.cluster.mapping import definition
from engine.operate import health, metrics
from engine.operate.logs import TextFormatter
from engine.store.crawl import sites
from engine.store.indexing import index_queue
from tests.support.installation import PROJECT, Installation
from tests.support.website import Reply, Website


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    orbweave = Installation(tmp_path_factory.mktemp("home"), ORBWEAVE_LOG_FORMAT="json")
    site = Website({"/": '<p>Home <a href="/a">a</a> <a href="/b">b</a>', "/a": "<p>Payroll", "/b": Reply(status=404)})
    orbweave.log = orbweave.crawl(site, name="merger-plans", groups="board").stderr
    site.stop()
    return orbweave


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """A busy machine must not pass for a store that hangs."""
    monkeypatch.setattr(health, "PATIENCE_SECONDS", 120)


@pytest.fixture
def copy(crawled, tmp_path):
    with Installation(shutil.copytree(crawled.home, tmp_path / "home")).store() as store:
        yield store


def figures(store):
    families = text_string_to_metric_families(metrics.render(store).decode())
    return {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}


def state(store):
    answer = health.check(store)
    return answer.ok, answer.store, answer.index


def test_a_fresh_installation_is_healthy(either_backend):
    with either_backend.store() as store:
        assert state(store) == (True, "ok", "empty")


def test_a_lost_index_is_not(copy):
    assert state(copy) == (True, "ok", "ok")
    shutil.rmtree(copy.settings.home / "index")
    assert state(copy) == (False, "ok", "lost")


def test_nor_is_an_index_that_the_store_never_wrote(copy):
    with closing(open_backend(copy.settings)) as backend, backend.rebuild():
        pass
    assert state(copy) == (False, "ok", "lost")


def test_nor_a_damaged_one(copy):
    next(copy.settings.home.glob("index/*/meta.json")).write_text("{")
    assert state(copy) == (False, "ok", "unavailable")


def test_nor_a_store_that_is_gone(copy):
    (copy.settings.home / "store.sqlite").unlink()
    assert state(copy) == (False, "unavailable", "unknown")


def test_a_dead_cluster_is_reported_without_its_address(orbweave, nowhere):
    orbweave.variables["ORBWEAVE_ELASTICSEARCH_URL"] = nowhere
    with orbweave.store() as store:
        assert state(store) == (False, "ok", "unavailable")
        assert "127.0.0.1" not in str(health.check(store))
        assert figures(store)["orbweave_healthy",] == 0


def test_a_cluster_that_has_lost_a_shard_is_not_healthy(orbweave, cluster):
    orbweave.variables |= cluster | {"ORBWEAVE_SHARDS": "2"}
    with orbweave.store() as store, closing(open_backend(store.settings)) as backend:
        with backend.rebuild():
            pass
        assert state(store) == (True, "ok", "empty")
        # The same index again, with room for one shard only.
        with httpx.Client(base_url=cluster["ORBWEAVE_ELASTICSEARCH_URL"], timeout=120) as client:
            name, same = backend.identity(), definition(store.settings) | {"aliases": {store.settings.index: {}}}
            node = next(iter(client.get("/_nodes/data:true/none").json()["nodes"]))
            same["settings"] |= {"number_of_shards": 2, "number_of_replicas": 0}
            same["settings"]["routing.allocation"] = {"require._id": node, "total_shards_per_node": 1}
            client.delete(f"/{name}").raise_for_status()
            client.put(f"/{name}?wait_for_active_shards=0", json=same).raise_for_status()
            wait_until(lambda: client.get(f"/{name}/_count").is_success)
        assert state(store) == (False, "ok", "unavailable")


def test_a_cluster_that_hangs_does_not_hang_the_check(orbweave, monkeypatch):
    monkeypatch.setattr(health, "PATIENCE_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        orbweave.variables["ORBWEAVE_ELASTICSEARCH_URL"] = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with orbweave.store() as store:
            assert state(store) == (False, "unknown", "unknown")


def test_metrics_follow_crawls_lag_and_searches_and_name_no_site(copy):
    before = figures(copy)
    assert before["orbweave_crawl_added_24h",] == before["orbweave_index_documents",] == 2
    assert before["orbweave_crawl_runs_24h", "finished"] == before["orbweave_healthy",] == 1
    assert before["orbweave_index_lag_pages",] == 0
    with copy.write() as db:
        index_queue.mark_site(db, sites.named(db, "merger-plans").id)
    metrics.observe_search(0.25, "tested")
    after = figures(copy)
    assert after["orbweave_index_lag_pages",] == 2
    assert after["orbweave_search_seconds_sum", "tested"] == 0.25
    assert b"merger" not in metrics.render(copy)


def test_every_metric_is_in_the_docs(store):
    docs = (PROJECT / "docs/operating.md").read_text()
    names = [family.name for family in text_string_to_metric_families(metrics.render(store).decode())]
    assert len(names) > 10
    assert [name for name in names if f"`{name.removesuffix('_created')}`" not in docs] == []


def test_every_line_of_a_crawls_log_is_json(crawled):
    entries = [json.loads(line) for line in crawled.log.splitlines()]
    assert entries[0]["message"].startswith("Scrapy")
    assert all(entry.keys() >= {"time", "level", "logger", "message"} for entry in entries)


def test_crawled_text_cannot_forge_a_line_of_a_text_log():
    line = TextFormatter().format(logging.makeLogRecord({"msg": "a\nERROR b\x1b[2J\r"}))
    assert line.isprintable()
