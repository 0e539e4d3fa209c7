"""Writes visits to the store in batches. One transaction holds a batch's outcomes, its links and the frontier."""

import asyncio
import time
from collections.abc import Callable, Sequence

from crawler.job_status import JobStatus
from crawler.job_store import JobStore
from engine.crawl.other_sites import OtherSites
from engine.crawl.recording import Recording, SiteRun
from engine.model import Page, Visit
from engine.store.database import Connection

LARGEST_BATCH = 512
LARGEST_BATCH_BYTES = 16 * 2**20
LONGEST_WAIT = 1.0  # bounds the work that a crash can undo


class VisitRecorder:
    def __init__(self, store: JobStore, other_sites: OtherSites, status: JobStatus) -> None:
        self.fetching = 0  # visits that have no outcome yet: while there are some, a batch waits for more
        self._store, self._other_sites, self._status = store, other_sites, status
        self._runs: dict[int, SiteRun] = {}  # by site id
        self._on_queued: dict[int, Callable[[str], None]] = {}
        self._batch: list[tuple[Visit, asyncio.Future[Page | None]]] = []
        self._bytes = 0
        self._full = asyncio.Event()
        self._writer: asyncio.Task[None] | None = None
        self._wait = 0.01

    @property
    def site_ids(self) -> list[int]:
        """The sites that are being crawled."""
        return list(self._runs)

    def open_site(self, run: SiteRun, on_queued: Callable[[str], None]) -> None:
        """Accept a site's visits. `on_queued` is called with each host that their links give new work to."""
        self._runs[run.site.id], self._on_queued[run.site.id] = run, on_queued

    def close_site(self, site_id: int) -> None:
        self._runs.pop(site_id, None)
        self._on_queued.pop(site_id, None)

    async def record(self, visit: Visit) -> Page | None:
        """Add a visit to the next batch, and return its page once that is committed. None if it was not stored."""
        committed: asyncio.Future[Page | None] = asyncio.get_running_loop().create_future()
        self._batch.append((visit, committed))
        self._bytes += visit.downloaded
        # With nothing being fetched, the crawl can't go on until this batch's links are in the frontier.
        if len(self._batch) >= LARGEST_BATCH or self._bytes >= LARGEST_BATCH_BYTES or not self.fetching:
            self._full.set()
        if self._writer is None:
            self._writer = asyncio.create_task(self._write_batches())
        return await committed

    async def record_now(self, visits: Sequence[Visit]) -> dict[int, Page]:
        """Store visits in a transaction of their own, and return their pages by id."""
        runs = dict(self._runs)

        def work(db: Connection) -> Recording:
            recording = Recording(db, runs, self._other_sites)
            recording.record([visit for visit in visits if visit.page.site_id in runs])
            return recording

        recording = await self._store.write(work)
        for site_id, host in recording.hosts:
            if on_queued := self._on_queued.get(site_id):
                on_queued(host)
        return recording.states

    async def flush(self) -> None:
        if self._writer:
            self._full.set()
            await self._writer

    async def _write_batches(self) -> None:
        while self._batch:
            timer = asyncio.get_running_loop().call_later(self._wait, self._full.set)
            await self._full.wait()
            timer.cancel()
            self._full.clear()
            batch, self._batch, self._bytes = self._batch, [], 0
            started, pages = time.monotonic(), {}
            try:
                pages = await self.record_now([visit for visit, _ in batch])
            except Exception as error:
                self._status.fail(error)
            # Batches grow until their fixed cost is a small share of the time.
            self._wait = min(10 * (time.monotonic() - started), LONGEST_WAIT)
            for visit, committed in batch:
                if not committed.done():
                    committed.set_result(pages.get(visit.page.id))
        self._writer = None
