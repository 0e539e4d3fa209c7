"""One site's run: crawls each host that has pages in the frontier, and then runs the removal guard."""

import asyncio
import time
from collections.abc import Callable, Sequence
from functools import partial

from crawler.host_crawl import HostCrawl
from crawler.host_throttles import LONGEST_RETRY_AFTER
from crawler.job_status import JobStatus
from crawler.job_store import JobStore
from crawler.run_limits import RunLimits
from crawler.site_roots import SiteRoots
from crawler.visit_recorder import VisitRecorder
from engine.crawl import saved_robots
from engine.crawl.crawl_end import CrawlEnd
from engine.crawl.revisit import LONGEST_BACKOFF
from engine.model import Page, Postponed
from engine.operate.status import why_empty
from engine.store.crawl import frontier, runs
from engine.store.database import Connection

HOSTS_AT_ONCE = 64
EDITS_WAIT = 30.0  # an edit is held this long, in case many other pages turn into the same text


class SiteCrawl:
    def __init__(
        self,
        roots: SiteRoots,
        crawl_end: CrawlEnd,
        host_crawl: Callable[[str], HostCrawl],
        store: JobStore,
        recorder: VisitRecorder,
        limits: RunLimits,
        status: JobStatus,
    ) -> None:
        self._run, self._roots, self._crawl_end, self._host_crawl = roots.run, roots, crawl_end, host_crawl
        self._store, self._recorder, self._limits, self._status = store, recorder, limits, status
        self._active: dict[str, HostCrawl] = {}  # by host
        self._waiting: dict[str, None] = {}  # hosts, in the order in which they got work
        self._visited: set[str] = set()
        self._given_up: dict[str, Postponed] = {}
        self._changed = asyncio.Event()  # a host has got work, or has finished
        self._started = time.monotonic()

    async def crawl(self) -> None:
        run, roots, status = self._run, self._roots, self._status
        self._recorder.open_site(run, self._wake)
        roots.on_queued = self._wake
        if url := await roots.fall_back_to_http():
            status.add_note(f"{run.site.name}: it does not answer over https, so it is crawled at {url}.")
        await roots.add_sitemaps(run.site.landing_url or run.site.options.url)
        while hosts := await self._store.write(self._next_hosts):
            if ending := self._limits.soft_limit_reached():
                status.ending = status.ending or ending
                return await self.end(ending, None)
            self._waiting = dict.fromkeys(hosts)
            await self._crawl_hosts()
        if roots.problem:
            status.add_problem(roots.problem)
        return await self.end("failed" if roots.problem else "finished", roots.problem)

    async def crawl_named(self, named: Sequence[Page]) -> None:
        """Visit only these pages. The URLs that they link to wait in the frontier for a later run."""
        self._recorder.open_site(self._run, lambda host: None)
        self._waiting = dict.fromkeys(page.host for page in named)
        await self._crawl_hosts()
        await self._store.write(partial(self._crawl_end.release_named, page_ids={page.id for page in named}))
        if problem := self._roots.problem:
            self._status.add_problem(problem)
        await self.end("failed" if problem else "finished", problem)

    async def end(self, ending: str, message: str | None) -> None:
        """Record how the run ended, with the robots.txt files and the long Retry-After pauses that it met."""
        site, client = self._run.site, self._roots.visitor.client
        robots = client.robots.of_named_hosts()
        pauses = {host: client.fetcher.throttle(host).paused_for for host in self._visited}

        def work(db: Connection) -> str | None:
            now = time.time()
            if ending not in ("finished", "failed", "disk_full"):
                self._crawl_end.judge(db, finished=False)
            saved_robots.save(db, site.id, robots)
            for host, pause in pauses.items():
                if pause > LONGEST_RETRY_AFTER:
                    frontier.put_off(db, host, now + min(pause, LONGEST_BACKOFF))
            alarm = self._crawl_end.alarm(db)
            if self._run.deep and ending == "finished":
                alarm = alarm or why_empty(db, site)
            outcome = "failed" if alarm and ending == "finished" else ending
            runs.end(db, self._run.id or 0, site.id, now, outcome, " ".join(filter(None, [message, alarm])) or None)
            return alarm

        if alarm := await self._store.write(work):
            self._status.add_problem(alarm)
        self._recorder.close_site(site.id)

    def _wake(self, host: str) -> None:
        """Note that the frontier has new pages for a host."""
        if host in self._active:
            self._active[host].wake()
        self._waiting[host] = None
        self._changed.set()

    def _next_hosts(self, db: Connection) -> list[str]:
        return self._crawl_end.conclude(db, time.time(), start_answered=not self._roots.problem)

    async def _crawl_hosts(self) -> None:
        released = time.monotonic()
        async with asyncio.TaskGroup() as tasks:
            while self._waiting or self._active:
                self._changed.clear()
                idle = [host for host in self._waiting if host not in self._active]
                for host in idle[: HOSTS_AT_ONCE - len(self._active)]:
                    del self._waiting[host]
                    self._active[host] = self._host_crawl(host)
                    tasks.create_task(self._crawl_host(host))
                if time.monotonic() - released > EDITS_WAIT:
                    released = time.monotonic()
                    await self._store.write(partial(self._crawl_end.release_edits, before=time.time() - EDITS_WAIT))
                timer = asyncio.get_running_loop().call_later(EDITS_WAIT, self._changed.set)
                await self._changed.wait()
                timer.cancel()

    async def _crawl_host(self, host: str) -> None:
        self._visited.add(host)
        crawl = self._active[host]
        try:
            if postponement := self._given_up.get(host) or await crawl.crawl(site_started=self._started):
                self._given_up[host] = postponement
                await crawl.postpone_rest(postponement)
        finally:
            del self._active[host]
            self._changed.set()
        if postponement and host in self._run.rules.scope.folders and not self._roots.problem:
            self._roots.problem = f"Can't crawl {self._run.site.options.url}: {postponement.detail}."
