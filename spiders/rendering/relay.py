"""The browser's only way out. Each request of a page goes through the crawler's own rules, hop by hop."""

from __future__ import annotations

import asyncio
import time
from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from engine.crawl.credentials import may_share_credentials
from engine.model import Excluded, Failed, Postponed, Reason
from engine.urls import host_of, origin_of, resolve
from spiders.cookies import for_browser, from_header
from spiders.login.signs import Sign
from spiders.refusals import HostClosed, Refused
from spiders.rendering.assets import Assets
from spiders.responses import REDIRECTS, location

if TYPE_CHECKING:
    from playwright.async_api import Request, Route

    from spiders.fetcher import Fetcher

MOST_REQUESTS = 500
MOST_REPEATS = 50  # of one path: more is polling
MOST_LOADS = 3  # a page may set a cookie and reload
MAX_REDIRECTS = 10
TURNS_TO_WAIT = 16  # the host's other visits stand in the same line

_ASSETS = ("script", "stylesheet")
_DATA = ("xhr", "fetch")
_METHODS = ("GET", "HEAD", "POST")  # many apps read by POST; the other methods only write
# The crawler sets these itself, or has undone what they describe.
_NOT_SENT = ("host", "cookie", "user-agent", "accept-encoding", "content-length", "connection", "proxy-", "sec-", ":")
_NOT_RETURNED = ("content-length", "content-encoding", "transfer-encoding", "refresh", "link", "content-disposition")


class Relay:
    def __init__(self, fetcher: Fetcher, assets: Assets, shell: Response) -> None:
        self._fetcher, self._assets, self._shell = fetcher, assets, shell
        self.url, self._host = shell.url, host_of(shell.url)
        self.left_for: str | None = None  # where a script navigates to
        self.closed: HostClosed | None = None
        self.troubles: dict[str, Excluded | Failed | Postponed] = {}  # by URL, without its query
        self.sign = Sign.NONE  # of a lapsed session, in what its own host answered a script
        self.pending: dict[asyncio.Task[Any], str] = {}
        self.answered = 0
        self.advanced_at = time.monotonic()  # when a path was last answered for the first time
        self._asked: Counter[str] = Counter()
        self._loads = 0
        self._hung_up = False
        self._strangers_jars: dict[str, CookieJar] = {}

    @property
    def stalled_for(self) -> float:
        return time.monotonic() - self.advanced_at

    @property
    def patience(self) -> float:
        hosts = {self._host, *map(host_of, self.pending.values())}
        gap = max(self._fetcher.turnstile(host).pace.gap for host in hosts)
        return self._fetcher.job.crawler.settings.getfloat("DOWNLOAD_TIMEOUT") + TURNS_TO_WAIT * gap

    def storage_state(self) -> dict[str, Any]:
        """What scripts may read of the session. The cookies that requests carry are the crawler's."""
        session, jar = self._fetcher.session, self._fetcher.cookies.get(self._host, ())
        origins = session.storage if session else []
        return {
            "cookies": list(filter(None, (for_browser(cookie, self.url) for cookie in jar))),
            "origins": [origin for origin in origins if origin["origin"] == origin_of(self.url)],
        }

    async def answer(self, route: Route, request: Request) -> None:
        from playwright.async_api import Error  # raised once the page has closed, or no longer wants its answer

        task = asyncio.current_task()
        assert task is not None
        response = None
        if not self._hung_up and (url := _fetchable(request.url)):
            self.pending[task] = url
            try:
                with suppress(Error, asyncio.CancelledError):  # Playwright would log hang_up's cancellation
                    response = await self._respond(request, url)
            finally:
                del self.pending[task]
        with suppress(Exception):  # a driver that has died raises no narrower type
            if response is None:
                await route.abort("aborted")
            else:
                await route.fulfill(status=response.status, headers=self._returned(response), body=response.body)

    def give_up_waiting(self) -> None:
        for url in self.pending.values():
            self.troubles[_path(url)] = Failed(Reason.TIMEOUT, "it did not answer in time")

    def hang_up(self) -> None:
        self._hung_up = True
        for task in self.pending:
            task.cancel()

    async def _respond(self, request: Request, url: str) -> Response | None:
        if request.is_navigation_request():
            return await self._navigate(request, url)
        path = _path(url)
        if request.resource_type not in (*_ASSETS, *_DATA) or request.method not in _METHODS:
            return None
        self._asked[path] += 1
        first = self._asked[path] == 1
        if self._asked[path] > MOST_REPEATS or self._asked.total() > MOST_REQUESTS:
            return None
        if request.resource_type in _ASSETS:
            key = (self._fetcher.site.id, self._host, url)
            response = await self._assets.get(key, lambda: self._fetch(request, url))
        else:
            response = await self._fetch(request, url)
        self.answered += 1
        if first:
            self.advanced_at = time.monotonic()
        return response

    async def _navigate(self, request: Request, url: str) -> Response | None:
        """A frame is a page of its own, and so is the place that a script goes to."""
        if request.frame.parent_frame:
            return None
        self._loads += 1
        if self._loads == 1:
            self.advanced_at = time.monotonic()
            return self._shell
        if url != self.url.partition("#")[0] or request.method != "GET":
            self.left_for = resolve("", request.url)
            return None
        response = await self._fetch(request, url) if self._loads <= MOST_LOADS else None
        if response and response.url != url:
            self.left_for = resolve("", response.url)
        return response if response and response.status == 200 and not self.left_for else None

    async def _fetch(self, request: Request, url: str) -> Response | None:
        """The response at the end of any redirects, or None where the crawler would get none."""
        try:
            response = await self._follow(request, url)
        except Refused as refusal:
            self.troubles[_path(url)] = refusal.outcome
            return None
        if response.status >= 400:
            shut = self._fetcher.session and response.status in (401, 403)
            kind = Failed if shut or response.status >= 500 or response.status in (408, 429) else Excluded
            self.troubles[_path(url)] = kind(Reason.HTTP_ERROR, f"HTTP {response.status}")
        return response

    async def _follow(self, request: Request, url: str) -> Response:
        given = await request.all_headers()
        self._adopt_cookies(url, given.get("cookie", ""))
        headers = {name: value for name, value in given.items() if not name.startswith(_NOT_SENT)}
        method, body = request.method, request.post_data_buffer or b""
        for _ in range(MAX_REDIRECTS):
            response = await self._send(url, headers, method, body)
            target = location(response) if response.status in REDIRECTS else None
            self._tell_session(request, response, target, headers)
            if not target:
                return response
            if not may_share_credentials(url, target):
                # What a script adds may be a credential, whatever it is called.
                headers, method = {"accept": headers.get("accept", "*/*")}, "GET"
            if method == "GET" or response.status not in (307, 308):
                method, body = "GET", b""
            url = target
        raise Refused(Excluded(Reason.BAD_REDIRECT, "it keeps redirecting"))

    async def _send(self, url: str, headers: dict[str, str], method: str, body: bytes) -> Response:
        try:
            if method == "GET":
                response = await self._fetcher.get(url, headers, **self._meta(url))
            else:
                response = await self._fetcher.request(url, headers, method, body, **self._meta(url))
        except HostClosed as closed:
            if host_of(url) == self._host:
                self.closed = closed
            raise Refused(closed.postponement) from None
        self._fetcher.job.limits.bytes += len(response.body)
        return response

    def _meta(self, url: str) -> dict[str, Any]:
        """Another host's page can't borrow the site's session, nor a stranger's its right to private addresses."""
        if host_of(url) == self._host:
            return {"scripted": True}
        names = self._fetcher.rules.scope.names
        named = names(self._host) and names(host_of(url))
        return {"scripted": True, "anonymous": True, "jars": self._strangers_jars, "named_host": named}

    def _tell_session(self, request: Request, response: Response, target: str | None, headers: dict[str, str]) -> None:
        session = self._fetcher.session
        if not session or request.resource_type not in _DATA or host_of(response.url) != self._host:
            return
        if response.status == 401 or (target and session.leads_to_sign_in(target)):
            self.sign = Sign.LIKELY
            if target:
                raise Refused(Failed(Reason.LOGIN_FAILED, "it leads to the sign-in page"))
        elif response.status == 403:
            self.sign = max(self.sign, Sign.POSSIBLE)
        elif response.status == 200 and request.method == "GET":
            session.witnesses.add_data(response.url, headers)

    def _adopt_cookies(self, url: str, header: str) -> None:
        """Cookies that scripts have set join those that the server has."""
        if header and host_of(url) == self._host:
            jar = self._fetcher.cookies.setdefault(self._host, CookieJar())
            known = {cookie.name for cookie in jar}
            for cookie in from_header(header, url):
                if cookie.name not in known:
                    jar.set_cookie(cookie)

    def _returned(self, response: Response) -> dict[str, str]:
        dropped = _NOT_RETURNED if host_of(response.url) == self._host else (*_NOT_RETURNED, "set-cookie")
        return {
            name: ("\n" if name == "set-cookie" else ", ").join(value.decode("latin-1") for value in values)
            for raw, values in response.headers.items()
            if (name := raw.decode("latin-1").lower()) not in dropped
        }


def _fetchable(url: str) -> str | None:
    """The URL as the script wrote it: the crawler's tidying would drop session ids that an API wants."""
    tidy = resolve("", url)
    return tidy and f"{origin_of(tidy)}/{url.partition('#')[0].split('/', 3)[3]}"


def _path(url: str) -> str:
    return url.partition("?")[0]
