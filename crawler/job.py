"""One crawling process: what its sites share, and how it ends."""

import asyncio
import logging
import signal
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings

from crawler.host_leases import Leases
from crawler.job_arguments import Plan, make_plan
from crawler.middlewares.politeness import Turnstiles
from crawler.rendering.renderer import Renderer
from crawler.run_limits import Limits
from crawler.site_crawl import SiteCrawl
from engine.config import load_settings
from engine.crawl.other_sites import OtherSites
from engine.crawl.recording import Recording
from engine.errors import OrbweaveError, Unavailable
from engine.extract.pool import ExtractionPool
from engine.model import Page, Site, Visit
from engine.store.crawl import sites
from engine.store.database import Connection, Store

if TYPE_CHECKING:
    from engine.index.sync import Sync

logger = logging.getLogger(__name__)

SITES_AT_ONCE = 256
_WATCH_SECONDS = 0.1


class Job:
    crawler: Crawler

    def __init__(self, scrapy_settings: BaseSettings, arguments: Mapping[str, Any]) -> None:
        self.settings = load_settings({str(name): scrapy_settings[name] for name in scrapy_settings})
        self.pool = ExtractionPool()
        self.pool.start()
        self.store = Store(self.settings)
        self.plan = self.make_plan(arguments, scrapy_settings)
        if self.store.shared or self.settings.elasticsearch_url:
            with suppress(Unavailable):  # an outage of the cluster is no reason not to crawl
                self.sync.check()
        self.leases = Leases(self.store)
        self.renderer = Renderer(self)
        self.turnstiles = Turnstiles(polite_loopback=self.settings.polite_loopback)
        with self.store.read() as db:
            self._other_sites = OtherSites(sites.every(db))
        self.crawls: dict[int, SiteCrawl] = {}  # those under way, by site id
        self.fetching = 0  # visits that have no outcome yet
        self.ending: str | None = None  # why it stopped before its work was done
        self.problems: list[str] = []  # each makes the exit status non-zero
        self.notes: list[str] = []
        self.indexing = False
        self._work: asyncio.Future[Any] | None = None

    def make_plan(self, arguments: Mapping[str, Any], scrapy_settings: BaseSettings) -> Plan:
        return make_plan(self.store, arguments, scrapy_settings)

    @cached_property
    def sync(self) -> "Sync":
        from engine.index.sync import Sync

        return Sync(self.store)

    async def run(self, crawler: Crawler) -> None:
        self.crawler, self.limits = crawler, Limits(self.plan.options, self.settings)
        room = asyncio.Semaphore(SITES_AT_ONCE)
        self._work = asyncio.gather(*(self._crawl(site, room) for site in self.plan.sites), return_exceptions=True)
        # Left unread, its cancellation would be logged as an error.
        self._work.add_done_callback(lambda work: work.cancelled() or work.exception())
        try:
            while not self._work.done():
                if ending := self.limits.struck() or ("stopped" if self._told_to_stop() else None):
                    self.stop(ending)
                await asyncio.wait([self._work], timeout=_WATCH_SECONDS)
        except asyncio.CancelledError:
            self.stop("stopped")
            raise

    def stop(self, ending: str) -> None:
        """Drop the visits under way. Their pages are still in the frontier."""
        self.ending = self.ending or ending
        if self._work and not self._work.done():
            if ending == "disk_full":
                self.complain(f"The disk of {self.settings.home} is nearly full. Free some space, and crawl again.")
            self._work.cancel()

    def fail(self, error: BaseException) -> None:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if not isinstance(error, OrbweaveError):
            logger.error("The crawl broke down.", exc_info=error)
        self.complain(str(error) if isinstance(error, OrbweaveError) else f"The crawl broke down: {error!r}")
        self.stop("failed")

    def complain(self, problem: str) -> None:
        if problem not in self.problems:
            self.problems.append(problem)

    async def download(self, request: Request) -> Response:
        assert self.crawler.engine is not None
        return await self.crawler.engine.download_async(request)

    async def record(self, visits: Sequence[Visit]) -> dict[int, Page]:
        """Store visits, wake the hosts that they give work to, and return their pages."""

        def work(db: Connection) -> Recording:
            recording = Recording(db, {site_id: crawl.run for site_id, crawl in self.crawls.items()}, self._other_sites)
            recording.record([visit for visit in visits if visit.page.site_id in self.crawls])
            return recording

        recording = await self.leases.write(work)
        for site_id, host in recording.hosts:
            if crawl := self.crawls.get(site_id):
                crawl.wake(host)
        return recording.states

    async def halt(self) -> None:
        if self._work and not self._work.done():
            self.stop("stopped")
            await asyncio.wait([self._work])

    async def end_runs(self) -> None:
        """Close the runs that were cut short, once their last visits are stored."""
        try:
            for crawl in list(self.crawls.values()):
                await crawl.end(self.ending or "stopped", self.problems[-1] if self.problems else None)
        except OrbweaveError as error:
            self.fail(error)
        finally:
            await self.renderer.close()
            await self.pool.close()
            self.leases.close()

    def catch_up(self) -> None:
        self.indexing = True
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL if self.ending == "stopped" else _quit_next_time)
        try:
            with closing(self.sync) as sync:
                report = sync.catch_up()
        except OrbweaveError as error:
            self.complain(
                f"The pages are stored, but the index is behind. {error} The next crawl or reindex catches up."
            )
        except Exception as error:
            self.fail(error)
        else:
            self.crawler.stats.set_value("index/written", report.written + report.deleted)
            for url, cause in list(report.rejected.items())[:10]:
                self.complain(f"The index rejected {url}: {cause}")

    async def _crawl(self, site: Site, room: asyncio.Semaphore) -> None:
        async with room:
            try:
                if not self.ending:
                    await SiteCrawl.carry_out(self, site)
            except Exception as error:
                self.fail(error)

    def _told_to_stop(self) -> bool:
        """From the console, or by an extension such as Scrapy's CloseSpider."""
        engine = self.crawler.engine
        assert engine is not None
        return self.leases.stop_requested or (engine.needs_backout() and not engine.downloader.needs_backout())


def _quit_next_time(number: int, _frame: object) -> None:
    logger.warning("Finishing the index. Send the signal again to leave that to the next run.")
    signal.signal(number, signal.SIG_DFL)
