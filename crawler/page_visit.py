"""Visits one page: downloads it, extracts or renders it, and returns the outcome."""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import replace

from scrapy.http import Response

from crawler.extraction_backlog import ExtractionBacklog
from crawler.http.response_reader import too_large
from crawler.missing_pages import MissingPages
from crawler.page_download import PageDownloader
from crawler.rendering.renderer import Renderer, wants_browser
from crawler.request_errors import Refused
from crawler.response_headers import REDIRECTS, full_size, kept_headers, location
from crawler.site_client import SiteClient
from engine.crawl.lifecycle import has_content
from engine.crawl.sign_in import is_titled_sign_in
from engine.document import Document, Kind, Resource
from engine.extract.extraction import guess, unread
from engine.extract.pool import ExtractionPool
from engine.model import Excluded, Failed, Fetched, Outcome, Page, Postponed, Reason, Redirected, Role, Unchanged, Visit
from engine.urls import fingerprint, resolve, url_key

TAIL_BYTES = 2**19
_GONE = (404, 410)
_LISTING = re.compile(rb"<(\w+:)?(urlset|sitemapindex|rss|feed)\b|^\x1f\x8b")  # also one with no entries
_SCRIPT = re.compile(rb"<script", re.IGNORECASE)


class PageVisitor:
    def __init__(self, client: SiteClient, pool: ExtractionPool, renderer: Renderer) -> None:
        self.client, self._fetcher, self._pool, self._renderer = client, client.fetcher, pool, renderer
        self.backlog = ExtractionBacklog()
        self._downloader = PageDownloader(client)
        self._missing_pages = MissingPages(client.fetcher.rules, self._downloader, self._read_probe)

    async def visit(self, page: Page, deadline: float | None = None) -> Visit:
        """Visit a page, or postpone it if `deadline` has passed. Raises HostClosed if the whole host is unavailable."""
        if session := self.client.session:
            return await session.attend(page, lambda: self._visit(page, deadline))
        return await self._visit(page, deadline)

    async def _visit(self, page: Page, deadline: float | None) -> Visit:
        visit = Visit(page, Postponed(Reason.QUEUED), time.time())
        if page.reason is Reason.SOFT_404:
            page = replace(page, etag=None, last_modified=None, body_hash=None)  # so that it is compared afresh
        try:
            response = await self._download(page, deadline)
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

    async def _download(self, page: Page, deadline: float | None) -> Response | None:
        if deadline is None:
            return await self._downloader.download(page)
        await self.client.robots.check(page.url)
        if deadline > time.monotonic():
            with suppress(TimeoutError):
                async with asyncio.timeout(deadline - time.monotonic()):
                    return await self._downloader.download(page)
        return None

    async def _outcome(self, page: Page, response: Response) -> Outcome:
        status = response.status
        if status == 304 and page.body_hash is not None:
            headers = kept_headers(response)
            return Unchanged(headers.get("etag"), headers.get("last-modified"))
        if status in REDIRECTS:
            return _redirect(page, response)
        if status in _GONE:
            return await self._route_of_app(page, response) or Excluded(Reason.NOT_FOUND, f"HTTP {status}")
        if status in (200, 203):
            return await self._content(page, response)
        if status == 403 and has_content(page) and await self._asks_to_sign_in(page, response):
            return Failed(Reason.LOGIN_FAILED, "HTTP 403, and it asks for a sign-in")
        return Failed(Reason.HTTP_ERROR, f"HTTP {status}")

    async def _content(self, page: Page, response: Response) -> Outcome:
        if _has_gone_blank(page, response):
            return Failed(Reason.HTTP_ERROR, "it answers 200, but with an empty body")
        resource = self._resource(page, response)
        headers = resource.headers
        if "partial" in response.flags:
            kind, _ = guess(response.url, headers.get("content-type"))
            if kind is Kind.DOCUMENT:
                limit = too_large(self._fetcher.crawler.settings.getint("DOWNLOAD_MAXSIZE"))
                return Fetched(resource, unread(resource, limit.detail or ""), caveat=Reason.TOO_LARGE)
            if kind in (Kind.AUDIO, Kind.VIDEO) and response.headers.get("Accept-Ranges") == b"bytes":
                resource.tail = await self._tail(response)
        meaning = [headers.get(name) for name in ("content-type", "x-robots-tag", "link")]
        body_hash = fingerprint(response.body) ^ fingerprint(repr((meaning, resource.size)))
        if body_hash == page.body_hash:
            validated = "x-robots-tag" not in headers
            return Unchanged(headers.get("etag"), headers.get("last-modified")) if validated else Unchanged()
        fetched = Fetched(resource, await self._extract(resource), body_hash)
        if resource.sitemap and page.body_hash and not _is_listing(fetched):
            return Failed(Reason.HTTP_ERROR, "it answers 200, but with no sitemap or feed")
        rendered = wants_browser(page, fetched, self._fetcher.site.options)
        outcome = await self._renderer.render(self.client, page, response, fetched) if rendered else fetched
        if not resource.sitemap and (document := _web_page(outcome)):
            document.not_found = await self._missing_pages.is_missing(page, document, rendered=rendered)
        return outcome

    async def _extract(self, resource: Resource) -> Document:
        with self.backlog.waiting():
            return await self._pool.extract(resource)

    async def _asks_to_sign_in(self, page: Page, response: Response) -> bool:
        """Tells a 403 that says the page is private from one that may only be blocking the crawler."""
        if b"WWW-Authenticate" in response.headers:
            return True
        document = await self._pool.extract(self._resource(page, response))
        return document.sign_in_form or is_titled_sign_in(document)

    async def _route_of_app(self, page: Page, response: Response) -> Outcome | None:
        """Render a 404 whose body is a single-page app, as static hosts serve for the app's routes.

        None for a real 404.
        """
        if response.status != 404 or page.role is not Role.PAGE or not _SCRIPT.search(response.body):
            return None
        if not await self._missing_pages.is_shown_for_every_url(page, response):
            return None
        resource = self._resource(page, response)
        shell = Fetched(resource, await self._pool.extract(resource))
        if not shell.document.needs_browser or not wants_browser(page, shell, self._fetcher.site.options):
            return None
        outcome = await self._renderer.render(self.client, page, response, shell)
        if isinstance(outcome, Redirected):
            # Some apps hand the route to their start page in its query. Others just send the reader home.
            return outcome if page.url.rstrip("/").rpartition("/")[2] in outcome.url.partition("?")[2] else None
        if not isinstance(outcome, Fetched):
            return outcome
        if outcome.caveat:
            return Excluded(Reason.NOT_FOUND, f"HTTP 404, with an app's shell, and {outcome.document.problem}")
        missing = await self._missing_pages.is_missing(page, outcome.document, rendered=True, status=404)
        return None if missing or not outcome.document.text else outcome

    async def _read_probe(self, page: Page, response: Response, rendered: bool) -> Document | None:
        resource = self._resource(page, response)
        fetched = Fetched(resource, await self._pool.extract(resource))
        if rendered and wants_browser(page, fetched, self._fetcher.site.options):
            return _web_page(await self._renderer.render(self.client, page, response, fetched))
        return _web_page(fetched)

    def _resource(self, page: Page, response: Response) -> Resource:
        resource = Resource(response.url, response.body, kept_headers(response), full_size(response))
        resource.sitemap = page.role is Role.SITEMAP
        return self._fetcher.rules.scope.with_options(resource)

    async def _tail(self, beginning: Response) -> bytes:
        """The end of an audio or video file, where some formats keep their tags."""
        url, headers, jars = beginning.url, {"Range": f"bytes=-{TAIL_BYTES}"}, beginning.meta["jars"]
        try:
            response = await self._fetcher.request(url, headers, first_bytes=TAIL_BYTES, jars=jars)
        except Refused:
            return b""
        return response.body if response.status == 206 else b""


def _web_page(outcome: Outcome) -> Document | None:
    """The document of an HTML page whose text is all there."""
    if isinstance(outcome, Fetched) and not outcome.caveat:
        document = outcome.document
        return document if document.kind is Kind.PAGE and not document.needs_browser else None
    return None


def _is_listing(fetched: Fetched) -> bool:
    return bool(fetched.document.links or _LISTING.search(fetched.resource.body[:8192]))


def _has_gone_blank(page: Page, response: Response) -> bool:
    """Whether a page that had content is now empty. An application that crashes early often still answers 200."""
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
