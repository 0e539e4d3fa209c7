"""Tells a lapsed session from a page that is closed to this user, by asking again for pages that have opened."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any

from scrapy.http import Response

from engine.document import Resource
from engine.urls import host_of
from spiders.login.signs import SignInPage, is_notice, is_sign_in_page, leads_to_sign_in
from spiders.refusals import Refused
from spiders.responses import REDIRECTS, kept_headers, location

if TYPE_CHECKING:
    from spiders.fetcher import Fetcher

REMEMBERED = 5
MOST_IDLE_TRIALS = 10  # of pages that turn out to be public; after that, only a telling sign is worth more
MAX_REDIRECTS = 5
_ENOUGH_BYTES = 2**20


class Witnesses:
    """A page is a witness once it has opened with the session and stayed shut without it."""

    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._opened: dict[str, dict[str, str]] = {}  # the latest URLs, with the headers that a script gave them
        self._public: set[str] = set()
        self._proven: dict[str, dict[str, str]] = {}
        self._good_at = 0.0

    def add(self, url: str, headers: dict[str, str] | None = None) -> None:
        if url not in self._public:
            self._opened[url] = headers or {}
            if len(self._opened) > REMEMBERED:
                del self._opened[next(iter(self._opened))]

    async def signed_in(self, since: float, known: SignInPage | None, *, thorough: bool) -> bool | None:
        """Whether the session has been good at some time after `since`. None where no page can tell."""
        if self._good_at > since:
            return True
        asked_at, site = time.time(), self._fetcher.site
        thorough = thorough or len(self._public) < MOST_IDLE_TRIALS
        start: dict[str, dict[str, str]] = {site.landing_url or site.options.url: {}}
        for url, headers in (self._proven | start | (self._opened if thorough else {})).items():
            if url in self._public:
                continue
            opens = await self._opens(url, headers, known, strict=url in self._opened or url in self._proven)
            if opens is False:
                # It may have been closed alone, so it is no witness for the next session.
                self._proven.pop(url, None)
                self._opened.pop(url, None)
                return False
            if opens and (url in self._proven or await self._is_protected(url, known)):
                self._proven, self._good_at = {url: headers}, asked_at
                return True
        return None

    async def _is_protected(self, url: str, known: SignInPage | None) -> bool:
        opens = await self._opens(url, {}, known, strict=True, anonymous=True, jars={})
        if opens:
            self._public.add(url)
        return opens is False

    async def _opens(
        self, url: str, headers: dict[str, str], known: SignInPage | None, *, strict: bool, **meta: Any
    ) -> bool | None:
        """`strict` is for a page that has been there, with no form on it."""
        for _ in range(MAX_REDIRECTS):
            try:
                response = await self._fetcher.request(url, headers, first_bytes=_ENOUGH_BYTES, **meta)
            except Refused:
                return None
            if response.status not in REDIRECTS or not (target := location(response)):
                return await self._shows_itself(response, known, strict=strict)
            if leads_to_sign_in(target, known):
                return False
            if host_of(target) != host_of(url):
                return None if response.status in (301, 308) else False
            url, headers = target, {}
        return None

    async def _shows_itself(self, response: Response, known: SignInPage | None, *, strict: bool) -> bool | None:
        if response.status != 200:
            return False if response.status in (401, 403) or (strict and response.status == 404) else None
        document = await self._fetcher.job.pool.extract(Resource(response.url, response.body, kept_headers(response)))
        if is_sign_in_page(document, known) or (document.refresh and leads_to_sign_in(document.refresh, known)):
            return False
        if document.sign_in_form or is_notice(document, known):
            return False if strict else None
        return True
