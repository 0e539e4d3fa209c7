"""Keeps the index close behind the store during a crawl, and level with it at the end."""

from __future__ import annotations

import logging
import threading
import time
from typing import TYPE_CHECKING, Self

from scrapy import signals
from scrapy.crawler import Crawler

from engine.errors import OrbweaveError
from pipelines.items import PageItem

if TYPE_CHECKING:
    from crawler.job import Job

logger = logging.getLogger(__name__)

# A polite crawl is indexed as it goes, in the time that it leaves idle. A fast one is hardly held up, since its end
# rewrites most pages anyway.
SHORTEST_STEP = 0.3
LONGEST_STEP = 1.5
LEAST_PAUSE = 3.0
PAUSE_AFTER_OUTAGE = 15.0


class IndexPipeline:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._ended = threading.Event()
        self._follower: threading.Thread | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        pipeline = cls(crawler.spider.job)  # type: ignore[union-attr]
        # The signal comes after every pipeline has closed, so after the last visit is stored.
        crawler.signals.connect(pipeline.catch_up, signals.spider_closed)
        return pipeline

    def process_item(self, item: PageItem) -> PageItem:
        if self._follower is None:
            self._follower = threading.Thread(target=self._follow, name="index", daemon=True)
            self._follower.start()
        return item

    def catch_up(self) -> None:
        self._ended.set()
        if self._follower:
            self._follower.join()
        self._job.catch_up()

    def _follow(self) -> None:
        pause, worked = LEAST_PAUSE, time.process_time()
        while not self._ended.wait(pause):
            idle = 1 - (time.process_time() - worked) / pause
            seconds, started = max(SHORTEST_STEP, idle * LONGEST_STEP), time.monotonic()
            try:
                self._job.sync.step(seconds)
            except OrbweaveError as error:
                logger.warning("The index is falling behind, and the crawl goes on. %s", error)
                pause = PAUSE_AFTER_OUTAGE
            else:
                pause = max(LEAST_PAUSE, 5 * (time.monotonic() - started - seconds))
            worked = time.process_time()
