"""Makes the user's own spiders obey robots.txt by the same rules as the `site` spider."""

import asyncio
import logging
import time
from collections import defaultdict
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http.request import NO_CALLBACK

from engine.crawl.robots import Robots, parse_robots
from engine.urls import origin_of, resolve

logger = logging.getLogger(__name__)


class SpiderRobotsMiddleware:
    """Replaces Scrapy's robots.txt middleware, which allows everything when the file fails, and ignores Crawl-delay."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._files: dict[str, Robots | None] = {}  # by origin; None if it can't be read
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._next_request: dict[str, float] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        if request.meta.get("dont_obey_robotstxt") or not (url := resolve("", request.url, verbatim=True)):
            return
        origin = origin_of(url)
        async with self._locks[origin]:
            if origin not in self._files:
                self._files[origin] = await self._fetch(origin)
            if (robots := self._files[origin]) is None:
                raise IgnoreRequest(f"{origin}/robots.txt can't be read")
            if line := robots.blocking_line(url):
                self._crawler.stats.inc_value("robotstxt/forbidden")
                logger.debug("Forbidden by %s/robots.txt, %s: %s", origin, line, url)
                raise IgnoreRequest("Forbidden by robots.txt")
            if robots.delay:
                await asyncio.sleep(self._next_request.get(origin, 0) - time.monotonic())
                self._next_request[origin] = time.monotonic() + robots.delay

    async def _fetch(self, origin: str) -> Robots | None:
        """Fetch and parse an origin's robots.txt.

        By RFC 9309, a file that is missing or forbidden allows everything, and a server error allows nothing.
        """
        meta = {"dont_obey_robotstxt": True, "allow_offsite": True}
        request = Request(f"{origin}/robots.txt", meta=meta, callback=NO_CALLBACK, dont_filter=True)
        assert self._crawler.engine is not None
        try:
            response = await self._crawler.engine.download_async(request)
        except Exception as error:  # each download handler has exceptions of its own
            cause = repr(error)
        else:
            if response.status < 500 and response.status != 429:
                return parse_robots(response.body) if response.status < 300 else Robots()
            cause = f"HTTP {response.status}"
        logger.error("Nothing is fetched from %s, since its robots.txt can't be read: %s", origin, cause)
        self._crawler.stats.inc_value("robotstxt/unreachable")
        return None
