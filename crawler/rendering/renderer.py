"""Renders the pages whose text is written by scripts, and decides what a visit gives where that fails."""

from __future__ import annotations

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING

from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.job_status import JobStatus
from crawler.job_store import JobStore
from crawler.rendering.asset_cache import AssetCache
from crawler.rendering.request_routing import RequestRouter
from crawler.rendering.tab import RenderFailed, Tab
from crawler.run_limits import RunLimits
from crawler.site_client import SiteClient
from engine.config import Settings
from engine.document import Document, Kind
from engine.errors import Unavailable, printable
from engine.extract.pool import ExtractionPool
from engine.model import Excluded, Failed, Fetched, Outcome, Page, Postponed, Reason, Redirected, Role, Unchanged
from engine.operate.reason_texts import WORDS
from engine.options import SiteOptions
from engine.store.crawl import snapshots
from engine.urls import fingerprint, host_of, resolve, url_key

if TYPE_CHECKING:
    from crawler.rendering.browser import Browser

PAGES_AT_ONCE = 4
_LONGEST_ERROR_NOTICE = 300
_VALIDATORS = ("etag", "last-modified")  # dropped, since the app's data may change while its HTML stays the same


def wants_browser(page: Page, shell: Fetched, options: SiteOptions) -> bool:
    """Whether a page is to be rendered."""
    document = shell.document
    is_html = document.kind is Kind.PAGE and document.filetype == "html" and not document.problem
    if options.render == "never" or page.role is not Role.PAGE or not is_html or document.refresh:
        return False
    return _needs_browser(page, shell, options) or document.adds_text_later


def _needs_browser(page: Page, shell: Fetched, options: SiteOptions) -> bool:
    # The server never sees a hash route, so only a script can give it a text of its own.
    is_route = "#" in page.url and b"<script" in shell.resource.body.lower()
    return options.render == "always" or shell.document.needs_browser or is_route


class Renderer:
    """Renders pages in the browser. All sites of a job share one."""

    def __init__(
        self,
        crawler: Crawler,
        settings: Settings,
        pool: ExtractionPool,
        store: JobStore,
        limits: RunLimits,
        status: JobStatus,
    ) -> None:
        self._crawler, self._settings, self._pool = crawler, settings, pool
        self._store, self._limits, self._status = store, limits, status
        self._assets = AssetCache()
        self._browser: Browser | None = None
        self._missing: str | None = None  # why no browser starts
        self._slots = asyncio.Semaphore(PAGES_AT_ONCE)
        self._starting, self._retrying = asyncio.Lock(), asyncio.Lock()

    async def render(self, client: SiteClient, page: Page, response: Response, shell: Fetched) -> Outcome:
        try:
            async with self._slots:
                tab = await self._show(client, response)
            return await self._outcome(client, page, shell, tab)
        except Unavailable:
            if not self._missing:
                raise
            reason, cause = Reason.NEEDS_BROWSER, self._missing
        except RenderFailed as failure:
            self._crawler.stats.inc_value("rendering/failed")
            reason, cause = Reason.RENDER_FAILED, printable(str(failure))
        if _needs_browser(page, shell, client.fetcher.site.options):
            return await self._without_rendering(page, shell, reason, cause)
        # The page has a text of its own, to which scripts would only have added. With no hash of its body,
        # its next visit tries again.
        shell.document.omissions.append(f"What its scripts add was not read, since {cause}.")
        return replace(shell, body_hash=None)

    async def close(self) -> None:
        if self._browser:
            await self._browser.quit()
            self._browser = None

    async def _show(self, client: SiteClient, response: Response) -> Tab:
        """Load a page in the browser.

        If the browser crashes, each page that was open is retried once, one at a time.
        """
        from crawler.rendering.browser import Crashed

        try:
            return await self._show_once(client, response)
        except Crashed:
            async with self._retrying:
                return await self._show_once(client, response)

    async def _show_once(self, client: SiteClient, response: Response) -> Tab:
        browser = await self._running()
        tab = Tab(RequestRouter(client, self._assets, response, self._limits), self._settings.max_response_bytes)
        try:
            await browser.show(tab)
        except RenderFailed:
            if not tab.router.subrequests.closed:
                raise
        if tab.router.subrequests.closed:
            raise tab.router.subrequests.closed
        self._crawler.stats.inc_value("rendering/pages")
        return tab

    async def _running(self) -> Browser:
        from crawler.rendering.browser import Browser

        async with self._starting:
            if self._missing:
                raise Unavailable(self._missing)
            if self._browser and not self._browser.broken:
                return self._browser
            await self.close()
            self._browser = Browser(self._crawler)
            try:
                await self._browser.open(self._settings)
            except Unavailable as error:
                self._missing = str(error)
                await self.close()
                raise
            return self._browser

    async def _outcome(self, client: SiteClient, page: Page, shell: Fetched, tab: Tab) -> Outcome:
        router, session = tab.router, client.session
        if session and router.subrequests.sign:
            session.script_signs[page.key] = router.subrequests.sign
        onward, routed = router.navigated_to, resolve("", tab.url)
        if session and routed and url_key(routed) != page.key and session.leads_to_sign_in(routed):
            onward = onward or routed
        if onward and url_key(onward) != page.key:
            return Redirected(onward, permanent=False)
        if onward or tab.markup is None:
            raise RenderFailed("its script sends it to itself")
        headers = {name: value for name, value in shell.resource.headers.items() if name not in _VALIDATORS}
        headers["content-type"] = "text/html; charset=utf-8"
        resource = replace(shell.resource, body=tab.markup.encode("utf-8", "replace"), headers=headers)
        body_hash = fingerprint(resource.body) ^ fingerprint(repr(("rendered", sorted(headers.items()))))
        if body_hash == page.body_hash:
            return Unchanged()
        document = await self._pool.extract(resource)
        await self._check_complete(page, document, router)
        document.omissions += tab.omissions
        return Fetched(resource, replace(document, needs_browser=False), body_hash)

    async def _check_complete(self, page: Page, document: Document, router: RequestRouter) -> None:
        """Raises RenderFailed where a page lacks a script or its data, and so shows nothing or only an error."""
        stored = await self._stored_text(page) if router.failures or not document.text else ""
        empty = not document.text or (document.needs_browser and len(document.text) < len(stored))
        for url, failure in sorted(router.failures.items(), key=lambda item: host_of(item[0]) != page.host):
            short = host_of(url) == page.host and len(document.text) < _LONGEST_ERROR_NOTICE
            passing = not isinstance(failure, Excluded) and document.text != stored
            if empty or (stored and passing and (short or 2 * len(document.text) < len(stored))):
                raise RenderFailed(f"it needs {url[:200]}: {failure.detail or WORDS[failure.reason].message}")
        if stored and not document.text:
            raise RenderFailed("its scripts wrote no text this time")

    async def _without_rendering(self, page: Page, shell: Fetched, reason: Reason, cause: str) -> Outcome:
        """The outcome when rendering fails.

        A page that was rendered before keeps its text, and others are stored unrendered.
        """
        if await self._stored_text(page) in ("", shell.document.text):
            return Fetched(shell.resource, replace(shell.document, problem=cause), caveat=reason)
        note = f"Rendered pages keep their last text, since {cause}. {WORDS[reason].advice}"
        if reason is Reason.NEEDS_BROWSER:
            self._status.add_note(note)
        # A missing browser doesn't count as a failure of the page.
        return Postponed(reason, cause) if reason is Reason.NEEDS_BROWSER else Failed(reason, cause)

    async def _stored_text(self, page: Page) -> str:
        if page.text_hash is None:
            return ""
        stored = await self._store.read(lambda db: snapshots.documents(db, [page.id]))
        return stored[page.id].text if stored else ""
