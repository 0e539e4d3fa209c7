"""The store's side of one run of a user's spider: its site, its lease, its batches of visits, and its end."""

import asyncio
import math
import time
from collections.abc import Mapping
from contextlib import AsyncExitStack

from crawler.host_leases import HostLeases
from crawler.index_updater import IndexUpdater, check_index
from crawler.job_status import JobStatus
from crawler.job_store import JobStore
from crawler.visit_batches import VisitBatches
from engine.config import Settings
from engine.crawl import saved_robots, spider_run
from engine.crawl.crawl_end import CrawlEnd
from engine.crawl.recording import SiteRun
from engine.crawl.robots import Robots
from engine.extract.language import detect_language
from engine.model import Fetched, Page, Visit
from engine.operate.status import advice, counted
from engine.store.crawl import held_visits, pages, runs
from engine.store.database import Connection, Store


class SpiderJob:
    """Stores one run's visits. It opens the store at the first visit, so `scrapy shell` and the like never touch it."""

    index: IndexUpdater | None = None  # once the store is open
    _store: JobStore
    _run: SiteRun
    _crawl_end: CrawlEnd

    def __init__(self, spider: str, settings: Settings, start_url: str, started: float, status: JobStatus) -> None:
        self._spider, self._settings, self._start_url, self._status = spider, settings, start_url, status
        self._started = started  # before the first item was made, so that every visit counts as this run's
        self._batches = VisitBatches(self._write, status)
        self._resources = AsyncExitStack()
        self._opening: asyncio.Task[None] | None = None
        self._yielded: set[int] = set()  # URL keys

    async def record(self, visit: Visit) -> Page | None:
        self._yielded.add(visit.page.key)
        return await self._batches.add(visit, urgent=True)

    async def end(self, reason: str, robots: Mapping[str, Robots], *, complete: bool) -> list[str]:
        """End the run with Scrapy's reason for closing the spider. Returns the lines of its summary."""
        status = self._status

        def work(db: Connection) -> list[str]:
            site, now = self._run.site, time.time()
            spider_run.finish(
                db, self._run, self._crawl_end, self._yielded, now, complete=complete and not status.ending
            )
            saved_robots.save(db, site.id, robots)
            ending = status.ending or ("finished" if reason == "finished" else "stopped")
            runs.end(db, self._run.id or 0, site.id, now, ending, status.problems[-1] if status.problems else None)
            total = f"{site.name}: {counted(pages.count_searchable(db, site.id), 'page')} in the results"
            return [total, *advice(db, site, {}, held_visits.count_blocked(db).get(site.id, 0))]

        async with self._resources:
            await self._batches.flush()
            return await self._store.write(work) if self.index else []

    async def _write(self, visits: list[Visit]) -> list[Page | None]:
        self._opening = self._opening or asyncio.create_task(self._open())
        await self._opening
        if self._store.stop_requested:
            self._status.abort("stopped")

        def work(db: Connection) -> dict[int, Page]:
            return spider_run.record(db, self._run, visits)

        await asyncio.to_thread(_detect_languages, visits)
        stored = await self._store.write(work)
        return [stored.get(visit.page.key) for visit in visits]

    async def _open(self) -> None:
        store = Store(self._settings)
        check_index(store)
        self._store = JobStore(store)
        self._resources.push_async_callback(self._store.close)
        # Two runs of one spider would each remove what only the other has yielded.
        await self._resources.enter_async_context(HostLeases(self._store).holding(f"spider {self._spider}", math.inf))
        await self._store.write(self._begin)
        self.index = IndexUpdater(store, self._status, [self._run.site.id])

    def _begin(self, db: Connection) -> None:
        self._run = spider_run.begin(db, self._spider, self._start_url, self._store.job_id, self._started)
        self._crawl_end = CrawlEnd(db, self._run)


def _detect_languages(visits: list[Visit]) -> None:
    for visit in visits:
        if isinstance(visit.outcome, Fetched):
            document = visit.outcome.document
            declared = document.fields.get("language")
            text = f"{document.title}\n{document.text}"
            document.language = detect_language(text, declared if isinstance(declared, str) else None)
