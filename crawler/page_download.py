"""Downloads a page as a first-time visitor would, through the redirects and cookies that lead back to it."""

import asyncio
from contextlib import suppress
from typing import Any

from scrapy.http import Response

from crawler.middlewares.cookies import Jars, copy_jars
from crawler.request_errors import Refused
from crawler.response_headers import REDIRECTS, location
from crawler.site_client import SiteClient
from engine.model import Page, Role
from engine.urls import host_of, url_key

LONGEST_DETOUR = 8  # redirects
_TEMPORARY_REDIRECTS = (302, 303, 307)
_SHORTEST_SESSION_ID = 16


class PageDownloader:
    """Downloads one site's pages.

    Each page begins with no cookies, so that its text doesn't depend on the pages that were crawled before it.

    A site with a login is the exception: all its pages share the session's cookies.
    """

    def __init__(self, client: SiteClient) -> None:
        self._fetcher, self._session = client.fetcher, client.session
        self._start_jars: Jars | None = None  # the cookies that the start page sets
        self._reading_start = asyncio.Lock()

    async def download(self, page: Page, *, probe: bool = False) -> Response:
        """Download a page. Raises Refused or HostClosed. A `probe` is a URL that is not expected to exist."""
        # A sitemap is read whatever type it is served as.
        sitemap = page.role is Role.SITEMAP
        meta = {"skim": not sitemap, "sitemap": sitemap, "page": page.role is Role.PAGE and not probe}
        if self._session:
            return await self._follow(page, meta, {})
        jars: Jars = {}
        response = await self._follow(page, meta, {"jars": jars})
        if page.key == url_key(self._fetcher.site.options.url):
            self._start_jars = copy_jars(jars)
        elif response.status in (401, 403, *_TEMPORARY_REDIRECTS) and (welcome := await self._start_cookies(page)):
            # Some sites turn away a visitor who has not come by way of the start page.
            return await self._follow(page, meta, {"jars": welcome})
        if response.status == 200 and _has_session_id_in_links(response, jars):
            return await self._follow(page, meta, {"jars": jars})
        return response

    async def _start_cookies(self, page: Page) -> Jars:
        """A copy of the cookies that the start page sets, if any of them is for the page's host."""
        start = self._fetcher.site.options.url
        if page.host not in self._fetcher.rules.scope.folders:
            return {}
        async with self._reading_start:
            if self._start_jars is None:
                jars: Jars = {}
                with suppress(Refused):
                    start_page = Page(0, page.site_id, url_key(start), start, host_of(start))
                    await self._follow(start_page, {"first_bytes": 0}, {"jars": jars})
                self._start_jars = jars
        return copy_jars(self._start_jars) if self._start_jars.get(page.host) else {}

    async def _follow(self, page: Page, meta: dict[str, Any], cookies: dict[str, Any]) -> Response:
        """Ask for a page, and ask again after any redirects that lead back to it: to https, or by way of a cookie."""
        validators = {"If-None-Match": page.etag, "If-Modified-Since": page.last_modified}
        headers = {name: value for name, value in validators.items() if value and value.isascii()}
        get, own_meta = self._fetcher.get, meta | cookies
        own = response = await get(page.url, headers, **own_meta)
        for _ in range(LONGEST_DETOUR):
            if response.status == 304 and b"X-Robots-Tag" in response.headers and headers:
                target, headers = response.url, {}  # the directive is read together with the body
            elif not (target := self._way_back(page, response, detoured=response is not own) or ""):
                break
            if url_key(target) == page.key:
                # The server may insist on the session id that it has put into the URL.
                own = response = await get(location(response, verbatim=True) or target, headers, **own_meta)
                continue
            try:
                response = await get(target, first_bytes=0, **cookies)
            except Refused:
                break
        return own

    def _way_back(self, page: Page, response: Response, *, detoured: bool) -> str | None:
        """The target of a redirect, if following it may lead back to the same page."""
        if response.status not in REDIRECTS or not (target := location(response)):
            return None
        if url_key(target) == page.key:
            return target
        scope = self._fetcher.rules.scope
        if scope.refusal(target, Role.EMBED) or (host_of(target) != page.host and scope.is_open_web(host_of(target))):
            return None
        if self._session and self._session.leads_to_sign_in(target):
            return None
        return target if detoured or response.status in _TEMPORARY_REDIRECTS else None


def _has_session_id_in_links(response: Response, jars: Jars) -> bool:
    """Whether the page's links hold a session id. Older software adds one until the visitor sends its cookie back."""
    values = (cookie.value or "" for cookie in jars.get(host_of(response.url), ()))
    return any(len(value) >= _SHORTEST_SESSION_ID and f"={value}".encode() in response.body for value in values)
