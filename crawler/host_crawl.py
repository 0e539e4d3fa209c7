"""The pages of one site on one host: from the frontier, through a visit, to the pipelines."""

from __future__ import annotations

import asyncio
import logging
import time
from typing import TYPE_CHECKING

from crawler.host_leases import HostTaken
from crawler.item_delivery import deliver
from crawler.request_errors import HostClosed
from engine.errors import OrbweaveError
from engine.model import Page, Postponed, Reason, Role, Visit
from engine.store.crawl import frontier

if TYPE_CHECKING:
    from crawler.site_crawl import SiteCrawl

logger = logging.getLogger(__name__)

TAKEN_AT_ONCE = 256
LEASE_PATIENCE = 30.0  # for a host other than the site's own: two jobs may each be waiting for the other's
# In a deep crawl, embedded media get this share of the time. The rest are left to later refreshes.
MEDIA_SHARE = 0.1
LEAST_MEDIA_SECONDS = 3.0
_GRACE = 0.5  # when a host is given up, for the visits that have their answer already


class HostCrawl:
    def __init__(self, crawl: SiteCrawl, host: str) -> None:
        self._crawl, self._job, self._host = crawl, crawl.job, host
        self._site_id = crawl.run.site.id
        self._deepest = self._job.plan.options.order == "depth"
        self.stirred = asyncio.Event()
        self._unstored: dict[int, Role] = {}  # taken from the frontier, where they still stand
        self._fetching: set[asyncio.Task[None]] = set()
        self._room = asyncio.Event()
        self._media_deadline: float | None = None

    async def crawl(self) -> None:
        closed = self._crawl.closed
        if self._host not in closed:
            try:
                async with self._job.leases.holding(self._host, LEASE_PATIENCE), asyncio.TaskGroup() as visits:
                    await self._drain(visits)
            except HostTaken as taken:
                closed[self._host] = Postponed(Reason.UNREACHABLE, str(taken))
        if self._host in closed:
            await self._postpone(closed[self._host])

    async def _drain(self, visits: asyncio.TaskGroup) -> None:
        limits = self._job.limits
        while self._is_open():
            self.stirred.clear()
            batch = await self._take()
            if batch:
                await self._crawl.announce(batch[0])
            for page in batch:
                while len(self._fetching) >= self._window():
                    self._room.clear()
                    await self._room.wait()
                await self._job.leases.confirm()
                if not self._is_open():
                    return
                limits.pages += page.role is Role.PAGE
                self._unstored[page.id] = page.role
                self._fetching.add(task := visits.create_task(self._visit(page)))
                self._job.fetching += 1
                task.add_done_callback(self._fetched)
            if not batch and not self._unstored:
                return
            if not batch:
                await self.stirred.wait()

    def _is_open(self) -> bool:
        return self._host not in self._crawl.closed and not self._job.limits.spent()

    def _window(self) -> int:
        """Visits under way: enough to keep the host's turns and the extraction workers busy."""
        pace = self._crawl.fetcher.turnstile(self._host).pace
        return pace.slots if pace.gap or pace.slots == 1 or self._job.plan.options.max_bytes else 4 * pace.slots

    async def _take(self) -> list[Page]:
        # Depth first, the next page is among the links of the last, so those must be stored before it is chosen.
        count = (
            self._crawl.fetcher.turnstile(self._host).pace.slots - len(self._unstored)
            if self._deepest
            else TAKEN_AT_ONCE
        )
        if count <= 0:
            return []
        batch = await self._job.leases.read(
            lambda db: frontier.take(db, self._site_id, self._host, count, self._unstored, deepest=self._deepest)
        )
        if pages := [page for page in batch if page.role is not Role.EMBED]:
            return pages
        return batch if all(role is Role.EMBED for role in self._unstored.values()) else []

    async def _visit(self, page: Page) -> None:
        task = asyncio.current_task()
        assert task is not None
        try:
            visit = await self._crawl.visit(page, self._deadline() if page.role is Role.EMBED else None)
        except HostClosed as closed:
            self._give_up(closed.postponement, task)
            return
        self._fetched(task)
        self._job.limits.bytes += visit.downloaded
        item = await deliver(self._job.crawler, self._crawl.run.site, visit)
        if not item.recorded and not self._job.ending:
            raise OrbweaveError(f"A pipeline lost {page.url} before it was stored. Put your own after Orbweave's.")
        del self._unstored[page.id]
        self.stirred.set()

    def _fetched(self, task: asyncio.Task[None]) -> None:
        if task in self._fetching:
            self._fetching.remove(task)
            self._job.fetching -= 1
            self._room.set()

    def _deadline(self) -> float | None:
        if self._crawl.run.deep and self._media_deadline is None:
            now = time.monotonic()
            self._media_deadline = now + max(LEAST_MEDIA_SECONDS, MEDIA_SHARE * (now - self._crawl.started))
        return self._media_deadline

    def _give_up(self, postponement: Postponed, own: asyncio.Task[None]) -> None:
        if self._host not in self._crawl.closed:
            logger.info("Giving up %s for this run: %s.", self._host, postponement.detail)
            self._job.crawler.stats.inc_value(f"orbweave/hosts_given_up/{postponement.reason.value}")
            self._crawl.closed[self._host] = postponement
        for task in self._fetching - {own}:
            asyncio.get_running_loop().call_later(_GRACE, self._abandon, task)
        self.stirred.set()

    def _abandon(self, task: asyncio.Task[None]) -> None:
        if task in self._fetching:
            task.cancel()

    async def _postpone(self, postponement: Postponed) -> None:
        while waiting := await self._job.leases.read(lambda db: frontier.take(db, self._site_id, self._host, 1000)):
            now = time.time()
            await self._job.record([Visit(page, postponement, now) for page in waiting])
            await asyncio.sleep(0)
