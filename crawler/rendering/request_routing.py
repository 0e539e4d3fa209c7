"""Intercepts every request of a rendered page, decides whether to make it, and gives the response to the browser."""

from __future__ import annotations

import asyncio
import re
import time
from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin

from scrapy.http import Response

from crawler.rendering.asset_cache import AssetCache
from crawler.rendering.subrequests import DATA, Subrequests
from crawler.request_errors import Refused
from crawler.run_limits import RunLimits
from crawler.site_client import SiteClient
from engine.model import Excluded, Failed, Postponed, Reason
from engine.urls import host_of, origin_of, resolve

if TYPE_CHECKING:
    from playwright.async_api import Request, Route

MOST_REQUESTS = 500
MOST_REPEATS = 50  # of one path: more is polling
MOST_LOADS = 3  # a page may set a cookie and reload
TURNS_TO_WAIT = 16  # a request may wait behind this many others for the host's throttle

_ASSETS = ("script", "stylesheet")
_CLOSED_SHADOW_ROOT = re.compile(rb"""(<template\s[^<>]*shadowrootmode=["']?)closed""", re.IGNORECASE)
_RELATIVE_IMPORT = re.compile(rb"""(\b(?:from|import)\s*\(?\s*["'])(\.{0,2}/[\w@./~+-]+)""")
_METHODS = ("GET", "HEAD", "POST")  # many apps read by POST; the other methods only write
# Headers that no longer describe the decompressed body, or that would make the browser fetch something by itself.
_NOT_RETURNED = ("content-length", "content-encoding", "transfer-encoding", "refresh", "link", "content-disposition")


class RequestRouter:
    def __init__(self, client: SiteClient, assets: AssetCache, shell: Response, limits: RunLimits) -> None:
        self._fetcher, self._session, self._assets, self._shell = client.fetcher, client.session, assets, shell
        self.url, self._host = shell.url, host_of(shell.url)
        self.navigated_to: str | None = None  # where a script navigates to
        self.subrequests = Subrequests(client, shell, limits)
        self.failures: dict[str, Excluded | Failed | Postponed] = {}  # by URL, without its query
        self.pending: dict[asyncio.Task[Any], str] = {}
        self.answered = 0
        self.advanced_at = time.monotonic()  # when a path was last answered for the first time
        self._asked: Counter[str] = Counter()
        self._loads = self._presses = 0
        self._closed = False

    @property
    def stalled_for(self) -> float:
        return time.monotonic() - self.advanced_at

    @property
    def patience(self) -> float:
        """How many seconds the page may go without progress before it is given up."""
        hosts = {self._host, *map(host_of, self.pending.values())}
        gap = max(self._fetcher.throttle(host).pace.gap for host in hosts)
        return self._fetcher.crawler.settings.getfloat("DOWNLOAD_TIMEOUT") + TURNS_TO_WAIT * gap

    async def answer(self, route: Route, request: Request) -> None:
        from playwright.async_api import Error  # raised once the page has closed, or no longer wants its answer

        task = asyncio.current_task()
        assert task is not None
        response = None
        if not self._closed and (url := _fetchable(request.url)):
            self.pending[task] = url
            try:
                with suppress(Error, asyncio.CancelledError):  # Playwright would log close's cancellation
                    response = await self._respond(request, url)
            finally:
                del self.pending[task]
        with suppress(Exception):  # a driver that has died raises no narrower type
            if response is None:
                await route.abort("aborted")
            else:
                await route.fulfill(status=response.status, headers=self._returned(response), body=response.body)

    def note_progress(self) -> None:
        self.advanced_at = time.monotonic()

    def expect_press(self) -> None:
        """A button is about to be pressed. It may repeat a request, but can't leave the page or send a form."""
        self._presses += 1
        self.note_progress()

    def give_up_waiting(self) -> None:
        for url in self.pending.values():
            self.failures[_path(url)] = Failed(Reason.TIMEOUT, "it did not answer in time")

    def close(self) -> None:
        self._closed = True
        for task in self.pending:
            task.cancel()

    async def _respond(self, request: Request, url: str) -> Response | None:
        if request.is_navigation_request():
            return await self._navigate(request, url)
        path = _path(url)
        if request.resource_type not in (*_ASSETS, *DATA) or request.method not in _METHODS:
            return None
        self._asked[path] += 1
        first = self._asked[path] == 1
        if self._asked[path] > MOST_REPEATS + self._presses or self._asked.total() > MOST_REQUESTS:
            return None
        if request.resource_type in _ASSETS:
            key = (self._fetcher.site.id, self._host, url)
            response = await self._assets.get(key, lambda: self._fetch(request, url))
        else:
            response = await self._fetch(request, url)
        if response and response.url != url and request.resource_type == "script":
            response = _with_absolute_imports(response)
        self.answered += 1
        if first:
            self.note_progress()
        return response

    async def _navigate(self, request: Request, url: str) -> Response | None:
        """Answer the page's own load and reloads. Frames and other documents are crawled as pages of their own."""
        if request.frame.parent_frame or self._presses:
            return None
        self._loads += 1
        if self._loads == 1:
            self.note_progress()
            # Scripts can't read a closed shadow root, and so neither could page.js.
            return self._shell.replace(body=_CLOSED_SHADOW_ROOT.sub(rb"\1open", self._shell.body))
        if url != self.url.partition("#")[0] or request.method != "GET":
            self.navigated_to = resolve("", request.url)
            return None
        response = await self._fetch(request, url) if self._loads <= MOST_LOADS else None
        if response and response.url != url:
            self.navigated_to = resolve("", response.url)
        return response if response and response.status == 200 and not self.navigated_to else None

    async def _fetch(self, request: Request, url: str) -> Response | None:
        """Fetch one request of the page through the crawler. None if there is no response."""
        try:
            response = await self.subrequests.fetch(request, url)
        except Refused as refusal:
            self.failures[_path(url)] = refusal.outcome
            return None
        if response.status >= 400:
            shut = self._session and response.status in (401, 403)
            kind = Failed if shut or response.status >= 500 or response.status in (408, 429) else Excluded
            self.failures[_path(url)] = kind(Reason.HTTP_ERROR, f"HTTP {response.status}")
        return response

    def _returned(self, response: Response) -> dict[str, str]:
        dropped = _NOT_RETURNED if host_of(response.url) == self._host else (*_NOT_RETURNED, "set-cookie")
        return {
            name: ("\n" if name == "set-cookie" else ", ").join(value.decode("latin-1") for value in values)
            for raw, values in response.headers.items()
            if (name := raw.decode("latin-1").lower()) not in dropped
        }


def _with_absolute_imports(module: Response) -> Response:
    """Make a redirected module's imports absolute.

    The browser doesn't see the redirect, and would resolve them wrongly.
    """

    def absolute(match: re.Match[bytes]) -> bytes:
        return match[1] + urljoin(module.url, match[2].decode()).encode()

    return module.replace(body=_RELATIVE_IMPORT.sub(absolute, module.body))


def _fetchable(url: str) -> str | None:
    """The URL as the script wrote it: the crawler's tidying would drop session ids that an API wants."""
    tidy = resolve("", url)
    return tidy and f"{origin_of(tidy)}/{url.partition('#')[0].split('/', 3)[3]}"


def _path(url: str) -> str:
    return url.partition("?")[0]
