"""Takes the items of a user's spider to the store and the index, under a site that is named after the spider."""

import asyncio
import logging
import time
from functools import cached_property
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro

from crawler.item_content import message_of
from crawler.job_status import JobStatus
from crawler.orbweave_settings import load_scrapy_settings
from crawler.own_spiders import item_visits
from crawler.own_spiders.background_loop import BackgroundLoop
from crawler.own_spiders.completeness import why_incomplete
from crawler.own_spiders.shutdown_watch import ShutdownWatch
from crawler.own_spiders.spider_job import SpiderJob
from engine.crawl.robots import Robots, parse_robots
from engine.errors import printable
from engine.model import Page, Visit
from engine.urls import origin_of, resolve, url_key

logger = logging.getLogger("orbweave")

PROBLEMS_STAT = "orbweave/problems"


class SpiderItems:
    """Receives one spider's items on the reactor's thread, and does all work on the store in a background loop."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._stats = crawler, crawler.stats
        self._settings = load_scrapy_settings(crawler.settings)
        self._preview = crawler.settings.getbool("ORBWEAVE_PREVIEW")
        self._status, self._started = JobStatus(), time.time()
        self._job: SpiderJob | None = None
        self._ended = asyncio.Event()  # of the background loop
        self._watch: ShutdownWatch | None = None
        self._stopping = False
        self._stored: set[int] = set()  # URL keys
        self._dropped: dict[str, str] = {}  # the pipelines' messages, by URL
        self._robots: dict[str, Robots] = {}  # by origin
        crawler.signals.connect(self._note_drop, signals.item_dropped)
        crawler.signals.connect(self._note_robots, signals.response_received)
        crawler.signals.connect(self._end, signals.spider_closed)

    def visit_of(self, item: Any) -> Visit | None:
        if self._preview:
            return None
        if (visit := item_visits.visit_of(item)) is None and not self._stats.get_value("orbweave/not_pages"):
            self._stats.set_value("orbweave/not_pages", True)
            logger.warning("Some items are not indexed: each needs a whole http(s) url, and a title or a body.")
        return visit

    def is_repeat(self, visit: Visit) -> bool:
        return visit.page.key in self._stored

    async def store(self, visit: Visit) -> Page | None:
        if self.is_repeat(visit):
            return None
        self._stored.add(visit.page.key)
        self._watch = self._watch or ShutdownWatch(self._crawler)
        if page := await self._loop.run(self._job_for(visit.page.url).record(visit)):
            self._stats.inc_value(f"orbweave/{page.reason.value}")
        engine = self._crawler.engine
        if self._status.aborted and not self._stopping and engine:
            self._stopping = True
            deferred_from_coro(engine.close_spider_async(reason=f"orbweave_{self._status.ending}"))
        return page

    async def close(self) -> None:
        """Note that the spider is stopping.

        Nothing is left to store, as each item waited for its commit. The run ends later, when the spider has closed.
        """
        self._stopping = True

    def start_indexing(self) -> None:
        if self._job and self._job.index:
            self._job.index.follow()

    async def finish_indexing(self) -> None:
        if self._job:
            await self._loop.run(self._catch_up(self._job))
            self._loop.stop()
            self._report_problems()

    @cached_property
    def _loop(self) -> BackgroundLoop:
        return BackgroundLoop()

    def _job_for(self, first_url: str) -> SpiderJob:
        if self._job is None:
            spider = self._crawler.spider
            assert spider is not None
            start_urls = (resolve("", url) for url in getattr(spider, "start_urls", ()) if isinstance(url, str))
            start_url = next(filter(None, start_urls), f"{origin_of(first_url)}/")
            self._job = SpiderJob(spider.name, self._settings, start_url, self._started, self._status)
        return self._job

    def _note_drop(self, item: Any, exception: DropItem) -> None:
        """Remember a dropped item.

        Drops are recorded at the end, since another item with the URL may still be stored.
        """
        if not self._preview and (url := item_visits.url_of(item)) and url_key(url) not in self._stored:
            self._dropped[url] = message_of(exception)

    def _note_robots(self, response: Response, request: Request) -> None:
        """Keep the rules, so that `why` can quote the line that kept the spider from a URL."""
        url = resolve("", request.meta.get("redirect_urls", [request.url])[0])
        if url and url == f"{origin_of(url)}/robots.txt" and response.status == 200:
            self._robots[origin_of(url)] = parse_robots(response.body)

    async def _end(self, reason: str) -> None:
        if not self._job and not self._dropped:
            return
        dropped = {url_key(url): item_visits.dropped_visit(url, message) for url, message in self._dropped.items()}
        visits = [visit for key, visit in dropped.items() if key not in self._stored]
        job = self._job or self._job_for(visits[0].page.url)
        obstacle = why_incomplete(self._crawler, reason)
        for line in await self._loop.run(self._end_job(job, visits, reason, complete=not obstacle)):
            logger.info("%s", printable(line))
        if obstacle and not self._status.problems:
            logger.info("Pages that this run did not yield are kept, since %s.", obstacle)

    async def _end_job(self, job: SpiderJob, dropped: list[Visit], reason: str, *, complete: bool) -> list[str]:
        try:
            await asyncio.gather(*map(job.record, dropped))
            return await job.end(reason, self._robots, complete=complete)
        except Exception as error:
            self._status.fail(error)
            return []
        finally:
            self._ended.set()

    async def _catch_up(self, job: SpiderJob) -> None:
        await self._ended.wait()
        if job.index:
            job.index.finish()

    def _report_problems(self) -> None:
        for problem in self._status.problems:
            logger.error("%s", printable(problem))
            self._stats.inc_value(PROBLEMS_STAT)
