"""Checks whether the login still works, by fetching a page that is known to need it."""

import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from scrapy.http import Response

from crawler.fetcher import Fetcher
from crawler.login.signed_out import (
    SignInPage,
    demands_sign_in,
    is_notice,
    is_sign_in_page,
    leads_to_sign_in,
    offers_sign_in,
)
from crawler.request_errors import Refused
from crawler.response_headers import REDIRECTS, kept_headers, location
from engine.document import Document, Resource
from engine.extract.pool import ExtractionPool
from engine.urls import host_of, url_key

PAGES_REMEMBERED = 5
MOST_PUBLIC_PAGES = 10  # once this many have turned out to need no login, weak evidence tests no further ones
MAX_REDIRECTS = 5
_ENOUGH_BYTES = 2**20


@dataclass(frozen=True, slots=True)
class _ProbePage:
    url: str
    headers: dict[str, str] = field(default_factory=dict)  # those that a script sent with it
    opened: bool = True  # it has loaded in this run, with no redirect
    for_members: bool = False  # it was a web page that offered no sign-in


class SessionProbe:
    """Remembers the last pages that loaded. One that loads with the session and not without it can test the login."""

    def __init__(self, fetcher: Fetcher, pool: ExtractionPool) -> None:
        self._fetcher, self._pool = fetcher, pool
        self._opened: dict[str, _ProbePage] = {}  # the last pages that loaded, by URL
        self._public: set[str] = set()  # URLs that load without the login
        self._proven: _ProbePage | None = None  # a page that is known to need the login
        self._good_at = 0.0
        # True if signed-in users get no "Sign in" link, so seeing one means we are signed out.
        self.hides_sign_in_link = False

    def add_data(self, url: str, headers: dict[str, str]) -> None:
        self._add(_ProbePage(url, headers))

    def add_page(self, url: str, document: Document | None, known: SignInPage | None) -> None:
        """Remember a page that has loaded. An unchanged page has no document."""
        if document:
            for_members = document.filetype == "html" and not offers_sign_in(document, known)
            self.hides_sign_in_link |= for_members
            self._add(_ProbePage(url, for_members=for_members))
        elif url not in self._opened:
            self._add(_ProbePage(url))

    async def read_start(self, known: SignInPage | None) -> None:
        """Fetch the start page just after a sign-in, to learn how it looks then. A 304 would not show that."""
        with suppress(Refused):
            response = await self._fetcher.request(self._start, first_bytes=_ENOUGH_BYTES)
            if await self._has_its_content(_ProbePage(self._start), response, known, strict=True):
                self.add_page(self._start, await self._read(response), known)

    @property
    def _start(self) -> str:
        return self._fetcher.site.landing_url or self._fetcher.site.options.url

    def _add(self, page: _ProbePage) -> None:
        if page.url not in self._public:
            self._opened[page.url] = page
            if len(self._opened) > PAGES_REMEMBERED:
                # Always keep the last page that had no "Sign in" link, since it shows a sign-out most clearly.
                clearest = [each for each in self._opened.values() if each.for_members][-1:]
                del self._opened[next(url for url, each in self._opened.items() if each not in clearest)]

    async def signed_in(self, since: float, known: SignInPage | None, *, thorough: bool) -> bool | None:
        """Whether the session has been good at some time after `since`. None where no page can tell."""
        if self._good_at > since:
            return True
        asked_at = time.time()
        for page in self._candidates(thorough=thorough or len(self._public) < MOST_PUBLIC_PAGES):
            proven = page is self._proven
            opens = await self._opens(page, known, strict=proven or page.opened)
            if opens is False:
                # Perhaps only this page was closed to us, so it is no test of the next session.
                self._proven = None if proven else self._proven
                self._opened.pop(page.url, None)
                return False
            if opens and (proven or await self._is_protected(page, known)):
                self._proven, self._good_at = page, asked_at
                return True
        return None

    def _candidates(self, *, thorough: bool) -> list[_ProbePage]:
        by_url = {self._proven.url: self._proven} if self._proven else {}
        by_url.setdefault(self._start, self._opened.get(self._start) or _ProbePage(self._start, opened=False))
        for page in self._opened.values() if thorough else ():
            by_url.setdefault(page.url, page)
        return [page for url, page in by_url.items() if url not in self._public]

    async def _is_protected(self, page: _ProbePage, known: SignInPage | None) -> bool:
        opens = await self._opens(replace(page, headers={}), known, strict=True, anonymous=True, jars={})
        if opens:
            self._public.add(page.url)
        return opens is False

    async def _opens(self, page: _ProbePage, known: SignInPage | None, *, strict: bool, **meta: Any) -> bool | None:
        """Whether the page loads as it does for a signed-in user. None if the response doesn't show either way.

        With `strict`, the page is known to exist and to have no form, so a 404 or a form counts as signed out.
        """
        url, headers, diverted = page.url, page.headers, False
        for _ in range(MAX_REDIRECTS):
            try:
                response = await self._fetcher.request(url, headers, first_bytes=_ENOUGH_BYTES, **meta)
            except Refused:
                return None
            if response.status not in REDIRECTS or not (target := location(response)):
                if diverted and page.opened and url_key(url) != url_key(page.url):
                    return False  # many sites send signed-out visitors to their home page
                return await self._has_its_content(page, response, known, strict=strict)
            diverted |= response.status not in (301, 308)
            if leads_to_sign_in(target, known):
                return False
            if host_of(target) != host_of(url):
                return False if diverted else None
            url, headers = target, {}
        return None

    async def _has_its_content(
        self, page: _ProbePage, response: Response, known: SignInPage | None, *, strict: bool
    ) -> bool | None:
        if response.status != 200:
            return False if response.status in (401, 403) or (strict and response.status == 404) else None
        document = await self._read(response)
        if is_sign_in_page(document, known) or (document.refresh and leads_to_sign_in(document.refresh, known)):
            return False
        if page.for_members and offers_sign_in(document, known):
            return False
        if document.sign_in_form or is_notice(document, known) or demands_sign_in(document, known):
            return False if strict else None
        return True

    async def _read(self, response: Response) -> Document:
        return await self._pool.extract(Resource(response.url, response.body, kept_headers(response)))
