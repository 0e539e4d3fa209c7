"""Keeps a site's roots up to date during a crawl: the URLs that need no link, its start page and its sitemaps."""

import time
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import quote

from crawler.job_store import JobStore
from crawler.middlewares.build_folder import FILE_LIST
from crawler.page_visit import PageVisitor
from crawler.request_errors import HostClosed, Refused
from crawler.start_redirects import find_landing, working_fallback
from engine.crawl import crawl_start
from engine.crawl.recording import SiteRun
from engine.model import Page, Role, Visit
from engine.store.database import Connection
from engine.urls import host_of, origin_of, resolve, url_key

MOST_SITEMAPS = 1000  # named by one robots.txt


class SiteRoots:
    def __init__(self, run: SiteRun, visitor: PageVisitor, store: JobStore) -> None:
        self.run = run
        self.problem: str | None = None  # why the start page can't be crawled
        self.on_queued: Callable[[str], None] = lambda host: None  # called with the host of each new root
        self.visitor, self._store = visitor, store
        self._searched: set[tuple[str, tuple[str, ...]]] = set()  # for sitemaps: an origin and its folders in scope

    async def fall_back_to_http(self) -> str | None:
        """Move a new site that was named with no scheme to http, if only that answers. Returns its new URL."""
        if url := await working_fallback(self.visitor.client.fetcher):
            await self._store.write(lambda db: crawl_start.restart_at(db, self.run, url))
        return url

    async def visit(self, page: Page, deadline: float | None) -> Visit:
        """Visit a page. If it is the start page, the site's scope moves to where it redirects."""
        site = self.run.site
        if page.key != url_key(site.options.url):
            return await self.visitor.visit(page, deadline)
        if site.options.folder:
            # Its pages are found without the start page, so that may be missing or lead anywhere.
            if site.crawled_at is None:
                await self._store.write(
                    lambda db: crawl_start.confirm_start(db, self.run, site.options.url, time.time())
                )
            return await self.visitor.visit(replace(page, url=site.options.url))
        # The operator may have changed the scheme.
        first = await self.visitor.visit(page if site.crawled_at else replace(page, url=site.options.url))
        landing = await find_landing(self.visitor, self._store, first)
        self.problem = landing.problem or self.problem
        if url := landing.url:
            await self._move_scope(url if landing.moved else None)
            if self.run.site.crawled_at is None:
                await self._store.write(lambda db: crawl_start.confirm_start(db, self.run, url, time.time()))
        return landing.visit

    async def add_sitemaps_of_further_host(self, page: Page) -> None:
        """Queue the sitemaps of the page's host, if it is a further host that the operator named."""
        scope = self.run.rules.scope
        if page.role is Role.PAGE and page.host not in scope.folders and not scope.is_open_web(page.host):
            await self.add_sitemaps(page.url)

    async def add_sitemaps(self, url: str) -> None:
        """Queue an origin's sitemaps: those that robots.txt lists, and sitemap.xml in / and the start folder."""
        origin, site = origin_of(url), self.run.site
        folders = tuple(self.run.rules.scope.folders.get(host_of(url), ()))
        if not self.run.deep or self.run.rules.depth_limit == 0 or (origin, folders) in self._searched:
            return
        try:
            listed = (await self.visitor.client.robots.of(url)).sitemaps
        except (HostClosed, Refused):
            return  # the host's first page finds that out too
        self._searched.add((origin, folders))
        usual = ["/sitemap.xml", *(f"{quote(folder)}sitemap.xml" for folder in folders)]
        usual += [site.options.url + FILE_LIST] if site.options.folder else []
        named = (resolve(f"{origin}/", sitemap) for sitemap in [*listed[:MOST_SITEMAPS], *usual])
        urls, only = list(filter(None, named)), not site.options.hosts
        await self._store.write(lambda db: crawl_start.set_roots(db, site, Role.SITEMAP, urls, time.time(), only=only))
        for host in set(map(host_of, urls)):
            self.on_queued(host)

    async def _move_scope(self, landing_url: str | None) -> None:
        if landing_url == self.run.site.landing_url:
            return

        def work(db: Connection) -> None:
            # In the store's thread, so that the rules don't change while a batch of visits is recorded by them.
            self.run.rules.adopt(replace(self.run.site, landing_url=landing_url))
            crawl_start.move_scope(db, self.run.rules, time.time())

        await self._store.write(work)
        if landing_url:
            await self.add_sitemaps(landing_url)
            self.on_queued(host_of(landing_url))
