"""Makes each request wait for its host's turn. Hosts wait apart, so a slow one holds up no other."""

import asyncio
import time
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.request_errors import HostClosed, Refused
from engine.crawl.addresses import is_loopback
from engine.crawl.host_throttle import Pace, retry_after
from engine.model import Failed, Postponed, Reason
from engine.options import SiteOptions
from engine.urls import host_of

LONGEST_RETRY_AFTER = 120.0  # a host that asks for more is left until a later run
OVERLOADED = (429, 503)


class HostThrottle:
    """One host's turns, shared by all the sites of a job."""

    def __init__(self, pace: Pace) -> None:
        self.pace = pace
        self._line = asyncio.Lock()
        self._freed = asyncio.Event()
        self._inside = 0
        self._entered = self._left = self._retry_at = float("-inf")

    async def enter(self, *, urgent: bool) -> None:
        """An urgent request keeps the gap, but doesn't wait behind requests that may be hanging."""
        if urgent:
            return await self._keep_gap()
        async with self._line:
            while self._inside >= self.pace.slots:
                self._freed.clear()
                await self._freed.wait()
            return await self._keep_gap()

    def leave(self, _task: object = None) -> None:
        self._inside -= 1
        self._left = time.monotonic()
        self._freed.set()

    def pause(self, seconds: float) -> None:
        self._retry_at = max(self._retry_at, time.monotonic() + seconds)

    @property
    def paused_for(self) -> float:
        """The seconds that are left of what Retry-After asked for."""
        return max(self._retry_at - time.monotonic(), 0.0)

    async def _keep_gap(self) -> None:
        while True:
            now = time.monotonic()
            if self._retry_at - now > LONGEST_RETRY_AFTER:
                detail = f"the host asks us to come back in {self._retry_at - now:,.0f} seconds"
                raise HostClosed(Postponed(Reason.HTTP_ERROR, detail))
            turn = max(self._entered + self.pace.gap, self._left + self.pace.crawl_delay, self._retry_at)
            if turn <= now:
                break
            await asyncio.sleep(turn - now)
        self._inside += 1
        self._entered = now


class HostThrottles(dict[str, HostThrottle]):
    def __init__(self, *, polite_loopback: bool) -> None:
        self._polite_loopback = polite_loopback

    def of(self, host: str, options: SiteOptions) -> HostThrottle:
        """Where sites share a host, the most careful of their options hold."""
        if host not in self:
            self[host] = HostThrottle(Pace(gentle=self._polite_loopback or not is_loopback(host)))
        pace = self[host].pace
        if options.delay is not None:
            pace.delay = max(pace.delay or 0, options.delay)
        if options.concurrency is not None:
            pace.concurrency = min(pace.concurrency or options.concurrency, options.concurrency)
        return self[host]


class PacingMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._stats = crawler.stats

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        throttle: HostThrottle = request.meta["fetcher"].throttle(host_of(request.url))
        await throttle.enter(urgent=request.meta.get("urgent", False))
        request.meta["throttle"] = throttle
        # The middlewares of one request run in one task, which ends however the request does.
        task = asyncio.current_task()
        assert task is not None
        task.add_done_callback(throttle.leave)

    def process_response(self, request: Request, response: Response) -> Response:
        if not (throttle := request.meta.get("throttle")):
            return response
        if response.status < 500 and response.status not in OVERLOADED:
            throttle.pace.answered(request.meta.get("download_latency", 0.0))
            return response
        header = (response.headers.get("Retry-After") or b"").decode("latin-1")
        asked = retry_after(header, time.time()) if response.status in OVERLOADED else None
        if asked is not None or response.status == 429:
            request.meta["retry_after"] = 1.0 if asked is None else asked
            throttle.pause(request.meta["retry_after"])
            self._stats.inc_value("pacing/retry_after")
        throttle.pace.failed(overloaded="retry_after" in request.meta)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        failed = isinstance(exception, Refused) and isinstance(exception.outcome, Failed)
        if failed and (throttle := request.meta.get("throttle")):
            throttle.pace.failed(overloaded=False)
