"""`python -m example`, which is what `make run` runs."""

import re
import signal
import socket
import threading
from contextlib import contextmanager

import httpx

from engine.operate import reports
from engine.store.crawl import sites
from example.__main__ import NAME, SUGGESTIONS
from tests.support.website import Reply


@contextmanager
def running(orbweave, *arguments, stop):
    """Yields a function that searches, once the page is served."""
    process = orbweave.start("python", "-m", "example", "--port", 0, *arguments)
    try:
        announced = next(filter(None, (re.match(r"Search at (\S+)", line) for line in process.stdout)), None)
        assert announced, process.stderr.read()
        yield lambda query: httpx.get(f"{announced[1]}api/search", params={"q": query}, timeout=60).json()
    finally:
        process.send_signal(stop)
        orbweave.finish(process, ok=stop != signal.SIGKILL)


def site_names(orbweave):
    with orbweave.store() as store, store.read() as db:
        return [site.name for site in sites.every(db)]


def test_the_example_shows_what_it_promises_and_leaves_nothing_behind(orbweave):
    with running(orbweave, stop=signal.SIGINT) as search:
        found = {query: [hit["url"] for hit in search(query)["hits"]] for query in [*SUGGESTIONS, "烏龍茶"]}
        assert found["bitter green tea"][0].endswith("/green.html")
        assert any(url.endswith("/brewing.html") for url in found["cheat sheet"])
        assert found["darjeling"][0].endswith("/black.html")
        assert found["乌龙茶"][0] == found["烏龍茶"][0]
        assert "铁观音" in httpx.get(found["乌龙茶"][0]).text
        everything = search("")
        assert (everything["total"], sum(len(hit["translations"]) for hit in everything["hits"])) == (9, 5)
        with orbweave.store() as store:
            assert [reports.build(store, name).total for name in ("broken", "orphans", "html")] == [0, 0, 0]
        second = orbweave.finish(orbweave.start("python", "-m", "example", "--port", 0), ok=False)
        assert "already running" in second.stderr
    assert site_names(orbweave) == orbweave.paths() == []


def test_a_url_is_kept_and_an_example_that_was_killed_is_cleared_away(orbweave, website):
    with running(orbweave, stop=signal.SIGKILL):
        pass
    assert site_names(orbweave) == [NAME]
    site = website({"/": "<title>Mine</title>green tea"})
    with running(orbweave, site.url, stop=signal.SIGTERM) as search:
        assert [hit["url"] for hit in search("tea")["hits"]] == [site.url]
    assert orbweave.paths() == ["/"]


def test_a_signal_during_the_crawl_stops_the_crawl_too(orbweave, website):
    asked = threading.Event()
    site = website({"*": lambda seen: asked.set() or Reply(f'<a href="/{len(site.requests)}">on</a>', delay=0.5)})
    process = orbweave.start("python", "-m", "example", "--port", 0, site.url)
    assert asked.wait(120)
    process.terminate()
    # The crawl writes to the same pipes, so they close only when it has ended too.
    ended = orbweave.finish(process, ok=False)
    assert (ended.returncode, "Search at" in ended.stdout) == (130, False)


def test_a_taken_port_and_a_bad_url_are_explained(orbweave):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        process = orbweave.start("python", "-m", "example", "--port", taken.getsockname()[1])
        assert "make run PORT=" in orbweave.finish(process, ok=False).stderr
    process = orbweave.start("python", "-m", "example", "--port", 0, "ftp://127.0.0.1/")
    assert "only http and https" in orbweave.finish(process, ok=False).stderr
