"""Limits how many requests each host gets at once, and how soon one follows another."""

import asyncio
import time

from crawler.request_errors import HostClosed
from engine.crawl.addresses import is_loopback
from engine.crawl.host_pace import Pace
from engine.model import Postponed, Reason
from engine.options import SiteOptions

LONGEST_RETRY_AFTER = 120.0  # a host that asks for more is left until a later run


class HostThrottle:
    """The queue of one host's requests, shared by all the sites of a job."""

    def __init__(self, pace: Pace) -> None:
        self.pace = pace
        self._line = asyncio.Lock()
        self._freed = asyncio.Event()
        self._inside = 0
        self._entered = self._left = self._retry_at = float("-inf")

    async def enter(self, *, urgent: bool) -> None:
        """Wait until a request may be sent. An urgent one obeys the delay, but does not wait for a free slot."""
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
        """The throttle of a host. If several sites share the host, the most polite of their options apply."""
        if options.folder:
            return HostThrottle(Pace(gentle=False))  # no request reaches the host
        if host not in self:
            self[host] = HostThrottle(Pace(gentle=self._polite_loopback or not is_loopback(host)))
        pace = self[host].pace
        if options.delay is not None:
            pace.delay = max(pace.delay or 0, options.delay)
        if options.concurrency is not None:
            pace.concurrency = min(pace.concurrency or options.concurrency, options.concurrency)
        return self[host]
