"""A crawl that stands still and a server that is down, each for as long as the test wants."""

import socket
import threading

import pytest

from benchmarks.servers import wait_until


class Ledger:
    """A chain of pages, the fifth of which answers only once the gate is open."""

    def __init__(self, website):
        self.gate = threading.Event()
        self.entries = {f"/{n}": f'<p>Ledger entry {n * 7919} <a href="/{n + 1}">next</a>' for n in range(8)}
        self.site = website({"/": '<a href="/0">first</a>', **self.entries, "/4": self._when_open})

    def _when_open(self, seen):
        self.gate.wait()
        return self.entries[seen.path]

    def wait_for_the_crawl(self):
        wait_until(lambda: "/4" in self.site.fetched())


@pytest.fixture
def ledger(website):
    started = Ledger(website)
    yield started
    started.gate.set()


@pytest.fixture
def nowhere():
    """A URL that refuses connections. Its port stays taken, or another test's server could get it."""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{deaf.getsockname()[1]}"
