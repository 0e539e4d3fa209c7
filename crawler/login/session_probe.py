"""Tells a lapsed session from a page that is closed to this user, by asking again for pages that have opened."""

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

REMEMBERED = 5
MOST_IDLE_TRIALS = 10  # of pages that turn out to be public; after that, only a telling sign is worth more
MAX_REDIRECTS = 5
_ENOUGH_BYTES = 2**20


@dataclass(frozen=True, slots=True)
class _Witness:
    url: str
    headers: dict[str, str] = field(default_factory=dict)  # that a script gave it
    opened: bool = True  # in this run, at this very URL
    for_members: bool = False  # it was a web page that offered no sign-in


class SessionProbe:
    """A page is a witness once it has opened with the session and stayed shut without it."""

    def __init__(self, fetcher: Fetcher, pool: ExtractionPool) -> None:
        self._fetcher, self._pool = fetcher, pool
        self._opened: dict[str, _Witness] = {}  # the latest
        self._public: set[str] = set()
        self._proven: _Witness | None = None
        self._good_at = 0.0
        self.offers_tell = False  # some sites show their "Sign in" link to members too

    def add_data(self, url: str, headers: dict[str, str]) -> None:
        self._add(_Witness(url, headers))

    def add_page(self, url: str, document: Document | None, known: SignInPage | None) -> None:
        """An unchanged page comes with no document."""
        if document:
            for_members = document.filetype == "html" and not offers_sign_in(document, known)
            self.offers_tell |= for_members
            self._add(_Witness(url, for_members=for_members))
        elif url not in self._opened:
            self._add(_Witness(url))

    async def read_start(self, known: SignInPage | None) -> None:
        """Learn what members see, which unchanged pages won't show, while the session is fresh."""
        with suppress(Refused):
            response = await self._fetcher.request(self._start, first_bytes=_ENOUGH_BYTES)
            if await self._shows_itself(_Witness(self._start), response, known, strict=True):
                self.add_page(self._start, await self._read(response), known)

    @property
    def _start(self) -> str:
        return self._fetcher.site.landing_url or self._fetcher.site.options.url

    def _add(self, witness: _Witness) -> None:
        if witness.url not in self._public:
            self._opened[witness.url] = witness
            if len(self._opened) > REMEMBERED:
                # One that can tell by its "Sign in" link outlasts any number that can't.
                telling = [each for each in self._opened.values() if each.for_members][-1:]
                del self._opened[next(url for url, each in self._opened.items() if each not in telling)]

    async def signed_in(self, since: float, known: SignInPage | None, *, thorough: bool) -> bool | None:
        """Whether the session has been good at some time after `since`. None where no page can tell."""
        if self._good_at > since:
            return True
        asked_at = time.time()
        for witness in self._candidates(thorough=thorough or len(self._public) < MOST_IDLE_TRIALS):
            proven = witness is self._proven
            opens = await self._opens(witness, known, strict=proven or witness.opened)
            if opens is False:
                # It may have been closed alone, so it is no witness for the next session.
                self._proven = None if proven else self._proven
                self._opened.pop(witness.url, None)
                return False
            if opens and (proven or await self._is_protected(witness, known)):
                self._proven, self._good_at = witness, asked_at
                return True
        return None

    def _candidates(self, *, thorough: bool) -> list[_Witness]:
        by_url = {self._proven.url: self._proven} if self._proven else {}
        by_url.setdefault(self._start, self._opened.get(self._start) or _Witness(self._start, opened=False))
        for witness in self._opened.values() if thorough else ():
            by_url.setdefault(witness.url, witness)
        return [witness for url, witness in by_url.items() if url not in self._public]

    async def _is_protected(self, witness: _Witness, known: SignInPage | None) -> bool:
        opens = await self._opens(replace(witness, headers={}), known, strict=True, anonymous=True, jars={})
        if opens:
            self._public.add(witness.url)
        return opens is False

    async def _opens(self, witness: _Witness, known: SignInPage | None, *, strict: bool, **meta: Any) -> bool | None:
        """`strict` is for a page that has been there, with no form on it."""
        url, headers, diverted = witness.url, witness.headers, False
        for _ in range(MAX_REDIRECTS):
            try:
                response = await self._fetcher.request(url, headers, first_bytes=_ENOUGH_BYTES, **meta)
            except Refused:
                return None
            if response.status not in REDIRECTS or not (target := location(response)):
                if diverted and witness.opened and url_key(url) != url_key(witness.url):
                    return False  # many sites send strangers to their home page
                return await self._shows_itself(witness, response, known, strict=strict)
            diverted |= response.status not in (301, 308)
            if leads_to_sign_in(target, known):
                return False
            if host_of(target) != host_of(url):
                return False if diverted else None
            url, headers = target, {}
        return None

    async def _shows_itself(
        self, witness: _Witness, response: Response, known: SignInPage | None, *, strict: bool
    ) -> bool | None:
        if response.status != 200:
            return False if response.status in (401, 403) or (strict and response.status == 404) else None
        document = await self._read(response)
        if is_sign_in_page(document, known) or (document.refresh and leads_to_sign_in(document.refresh, known)):
            return False
        if witness.for_members and offers_sign_in(document, known):
            return False
        if document.sign_in_form or is_notice(document, known) or demands_sign_in(document, known):
            return False if strict else None
        return True

    async def _read(self, response: Response) -> Document:
        return await self._pool.extract(Resource(response.url, response.body, kept_headers(response)))
