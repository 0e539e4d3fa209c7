"""Interruptions, outages of the cluster, and jobs that meet."""

import resource
import signal
import socket
import threading
from collections import Counter

import pytest

from benchmarks.servers import wait_until
from tests.support.installation import Installation
from tests.support.website import Reply, links, many_pages


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_the_same_command_resumes_at_once(website, orbweave, number):
    ended = threading.Event()
    site = website(many_pages(60) | {"/p59": lambda _: ended.wait(200) and "last"})
    orbweave.variables["ORBWEAVE_LEASE_SECONDS"] = "3600"
    crawl = orbweave.start_crawl(site, delay=0.05)
    wait_until(lambda: len(site.fetched()) > 45)
    crawl.send_signal(number)
    orbweave.finish(crawl, ok=number != signal.SIGKILL)
    ended.set()
    orbweave.crawl(site, delay=0)
    assert orbweave.search().total == 61
    assert Counter(site.fetched())["/p0"] == 1


def test_a_store_that_cannot_grow_stops_the_crawl_and_loses_nothing(website, orbweave):
    site = website(many_pages(400))
    orbweave.store().close()

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    crawl = orbweave.start("orbweave", "crawl", site.url, preexec_fn=small_files)
    assert "Can't use the store" in orbweave.finish(crawl, ok=False).stderr
    orbweave.crawl(site)
    assert orbweave.search().total == 401


def test_with_the_cluster_down_pages_are_stored_and_the_next_crawl_catches_up(website, cluster, tmp_path):
    site = website(many_pages(3))
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        down = f"http://admin:hunter2@127.0.0.1:{unused.getsockname()[1]}"
        orbweave = Installation(tmp_path, **cluster | {"ORBWEAVE_ELASTICSEARCH_URL": down})
        log = orbweave.crawl(site, "-L", "DEBUG", "-s", f"ORBWEAVE_ELASTICSEARCH_URL={down}", ok=False).stderr
    assert "the index is behind" in log
    assert "hunter2" not in log
    assert orbweave.why(site.at("/p1")).reason == "index_behind"
    site.stop()
    orbweave.variables |= cluster
    orbweave.crawl()
    assert len(orbweave.paths("common")) == 3


def test_a_second_job_waits_for_the_host_while_another_host_is_crawled(website, orbweave):
    released = threading.Event()
    site = website({"/a/": lambda _: released.wait(200) and Reply("first" + links("x")), "/a/x": "x", "/b/": "second"})
    first = orbweave.start_crawl(site.at("/a/"), "-s", "DOWNLOAD_TIMEOUT=200")
    wait_until(site.fetched)
    second = orbweave.start("orbweave", "crawl", site.at("/b/"))
    assert f"being crawled by process {first.pid}" in second.stderr.readline()
    orbweave.crawl(website({"/": "third"}))
    assert orbweave.paths("third") == ["/"]
    released.set()
    orbweave.finish(first)
    orbweave.finish(second)
    assert site.fetched() == ["/a/", "/a/x", "/b/"]


def test_a_stalled_job_that_wakes_cannot_overwrite_newer_work(website, postgres, cluster, tmp_path):
    thawed = threading.Event()
    replies = iter([lambda: thawed.wait(200) and "stale"])
    site = website({"/": links("/a"), "/a": lambda _: next(replies, lambda: "fresh")()})
    nodes = [Installation(tmp_path / name, **postgres, **cluster, ORBWEAVE_LEASE_SECONDS="6") for name in "ab"]
    stalled = nodes[0].start_crawl(site, "-s", "DOWNLOAD_TIMEOUT=200")
    wait_until(lambda: "/a" in site.fetched())
    stalled.send_signal(signal.SIGSTOP)
    try:
        nodes[1].crawl(site)
    finally:
        thawed.set()
        stalled.send_signal(signal.SIGCONT)
    assert "another took its hosts over" in nodes[0].finish(stalled, ok=False).stderr
    assert (nodes[1].paths("fresh"), nodes[1].paths("stale")) == (["/a"], [])
