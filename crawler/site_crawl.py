"""One site's run: from its lease, through its hosts, to the guard's verdict."""

from __future__ import annotations

import asyncio
import math
import time
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from crawler.fetcher import Fetcher
from crawler.host_crawl import HostCrawl
from crawler.host_leases import HostTaken
from crawler.middlewares.politeness import LONGEST_RETRY_AFTER
from crawler.page_visit import Visitor
from crawler.request_errors import HostClosed, Refused
from crawler.start_redirects import land, working_fallback
from engine.crawl import crawl_start, saved_robots
from engine.crawl.crawl_end import CrawlEnd
from engine.crawl.recording import SiteRun
from engine.crawl.revisit import LONGEST_BACKOFF
from engine.model import Page, Postponed, Role, Site, Visit
from engine.store.crawl import frontier, runs, sites
from engine.store.database import Connection
from engine.urls import host_of, origin_of, resolve, url_key

if TYPE_CHECKING:
    from crawler.job import Job

HOSTS_AT_ONCE = 64
MOST_SITEMAPS = 1000  # named by one robots.txt
EDITS_WAIT = 30.0  # for other pages to turn into the same text


class SiteCrawl:
    def __init__(self, job: Job, run: SiteRun, crawl_end: CrawlEnd) -> None:
        self.job, self.run, self._crawl_end = job, run, crawl_end
        self.fetcher = Fetcher(job, run.rules)
        self.visitor = Visitor(self.fetcher)
        self.closed: dict[str, Postponed] = {}  # the hosts that it has given up
        self.started = time.monotonic()
        self._hosts: dict[str, HostCrawl] = {}
        self._visited: set[str] = set()  # hosts
        self._waiting: dict[str, None] = {}
        self._stirred = asyncio.Event()
        self._sitemaps: dict[str, list[str]] = {}  # by origin
        self._problem: str | None = None

    @classmethod
    async def carry_out(cls, job: Job, site: Site) -> None:
        def begin(db: Connection) -> SiteCrawl | None:
            # The job that had the host until now may have changed the site.
            if not (current := sites.get(db, site.id)):
                return None
            plan = job.plan
            run = crawl_start.begin(
                db, current, job.leases.job_id, time.time(), deep=plan.named, limit=plan.depth_limit
            )
            return cls(job, run, CrawlEnd(db, run))

        try:
            async with job.leases.holding(host_of(site.options.url), math.inf if job.plan.named else 0):
                if crawl := await job.leases.write(begin):
                    job.crawls[site.id] = crawl
                    await crawl._work()
        except HostTaken as taken:
            job.notes.append(f"{site.name}: left alone, since {taken}.")

    def wake(self, host: str) -> None:
        """There is new work for a host."""
        if host in self._hosts:
            self._hosts[host].stirred.set()
        self._waiting[host] = None
        self._stirred.set()

    async def visit(self, page: Page, deadline: float | None) -> Visit:
        site = self.run.site
        if page.key != url_key(site.options.url):
            return await self.visitor.visit(page, deadline)
        # The operator may have changed the scheme.
        return await self._land(
            await self.visitor.visit(page if site.crawled_at else replace(page, url=site.options.url))
        )

    async def end(self, ending: str, message: str | None) -> None:
        def work(db: Connection) -> None:
            site, now = self.run.site, time.time()
            if ending not in ("finished", "failed", "disk_full"):
                self._crawl_end.judge(db, finished=False)
            saved_robots.save(db, site.id, self.fetcher.robots.of_named_hosts())
            for host in self._visited:
                if (pause := self.fetcher.turnstile(host).paused_for) > LONGEST_RETRY_AFTER:
                    frontier.put_off(db, host, now + min(pause, LONGEST_BACKOFF))
            runs.end(db, self.run.id or 0, site.id, now, ending, message)

        await self.job.leases.write(work)
        del self.job.crawls[self.run.site.id]

    async def _work(self) -> None:
        if url := await working_fallback(self.fetcher):
            self.job.notes.append(f"{self.run.site.name}: it does not answer over https, so it is crawled at {url}.")
            await self.job.leases.write(lambda db: crawl_start.restart_at(db, self.run, url))
        await self._find_sitemaps(self.run.site.landing_url or self.run.site.options.url)
        while hosts := await self.job.leases.write(self._next_hosts):
            if ending := self.job.limits.spent():
                self.job.ending = self.job.ending or ending
                return await self.end(ending, None)
            self._waiting = dict.fromkeys(hosts)
            await self._crawl_hosts()
        if self._problem:
            self.job.complain(self._problem)
        return await self.end("failed" if self._problem else "finished", self._problem)

    def _next_hosts(self, db: Connection) -> list[str]:
        return self._crawl_end.conclude(db, time.time(), start_answered=not self._problem)

    async def _crawl_hosts(self) -> None:
        released = time.monotonic()
        async with asyncio.TaskGroup() as tasks:
            while self._waiting or self._hosts:
                self._stirred.clear()
                idle = [host for host in self._waiting if host not in self._hosts]
                for host in idle[: HOSTS_AT_ONCE - len(self._hosts)]:
                    del self._waiting[host]
                    self._hosts[host] = HostCrawl(self, host)
                    tasks.create_task(self._crawl_host(host))
                if time.monotonic() - released > EDITS_WAIT:
                    released = time.monotonic()
                    await self.job.leases.write(partial(self._crawl_end.release_edits, before=time.time() - EDITS_WAIT))
                timer = asyncio.get_running_loop().call_later(EDITS_WAIT, self._stirred.set)
                await self._stirred.wait()
                timer.cancel()

    async def _crawl_host(self, host: str) -> None:
        self._visited.add(host)
        try:
            await self._hosts[host].crawl()
        finally:
            del self._hosts[host]
            self._stirred.set()
        site = self.run.site
        if host in self.closed and host in self.run.rules.scope.folders:
            self._problem = self._problem or f"Can't crawl {site.options.url}: {self.closed[host].detail}."

    async def announce(self, page: Page) -> None:
        """A further host that the operator named has sitemaps of its own."""
        scope = self.run.rules.scope
        if page.role is Role.PAGE and page.host not in scope.folders and not scope.is_open_web(page.host):
            await self._find_sitemaps(page.url)

    async def _find_sitemaps(self, url: str) -> None:
        origin, site = origin_of(url), self.run.site
        if not self.run.deep or self.run.rules.depth_limit == 0 or origin in self._sitemaps:
            return
        try:
            listed = (await self.fetcher.robots.of(url)).sitemaps
        except (HostClosed, Refused):
            return  # the host's first page finds that out too
        named = (resolve(f"{origin}/", sitemap) for sitemap in [*listed[:MOST_SITEMAPS], "/sitemap.xml"])
        urls = self._sitemaps[origin] = list(filter(None, named))
        only = not site.options.hosts
        await self.job.leases.write(
            lambda db: crawl_start.set_roots(db, site, Role.SITEMAP, urls, time.time(), only=only)
        )
        for host in set(map(host_of, urls)):
            self.wake(host)

    async def _land(self, first: Visit) -> Visit:
        """Move the site's scope to where its start page leads, or note why that can't be fetched."""
        landing = await land(self.fetcher, first)
        self._problem = landing.problem or self._problem
        if url := landing.url:
            await self._move(url if landing.moved else None)
            if self.run.site.crawled_at is None:
                await self.job.leases.write(lambda db: crawl_start.confirm_start(db, self.run, url, time.time()))
        return landing.visit

    async def _move(self, landing_url: str | None) -> None:
        if landing_url == self.run.site.landing_url:
            return
        self.run.rules.adopt(replace(self.run.site, landing_url=landing_url))
        await self.job.leases.write(lambda db: crawl_start.move_scope(db, self.run.rules, time.time()))
        if landing_url:
            await self._find_sitemaps(landing_url)
            self.wake(host_of(landing_url))
