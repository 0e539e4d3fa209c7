"""Delays each request until its host's throttle allows it.

Each host has its own queue, so a slow one blocks no other.
"""

import asyncio
import time
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.host_throttles import HostThrottle
from crawler.request_errors import Refused
from engine.crawl.host_pace import retry_after
from engine.model import Failed
from engine.urls import host_of

OVERLOADED = (429, 503)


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
