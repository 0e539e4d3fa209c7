"""The pages of one site on one host: takes them from the frontier, visits them, and hands the visits on."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Collection, Iterable

from scrapy.statscollectors import StatsCollector

from crawler.host_leases import HostLeases, HostTaken
from crawler.job_store import JobStore
from crawler.request_errors import HostClosed
from crawler.run_limits import RunLimits
from crawler.site_roots import SiteRoots
from crawler.visit_recorder import VisitRecorder
from engine.crawl.host_pace import Pace
from engine.model import Page, Postponed, Reason, Role, Visit
from engine.store.crawl import frontier
from engine.store.database import Connection

logger = logging.getLogger(__name__)

TAKEN_AT_ONCE = 512
TAKEN_AHEAD = 1024  # by a fast crawl; they must last while the store writes a batch of visits
LEASE_TIMEOUT = 30.0  # for a host other than the site's own: two jobs may each be waiting for the other's
# In a deep crawl, embedded media get this share of the time. The rest are left to later refreshes.
MEDIA_SHARE = 0.1
LEAST_MEDIA_SECONDS = 3.0
_GRACE_SECONDS = 0.5  # when a host is given up, the time to finish the visits that already have a response


class HostCrawl:
    def __init__(
        self,
        host: str,
        *,
        roots: SiteRoots,
        deliver: Callable[[Visit], Awaitable[None]],
        store: JobStore,
        leases: HostLeases,
        recorder: VisitRecorder,
        limits: RunLimits,
        stats: StatsCollector,
        depth_first: bool,
        only: Collection[int] | None,
    ) -> None:
        """Set up the crawl of one host of a site.

        `deliver` returns once a visit has been through the pipelines, and is stored.

        `only` has the ids of the pages to visit, where the rest of the frontier is left to a later run.
        """
        self._only = only
        self._host, self._site_id, self._roots, self._deliver = host, roots.run.site.id, roots, deliver
        self._store, self._leases, self._recorder = store, leases, recorder
        self._limits, self._stats, self._depth_first = limits, stats, depth_first
        self._unstored: dict[int, Role] = {}  # pages under way, by id: they stay in the frontier until they are stored
        self._fetching: set[asyncio.Task[None]] = set()
        self._frontier_changed = asyncio.Event()
        self._fetch_ended = asyncio.Event()
        self._given_up: Postponed | None = None
        self._site_started = 0.0
        self._media_deadline: float | None = None

    def wake(self) -> None:
        """Tell the crawl that the frontier has new pages for this host."""
        self._frontier_changed.set()

    async def crawl(self, *, site_started: float) -> Postponed | None:
        """Visit the host's pages until none is left or a limit is reached. Returns why, if the host was given up."""
        self._site_started = site_started
        try:
            async with self._leases.holding(self._host, LEASE_TIMEOUT), asyncio.TaskGroup() as visits:
                await self._start_visits(visits)
        except HostTaken as taken:
            return Postponed(Reason.UNREACHABLE, str(taken))
        return self._given_up

    async def postpone_rest(self, postponement: Postponed) -> None:
        """Leave the host's pages that are still in the frontier to a later run."""
        while waiting := await self._store.read(lambda db: self._waiting(db, 1000, ())):
            now = time.time()
            await self._recorder.record_now([Visit(page, postponement, now) for page in waiting])

    async def _start_visits(self, visits: asyncio.TaskGroup) -> None:
        following: asyncio.Task[list[Page]] | None = None
        while self._may_go_on():
            if not (batch := await following if following else []):
                self._frontier_changed.clear()
                batch = await self._take(TAKEN_AT_ONCE, ())
            # The store may be busy with a batch of visits, and a fast crawl would stand still while it waited for it.
            is_fast = len(batch) >= TAKEN_AT_ONCE and not self._pace.gap and not self._depth_first
            following = visits.create_task(self._take(TAKEN_AHEAD, batch)) if is_fast else None
            if batch:
                await self._roots.add_sitemaps_of_further_host(batch[0])
            for page in batch:
                while len(self._fetching) >= self._most_fetching():
                    self._fetch_ended.clear()
                    await self._fetch_ended.wait()
                await self._store.confirm_leases()
                if not self._may_go_on():
                    return
                self._limits.pages += page.role is Role.PAGE
                self._unstored[page.id] = page.role
                self._fetching.add(task := visits.create_task(self._visit(page)))
                self._recorder.fetching += 1
                task.add_done_callback(self._end_fetch)
            if not batch and not self._unstored and not self._frontier_changed.is_set():
                return
            if not batch:
                await self._frontier_changed.wait()

    def _may_go_on(self) -> bool:
        return not self._given_up and not self._limits.soft_limit_reached()

    @property
    def _pace(self) -> Pace:
        return self._roots.visitor.client.fetcher.throttle(self._host).pace

    def _most_fetching(self) -> int:
        """Enough visits at once to keep the host's request slots and the extraction workers busy.

        The pages in reserve for the workers come on top. They add no request to a host that has begun to fail.
        """
        pace = self._pace
        if pace.gap or pace.slots == 1 or self._limits.counts_bytes:
            return pace.slots
        return 4 * pace.slots + self._roots.visitor.backlog.reserve()

    async def _take(self, count: int, taken: Iterable[Page]) -> list[Page]:
        """The next pages of the frontier, apart from those under way and those already `taken`."""
        under_way = self._unstored | {page.id: page.role for page in taken}
        if self._depth_first:
            # The next page is among the links of the last, so those must be stored before it is chosen.
            count = self._pace.slots - len(under_way)
        if count <= 0:
            return []
        batch = await self._store.read(lambda db: self._waiting(db, count, under_way))
        if pages := [page for page in batch if page.role is not Role.EMBED]:
            return pages
        # Embedded media come last, when no page under way can lead to further pages.
        return batch if all(role is Role.EMBED for role in under_way.values()) else []

    def _waiting(self, db: Connection, count: int, skip: Collection[int]) -> list[Page]:
        if self._only is None:
            return frontier.take(db, self._site_id, self._host, count, skip, deepest=self._depth_first)
        return frontier.take_among(db, self._host, (page_id for page_id in self._only if page_id not in skip))

    async def _visit(self, page: Page) -> None:
        task = asyncio.current_task()
        assert task is not None
        try:
            visit = await self._roots.visit(page, self._deadline_for_media() if page.role is Role.EMBED else None)
        except HostClosed as closed:
            self._give_up(closed.postponement, task)
            return
        self._end_fetch(task)
        self._limits.bytes += visit.downloaded
        await self._deliver(visit)
        del self._unstored[page.id]
        self._frontier_changed.set()

    def _end_fetch(self, task: asyncio.Task[None]) -> None:
        if task in self._fetching:
            self._fetching.remove(task)
            self._recorder.fetching -= 1
            self._fetch_ended.set()

    def _deadline_for_media(self) -> float | None:
        if self._roots.run.deep and self._media_deadline is None:
            now = time.monotonic()
            self._media_deadline = now + max(LEAST_MEDIA_SECONDS, MEDIA_SHARE * (now - self._site_started))
        return self._media_deadline

    def _give_up(self, postponement: Postponed, own: asyncio.Task[None]) -> None:
        if not self._given_up:
            logger.info("Giving up %s for this run: %s.", self._host, postponement.detail)
            self._stats.inc_value(f"orbweave/hosts_given_up/{postponement.reason.value}")
            self._given_up = postponement
        for task in self._fetching - {own}:
            asyncio.get_running_loop().call_later(_GRACE_SECONDS, self._cancel_if_fetching, task)
        self._frontier_changed.set()

    def _cancel_if_fetching(self, task: asyncio.Task[None]) -> None:
        if task in self._fetching:
            task.cancel()
