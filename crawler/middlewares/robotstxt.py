"""Fetches each origin's robots.txt once, and refuses the requests that it forbids."""

import asyncio
import logging
import time

from scrapy import Request
from scrapy.http import Response

from crawler.fetcher import Fetcher
from crawler.request_errors import HostClosed, Refused
from crawler.response_headers import location
from engine.crawl.robots import MAX_BYTES, Robots, parse_robots
from engine.crawl.sign_in import is_sign_in_url
from engine.errors import printable
from engine.model import Excluded, Postponed, Reason
from engine.options import DAY
from engine.urls import host_of, origin_of

logger = logging.getLogger(__name__)

MAX_REDIRECTS = 5
TRIES = 3
_NOTABLE_DELAY = 30
_ABOUT_THE_HOST = (Reason.DEAD_NAME, Reason.CERTIFICATE, Reason.PRIVATE_ADDRESS, Reason.LOGIN_FAILED, Reason.CODE_ERROR)


class RobotsMiddleware:
    async def process_request(self, request: Request) -> None:
        if not request.meta.get("dont_obey_robotstxt"):
            await request.meta["robots"].check(request.url)


class RobotsFiles:
    """The robots.txt files that one site's crawl has fetched."""

    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._locks: dict[str, asyncio.Lock] = {}
        self._known: dict[str, tuple[Robots | Postponed, float]] = {}

    async def check(self, url: str) -> None:
        if line := (await self.of(url)).blocking_line(url):
            raise Refused(Excluded(Reason.ROBOTS, printable(f"{origin_of(url)}/robots.txt, {line}")))

    async def of(self, url: str) -> Robots:
        origin = origin_of(url)
        if self._is_stale(origin):
            async with self._locks.setdefault(origin, asyncio.Lock()):
                if self._is_stale(origin):
                    self._known[origin] = await self._fetch(origin), time.monotonic()
        robots, _ = self._known[origin]
        if isinstance(robots, Postponed):
            # A host that works over one scheme is not given up for the other's sake.
            twin = f"{'http' if origin.startswith('https:') else 'https'}://{host_of(origin)}"
            works = twin in self._known and isinstance(self._known[twin][0], Robots)
            raise Refused(robots) if works else HostClosed(robots)
        return robots

    def of_named_hosts(self) -> dict[str, Robots]:
        """The readable files by origin, for the hosts that the operator named.

        Hosts let in by `hosts=*` are left out.
        """
        scope = self._fetcher.rules.scope
        return {
            origin: robots
            for origin, (robots, _) in self._known.items()
            if isinstance(robots, Robots) and not scope.is_open_web(host_of(origin))
        }

    def _is_stale(self, origin: str) -> bool:
        return origin not in self._known or time.monotonic() - self._known[origin][1] > DAY

    async def _fetch(self, origin: str) -> Robots | Postponed:
        url, tries, hops = f"{origin}/robots.txt", 0, 0
        patience = time.monotonic() + 30
        while True:
            try:
                response = await self._fetcher.request(url, dont_obey_robotstxt=True, first_bytes=MAX_BYTES)
            except Refused as refusal:
                reason, detail = refusal.outcome.reason, refusal.outcome.detail
                if reason in _ABOUT_THE_HOST and not hops:
                    return Postponed(reason, detail)
                again = reason is Reason.UNREACHABLE
            else:
                if hops < MAX_REDIRECTS and (target := _next_hop(response)):
                    url, hops = target, hops + 1
                    self._fetcher.note_redirect(target)
                    continue
                # RFC 9309: a file that is missing, forbidden or lost in redirects allows everything.
                if response.status < 500 and response.status != 429:
                    return self._adopt(origin, parse_robots(response.body) if response.status < 300 else Robots())
                detail = f"HTTP {response.status}"
                again = time.monotonic() + response.meta.get("retry_after", 0) < patience
            tries += 1
            if not again or tries == TRIES:
                return Postponed(Reason.ROBOTS_UNREACHABLE, f"{origin}/robots.txt can't be read: {detail}")
            await asyncio.sleep(0.2 * tries)

    def _adopt(self, origin: str, robots: Robots) -> Robots:
        pace = self._fetcher.throttle(host_of(origin)).pace
        if robots.delay >= _NOTABLE_DELAY:
            logger.warning("%s/robots.txt asks for %g seconds between requests, so this is slow.", origin, robots.delay)
        pace.crawl_delay = max(pace.crawl_delay, robots.delay)
        return robots


def _next_hop(response: Response) -> str | None:
    """The redirect target to follow for a robots.txt, or None.

    A redirect to a sign-in page means the same as a 401. It is not followed, since that page may be out of reach.
    """
    if not 300 <= response.status < 400 or not (target := location(response)):
        return None
    return None if is_sign_in_url(target) and not target.partition("?")[0].endswith("/robots.txt") else target
