"""Asks a site for URLs that can't exist, to learn how its missing pages look."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress

from scrapy.http import Response

from crawler.page_download import PageDownloader
from crawler.request_errors import Refused
from crawler.response_headers import REDIRECTS, location
from engine.crawl import soft_404
from engine.crawl.admission import Admission
from engine.document import Document
from engine.model import Page
from engine.urls import host_of, origin_of, url_key

MOST_PROBES = 500  # for one site in one run, besides the one for each host

# Gives the document of a response, as its bytes have it or as the browser renders it. None if there is no such text.
Reader = Callable[[Page, Response, bool], Awaitable[Document | None]]


class MissingPages:
    """Detects one site's soft 404s with probes: URLs that can't exist.

    Each is fetched only when needed, and once a run.
    """

    def __init__(self, rules: Admission, downloader: PageDownloader, read: Reader) -> None:
        self._rules, self._downloader, self._read = rules, downloader, read
        self._responses: dict[str, Response | None] = {}
        self._documents: dict[tuple[str, bool], Document | None] = {}
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def is_missing(self, page: Page, document: Document, *, rendered: bool, status: int = 200) -> bool:
        """Whether a page shows what the site shows for a URL that doesn't exist."""
        probes, suspect = [], soft_404.mentions_missing(document)
        # A page with no id is where the start page redirects to, or one that is only being checked.
        is_front_page = page.root or not page.id or soft_404.is_front_page(page.url, self._start_url(page))
        if suspect or status != 200 or not (is_front_page or "#" in page.url):
            probes.append(soft_404.probe_in_folder(self._start_url(page)))
        beside = soft_404.probe_beside(page.url, document) if suspect else None
        if beside and beside != page.url and (beside in self._responses or len(self._responses) < MOST_PROBES):
            probes.append(beside)
        for url in probes:
            response = await self._response(url)
            if response is None:
                continue
            target = location(response) if url != beside and response.status in REDIRECTS else None
            if suspect and target and url_key(target) == page.key:
                return not is_front_page  # missing URLs are redirected here
            probe = await self._document(url, response, rendered) if response.status == status else None
            if probe and soft_404.looks_the_same(page.url, document, url, probe):
                return True
        return False

    async def is_shown_for_every_url(self, page: Page, response: Response) -> bool:
        """Whether this 404 is the same file that a made-up URL gets, as when a static host serves an app's shell for
        all routes.
        """
        probe = await self._response(soft_404.probe_in_folder(self._start_url(page)))
        return probe is not None and (probe.status, probe.body) == (response.status, response.body)

    def _start_url(self, page: Page) -> str:
        start = self._rules.site.landing_url or self._rules.site.options.url
        return origin_of(page.url) + (start.removeprefix(origin_of(start)) if host_of(start) == page.host else "/")

    async def _response(self, url: str) -> Response | None:
        async with self._locks[url]:
            if url not in self._responses:
                response = None
                with suppress(Refused):
                    response = await self._downloader.download(self._page(url), probe=True)
                self._responses[url] = response
            return self._responses[url]

    async def _document(self, url: str, response: Response, rendered: bool) -> Document | None:
        async with self._locks[url]:
            if (url, rendered) not in self._documents:
                self._documents[url, rendered] = await self._read(self._page(url), response, rendered)
            return self._documents[url, rendered]

    def _page(self, url: str) -> Page:
        return Page(0, self._rules.site.id, url_key(url), url, host_of(url))
