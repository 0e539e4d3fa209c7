"""One visit: from a page of the frontier to a typed outcome."""

import asyncio
import re
import time
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

from scrapy.http import Response

from crawler.http.response_reader import too_large
from crawler.rendering.renderer import Renderer, wants_browser
from crawler.request_errors import Refused
from crawler.response_headers import REDIRECTS, full_size, kept_headers, location
from crawler.site_client import SiteClient
from engine.document import Kind, Resource
from engine.extract.extraction import guess, unread
from engine.extract.pool import ExtractionPool
from engine.model import Excluded, Failed, Fetched, Outcome, Page, Postponed, Reason, Redirected, Role, Unchanged, Visit
from engine.urls import fingerprint, host_of, resolve, url_key

LONGEST_DETOUR = 5
TAIL_BYTES = 2**19
_GONE = (404, 410)
_LISTING = re.compile(rb"<(\w+:)?(urlset|sitemapindex|rss|feed)\b|^\x1f\x8b")  # one that is merely empty


class PageVisitor:
    def __init__(self, client: SiteClient, pool: ExtractionPool, renderer: Renderer) -> None:
        self.client, self._fetcher, self._pool, self._renderer = client, client.fetcher, pool, renderer

    async def visit(self, page: Page, deadline: float | None = None) -> Visit:
        """Raises HostClosed where the trouble is not this page's. Past `deadline`, the page is left for later."""
        if session := self.client.session:
            return await session.attend(page, lambda: self._visit(page, deadline))
        return await self._visit(page, deadline)

    async def _visit(self, page: Page, deadline: float | None) -> Visit:
        visit = Visit(page, Postponed(Reason.QUEUED), time.time())
        try:
            response = await (self._fetch(page) if deadline is None else self._fetch_before(page, deadline))
            if response is None:
                return visit
            visit.status, visit.downloaded = response.status, len(response.body)
            visit.url = page.url if response.url == page.url else resolve("", response.url)
            visit.seconds = response.meta.get("download_latency", 0.0)
            visit.outcome = await self._outcome(page, response)
        except Refused as refusal:
            visit.outcome = refusal.outcome
        visit.at = time.time()
        return visit

    async def _fetch_before(self, page: Page, deadline: float) -> Response | None:
        await self.client.robots.check(page.url)
        if deadline > time.monotonic():
            with suppress(TimeoutError):
                async with asyncio.timeout(deadline - time.monotonic()):
                    return await self._fetch(page)
        return None

    async def _fetch(self, page: Page) -> Response:
        """The page's response, after any redirects that lead back to it: to https, or by way of a cookie."""
        validators = {"If-None-Match": page.etag, "If-Modified-Since": page.last_modified}
        headers = {name: value for name, value in validators.items() if value and value.isascii()}
        # A sitemap is read whatever type it is served as.
        sitemap = page.role is Role.SITEMAP
        get = partial(self._fetcher.get, skim=not sitemap, sitemap=sitemap, page=page.role is Role.PAGE)
        own = response = await get(page.url, headers)
        for _ in range(LONGEST_DETOUR):
            if response.status == 304 and b"X-Robots-Tag" in response.headers and headers:
                target, headers = response.url, {}
            elif not (target := self._way_back(page, response, detoured=response is not own) or ""):
                break
            if url_key(target) == page.key:
                # The server may insist on the session id that it has put into the URL.
                target = location(response, verbatim=True) or target
                own = response = await get(target, headers)
                continue
            try:
                response = await self._fetcher.get(target, first_bytes=0)
            except Refused:
                break
        return own

    def _way_back(self, page: Page, response: Response, *, detoured: bool) -> str | None:
        """The target of a redirect that may return to the page."""
        if response.status not in REDIRECTS or not (target := location(response)):
            return None
        if url_key(target) == page.key:
            return target
        if host_of(target) != page.host or self._fetcher.rules.scope.refusal(target, Role.EMBED):
            return None
        if self.client.session and self.client.session.leads_to_sign_in(target):
            return None
        # A query may carry the way back, in any encoding.
        may_return = detoured or urlsplit(target).query or b"Set-Cookie" in response.headers
        temporary = response.status in (302, 303, 307)
        return target if temporary and may_return else None

    async def _outcome(self, page: Page, response: Response) -> Outcome:
        status = response.status
        if status == 304 and page.body_hash is not None:
            headers = kept_headers(response)
            return Unchanged(headers.get("etag"), headers.get("last-modified"))
        if status in REDIRECTS:
            return _redirect(page, response)
        if status in _GONE:
            return Excluded(Reason.NOT_FOUND, f"HTTP {status}")
        if status in (200, 203):
            return await self._content(page, response)
        return Failed(Reason.HTTP_ERROR, f"HTTP {status}")

    async def _content(self, page: Page, response: Response) -> Outcome:
        headers, options = kept_headers(response), self._fetcher.site.options
        if _has_gone_blank(page, response):
            return Failed(Reason.HTTP_ERROR, "it answers 200, but with an empty body")
        resource = Resource(response.url, response.body, headers, full_size(response))
        resource.sitemap, resource.keep, resource.drop = page.role is Role.SITEMAP, options.keep, options.drop
        if "partial" in response.flags:
            kind, _ = guess(response.url, headers.get("content-type"))
            if kind is Kind.DOCUMENT:
                limit = too_large(self._fetcher.crawler.settings.getint("DOWNLOAD_MAXSIZE"))
                return Fetched(resource, unread(resource, limit.detail or ""), caveat=Reason.TOO_LARGE)
            if kind in (Kind.AUDIO, Kind.VIDEO) and response.headers.get("Accept-Ranges") == b"bytes":
                resource.tail = await self._tail(response.url)
        meaning = [headers.get(name) for name in ("content-type", "x-robots-tag", "link")]
        body_hash = fingerprint(response.body) ^ fingerprint(repr((meaning, resource.size)))
        if body_hash == page.body_hash:
            validated = "x-robots-tag" not in headers
            return Unchanged(headers.get("etag"), headers.get("last-modified")) if validated else Unchanged()
        fetched = Fetched(resource, await self._pool.extract(resource), body_hash)
        if (
            resource.sitemap
            and page.body_hash
            and not fetched.document.links
            and not _LISTING.search(resource.body[:8192])
        ):
            return Failed(Reason.HTTP_ERROR, "it answers 200, but with no sitemap or feed")
        if wants_browser(page, fetched, options):
            return await self._renderer.render(self.client, page, response, fetched)
        return fetched

    async def _tail(self, url: str) -> bytes:
        try:
            response = await self._fetcher.request(url, {"Range": f"bytes=-{TAIL_BYTES}"}, first_bytes=TAIL_BYTES)
        except Refused:
            return b""
        return response.body if response.status == 206 else b""


def _has_gone_blank(page: Page, response: Response) -> bool:
    """An application that crashes before it writes anything often still answers 200."""
    blank = not response.body or response.body.isspace()
    return blank and page.kind == Kind.PAGE and page.text_hash is not None and not _says_more(response)


def _says_more(response: Response) -> bool:
    return b"Refresh" in response.headers or b"X-Robots-Tag" in response.headers or "partial" in response.flags


def _redirect(page: Page, response: Response) -> Outcome:
    target = location(response)
    if target is None:
        return Excluded(Reason.BAD_REDIRECT, f"HTTP {response.status} leads to no http or https URL")
    if url_key(target) == page.key:
        return Excluded(Reason.BAD_REDIRECT, "it keeps redirecting to itself")
    return Redirected(target, permanent=response.status in (301, 308))
