"""One process of the `site` spider: builds the parts that its sites share, runs their crawls, and ends them."""

import asyncio
import math
import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from crawler.fetcher import Fetcher
from crawler.host_crawl import HostCrawl
from crawler.host_leases import HostLeases, HostTaken
from crawler.host_throttles import HostThrottles
from crawler.index_updater import IndexUpdater, check_index
from crawler.item_destination import set_destination
from crawler.job_arguments import JobPlan, make_plan
from crawler.job_status import JobStatus
from crawler.job_store import JobStore
from crawler.login.session import LoginSession
from crawler.middlewares.robotstxt import RobotsFiles
from crawler.orbweave_settings import load_scrapy_settings
from crawler.page_visit import PageVisitor
from crawler.rendering.renderer import Renderer
from crawler.request_errors import CODE_ERRORS_STAT
from crawler.run_limits import RunLimits
from crawler.site_client import SiteClient
from crawler.site_crawl import SiteCrawl
from crawler.site_items import SiteItems
from crawler.site_roots import SiteRoots
from crawler.visit_recorder import VisitRecorder
from engine.crawl import crawl_start, scrubbing
from engine.crawl.admission import Admission
from engine.crawl.crawl_end import CrawlEnd
from engine.crawl.cross_site_links import OtherSites
from engine.crawl.recording import SiteRun
from engine.errors import OrbweaveError
from engine.extract.pool import ExtractionPool
from engine.model import Site
from engine.store.crawl import sites
from engine.store.database import Connection, Store
from engine.urls import host_of

SITES_AT_ONCE = 256
_WATCH_SECONDS = 0.1
_SCRUB_SECONDS = 0.1


class Job:
    """One crawling process. It is created before Scrapy's crawler, so that bad arguments give a short message."""

    _crawler: Crawler
    _renderer: Renderer
    _items: SiteItems

    def __init__(
        self, scrapy_settings: BaseSettings, arguments: Mapping[str, Any], pool: ExtractionPool | None = None
    ) -> None:
        self.settings = load_scrapy_settings(scrapy_settings)
        self._pool = pool or ExtractionPool()
        self._pool.start()
        self.store = Store(self.settings)
        # Pages with a damaged snapshot become due for a fetch, so look for them before planning what to crawl.
        scrubbing.scrub_for(self.store, _SCRUB_SECONDS)
        self.plan = self._make_plan(arguments, scrapy_settings)
        for site in self.plan.sites if self.plan.named else ():
            scrubbing.scrub_site(self.store, site.id)
        self.status = JobStatus()
        own = [site.id for site in self.plan.sites]
        self.index = IndexUpdater(self.store, self.status, own, every_site=self.plan.is_for_every_site)
        check_index(self.store)
        self._job_store = JobStore(self.store)
        self.id = self._job_store.job_id
        with self.store.read() as db:
            self.recorder = VisitRecorder(self._job_store, OtherSites(sites.every(db)), self.status)
        self._leases = HostLeases(self._job_store)
        self._limits = RunLimits(self.plan.options, self.settings)
        self._throttles = HostThrottles(polite_loopback=self.settings.polite_loopback)
        self._crawls: dict[int, SiteCrawl] = {}  # those under way, by site id
        self._work: asyncio.Future[Any] | None = None

    def attach(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._renderer = Renderer(crawler, self.settings, self._pool, self._job_store, self._limits, self.status)
        self._items = SiteItems(crawler, self._job_store, self.recorder, self._pool, self.index, self.close)
        set_destination(crawler, self._items)

    async def run(self) -> None:
        """Crawl the plan's sites, until they are done or something stops the job."""
        room = asyncio.Semaphore(SITES_AT_ONCE)
        self._work = asyncio.gather(*(self._crawl(site, room) for site in self.plan.sites), return_exceptions=True)
        # asyncio would log the cancellation as an error if nothing read the result.
        self._work.add_done_callback(lambda work: work.cancelled() or work.exception())
        try:
            while not self._work.done():
                self._check_for_stop()
                if self.status.aborted:
                    self._work.cancel()
                await asyncio.wait([self._work], timeout=_WATCH_SECONDS)
        except asyncio.CancelledError:
            self.status.abort("stopped")
            self._work.cancel()
            raise

    async def close(self) -> None:
        """Store the last visits, end the runs that were cut short, and free the job's processes and leases."""
        status = self.status
        if self._work and not self._work.done():
            status.abort("stopped")
            self._work.cancel()
            await asyncio.wait([self._work])
        if self._crawler.stats.get_value(CODE_ERRORS_STAT):
            status.add_problem("A middleware or a pipeline raised an error, so some pages were left as they were.")
        try:
            await self.recorder.flush()
            await self._job_store.read(lambda db: None)  # a run may still be beginning in the store's thread
            for crawl in list(self._crawls.values()):
                await crawl.end(status.ending or "stopped", status.problems[-1] if status.problems else None)
        except OrbweaveError as error:
            status.fail(error)
        finally:
            await self._renderer.close()
            await self._pool.close()
            await self._job_store.close()

    def _make_plan(self, arguments: Mapping[str, Any], scrapy_settings: BaseSettings) -> JobPlan:
        return make_plan(self.store, arguments, scrapy_settings)

    def _check_for_stop(self) -> None:
        engine = self._crawler.engine
        assert engine is not None
        if ending := self._limits.hard_limit_reached():
            if ending == "disk_full":
                home = self.settings.home
                self.status.add_problem(f"The disk of {home} is nearly full. Free some space, and crawl again.")
            self.status.abort(ending)
        # A stop request from the console arrives through the store. One from an extension such as CloseSpider arrives
        # through Scrapy's engine.
        elif self._job_store.stop_requested or (engine.needs_backout() and not engine.downloader.needs_backout()):
            self.status.abort("stopped")

    async def _crawl(self, site: Site, room: asyncio.Semaphore) -> None:
        async with room:
            if self.status.ending:
                return
            named = self.plan.pages.get(site.id)
            try:
                async with self._leases.holding(host_of(site.options.url), math.inf if self.plan.named or named else 0):
                    if crawl := await self._job_store.write(partial(self._begin, site_id=site.id)):
                        await (crawl.crawl_named(named) if named else crawl.crawl())
                        del self._crawls[site.id]
            except HostTaken as taken:
                self.status.add_note(f"{site.name}: left alone, since {taken}.")
            except Exception as error:
                self.status.fail(error)

    def _begin(self, db: Connection, site_id: int) -> SiteCrawl | None:
        # The site is read again, since the job that had the host until now may have changed it.
        if not (site := sites.get(db, site_id)):
            return None
        if only := [page.id for page in self.plan.pages.get(site_id, ())]:
            run = crawl_start.begin_named(db, site, self.id, time.time(), only)
        else:
            run = crawl_start.begin(db, site, self.id, time.time(), deep=self.plan.named, limit=self.plan.depth_limit)
        self._crawls[site_id] = self._site_crawl(run, CrawlEnd(db, run), only or None)
        return self._crawls[site_id]

    def _site_crawl(self, run: SiteRun, crawl_end: CrawlEnd, only: list[int] | None) -> SiteCrawl:
        store, visitor = self._job_store, self._visitor(run.rules)
        roots = SiteRoots(run, visitor, store)
        host_crawl = partial(
            HostCrawl,
            roots=roots,
            deliver=partial(self._items.deliver, run.site),
            store=store,
            leases=self._leases,
            recorder=self.recorder,
            limits=self._limits,
            stats=self._crawler.stats,
            depth_first=self.plan.options.order == "depth",
            only=only,
        )
        return SiteCrawl(roots, crawl_end, host_crawl, store, self.recorder, self._limits, self.status)

    def _visitor(self, rules: Admission) -> PageVisitor:
        fetcher = Fetcher(self._crawler, rules, self._throttles)
        signs_in = rules.site.options.auth and not fetcher.folder
        session = LoginSession(fetcher, self._pool, self.settings.home) if signs_in else None
        return PageVisitor(SiteClient(fetcher, RobotsFiles(fetcher), session), self._pool, self._renderer)
