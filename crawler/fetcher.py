"""Makes one site's requests, retries those that fail, and gives up a host that is down."""

import asyncio
import logging
import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from crawler.host_throttles import LONGEST_RETRY_AFTER, HostThrottle, HostThrottles
from crawler.item_content import message_of
from crawler.request_errors import CODE_ERRORS_STAT, HostClosed, Refused
from engine.crawl.admission import Admission
from engine.crawl.build_folder import BuildFolder
from engine.crawl.scope import same_server
from engine.model import Failed, Postponed, Reason, Site
from engine.urls import host_of, origin_of

logger = logging.getLogger(__name__)

TRIES = {Reason.TIMEOUT: 2, Reason.UNREACHABLE: 3, Reason.HTTP_ERROR: 3}
TRIES_WHEN_ASKED_TO_WAIT = 8
PATIENCE = {429: 120.0, 503: 40.0}  # seconds before a host that only answers with Retry-After counts as down

# A host is checked for being down after this many failures in a row, or this long with nothing but failures.
SUSPECT_FAILURES = 8
SUSPECT_SECONDS = 15.0
PROBE_PAUSES = (0.0, 1.0, 3.0)


@dataclass(slots=True)
class _HostHealth:
    last_good_url: str | None = None
    answered_at: float = field(default_factory=time.monotonic)
    failures: int = 0
    dead: Postponed | None = None
    probing: asyncio.Lock = field(default_factory=asyncio.Lock)


class Fetcher:
    """Sends one site's requests.

    Downloader middlewares find it in a request's meta, under `fetcher`.
    """

    def __init__(self, crawler: Crawler, rules: Admission, throttles: HostThrottles) -> None:
        self.crawler, self.rules, self._throttles = crawler, rules, throttles
        self.site_meta: dict[str, Any] = {"fetcher": self}  # what the meta of each request begins with
        options = rules.site.options
        self.folder = BuildFolder(options.folder, options.url) if options.folder else None
        self.cookies: dict[str, CookieJar] = {}
        self._aliases: set[str] = set()  # the start page's host under the other names that it redirects to
        self._health: dict[str, _HostHealth] = defaultdict(_HostHealth)

    @property
    def site(self) -> Site:
        return self.rules.site

    def throttle(self, host: str) -> HostThrottle:
        return self._throttles.of(host, self.site.options)

    def note_redirect(self, target: str) -> None:
        """Count the start host's `www.` form and its https port as named by the operator, once it redirects there."""
        if same_server(self.site.options.url, target):
            self._aliases.add(host_of(target))

    async def request(
        self, url: str, headers: dict[str, str] | None = None, method: str = "GET", body: bytes = b"", **meta: Any
    ) -> Response:
        """One request, through the downloader middlewares. Raises Refused or HostClosed."""
        host = host_of(url)
        named = host in self._aliases or self.rules.scope.names(host)
        meta = {**self.site_meta, "named_host": named, "download_slot": host, **meta}
        request = Request(url, method=method, headers=headers, body=body, meta=meta | {"verbatim_url": True})
        if languages := self.site.options.languages:
            request.headers.setdefault("Accept-Language", _accept_language(languages))
        assert self.crawler.engine is not None
        try:
            return await self.crawler.engine.download_async(request)
        except (Refused, HostClosed):
            raise
        except IgnoreRequest as error:
            raise Refused(
                Postponed(Reason.DROPPED, f"a middleware ignored the request. {message_of(error)}".strip())
            ) from None
        except Exception as error:
            logger.exception("A middleware failed on %s", url.partition("?")[0])
            self.crawler.stats.inc_value(CODE_ERRORS_STAT)
            cause = f"a middleware raised {type(error).__name__}: {message_of(error)}"
            raise Refused(Postponed(Reason.CODE_ERROR, cause)) from None

    async def get(
        self, url: str, headers: dict[str, str] | None = None, *, page: bool = False, **meta: Any
    ) -> Response:
        """Send a request, and retry it while that may help. Returns the last response, whatever its status.

        With `page`, the URL may later be used to test whether the host is up. Other URLs are a poor test, because a
        site that is down often still serves static files.
        """
        health, tries, began = self._health[host_of(url)], 0, time.monotonic()
        while True:
            tries += 1
            try:
                response = await self.request(url, headers, **meta)
            except Refused as refusal:
                if not isinstance(refusal.outcome, Failed):
                    raise
                await self._note_failure(url, health, refusal.outcome)
                if tries >= TRIES.get(refusal.outcome.reason, 1):
                    raise
            else:
                if not _is_trouble(response):
                    health.answered_at, health.failures = time.monotonic(), 0
                    if page and response.status in (200, 304):
                        health.last_good_url = url
                    return response
                asked = response.meta.get("retry_after")
                if asked is not None and asked > LONGEST_RETRY_AFTER:
                    return response
                patience = 0.0 if asked is None else PATIENCE[response.status]
                await self._note_failure(url, health, Failed(Reason.HTTP_ERROR, f"HTTP {response.status}"), patience)
                # A Retry-After pause applies to the whole host, so it does not count against this page.
                spent = tries >= TRIES_WHEN_ASKED_TO_WAIT or tries * (asked or 0) > LONGEST_RETRY_AFTER
                if tries >= TRIES[Reason.HTTP_ERROR] if asked is None else spent and health.answered_at > began:
                    return response
            self.crawler.stats.inc_value("retry/count")
            await asyncio.sleep(min(0.1 * tries, 1))

    async def _note_failure(self, url: str, health: _HostHealth, failure: Failed, patience: float = 0.0) -> None:
        """Count a failure. After many, fetch a page that has worked, and raise HostClosed if that fails too."""
        health.failures += not patience
        answered_at = health.answered_at
        if health.failures < SUSPECT_FAILURES and time.monotonic() - answered_at < SUSPECT_SECONDS:
            return
        async with health.probing:
            if not health.dead and health.answered_at == answered_at:
                start = self.site.landing_url or self.site.options.url
                home = start if host_of(start) == host_of(url) else f"{origin_of(url)}/"
                if await self._answers(health.last_good_url or home):
                    health.answered_at, health.failures = time.monotonic(), 0
                elif health.answered_at == answered_at and time.monotonic() - answered_at >= patience:
                    health.dead = Postponed(failure.reason, f"{host_of(url)} is down: {failure.detail}")
        if health.dead:
            raise HostClosed(health.dead)

    async def _answers(self, url: str) -> bool:
        started = time.monotonic()
        for pause in PROBE_PAUSES:
            if time.monotonic() - started > SUSPECT_SECONDS:
                break
            await asyncio.sleep(pause)
            try:
                response = await self.request(url, urgent=True, first_bytes=1024)
            except Refused as refusal:
                if not isinstance(refusal.outcome, Failed):
                    return True
            else:
                if not _is_trouble(response):
                    return True
        return False


def _accept_language(languages: tuple[str, ...]) -> str:
    """The Accept-Language header for the site's languages.

    Most servers recognise Simplified or Traditional Chinese only by a region, such as zh-CN.
    """
    tags = [{"zh-Hans": "zh-CN", "zh-Hant": "zh-TW"}.get(language, language) for language in languages]
    return ",".join([tags[0], *(f"{tag};q=0.9" for tag in tags[1:])])


def _is_trouble(response: Response) -> bool:
    return response.status >= 500 or response.status in (408, 429)
