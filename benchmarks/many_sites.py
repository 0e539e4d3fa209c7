"""Many small websites on loopback, which log who asks for what."""

import asyncio
import random
import re
import socket
import string
import threading
import time
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from aiohttp import web

_WORDS = ["".join(random.Random(number).choices(string.ascii_lowercase, k=4 + number % 6)) for number in range(20_000)]


@dataclass(frozen=True, slots=True)
class Hit:
    site: int
    job: int  # its process id
    began: float
    ended: float


class Sites:
    """Each site has a port, and its pages form a tree. Every page also links to the next site."""

    def __init__(self, count: int, pages: int, latency: float = 0.02) -> None:
        self.pages, self._latency = pages, latency
        self.log: list[Hit] = []
        self.served: set[tuple[int, int]] = set()
        self._sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
        self._numbers = {listener.getsockname()[1]: number for number, listener in enumerate(self._sockets)}
        self.homes = [f"http://127.0.0.1:{port}/" for port in self._numbers]
        threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True).start()

    def urls(self) -> set[str]:
        return {self._url(site, page) for site in range(len(self.homes)) for page in range(self.pages)}

    def _url(self, site: int, page: int) -> str:
        return self.homes[site % len(self.homes)] + (f"page-{page}.html" if page else "")

    async def _serve(self) -> None:
        runner = web.ServerRunner(web.Server(self._answer, access_log=None))
        await runner.setup()
        for listener in self._sockets:
            await web.SockSite(runner, listener).start()
        await asyncio.Event().wait()

    async def _answer(self, request: web.BaseRequest) -> web.Response:
        began, site = time.monotonic(), self._numbers[request.url.port]
        job = int(re.findall(r"job-(\d+)", request.headers["User-Agent"])[0])
        await asyncio.sleep(self._latency)
        self.log.append(Hit(site, job, began, time.monotonic()))
        if not (match := re.fullmatch(r"/(?:page-(\d+)\.html)?", request.path)):
            return web.Response(status=404)
        page = int(match[1] or 0)
        self.served.add((site, page))
        return web.Response(text=self._page(site, page), content_type="text/html")

    def _page(self, site: int, page: int) -> str:
        words = random.Random(f"{site} {page}").choices(_WORDS, k=300)
        targets = [self._url(site, child) for child in range(4 * page + 1, min(4 * page + 5, self.pages))]
        targets += [self._url(site, 0), self._url(site + 1, page)]
        links = " ".join(f'<a href="{url}">{word}</a>' for url, word in zip(targets, words[4:], strict=False))
        return f'<html lang="en"><title>{" ".join(words[:4])}</title><p>{" ".join(words)}</p><p>{links}</p></html>'


def visitors(log: list[Hit]) -> dict[int, list[tuple[float, float]]]:
    """For each site, the time from first request to last answer of each job that came, in order."""
    spans: dict[int, dict[int, tuple[float, float]]] = defaultdict(dict)
    for hit in log:
        began, ended = spans[hit.site].get(hit.job, (hit.began, hit.ended))
        spans[hit.site][hit.job] = min(began, hit.began), max(ended, hit.ended)
    return {site: sorted(by_job.values()) for site, by_job in spans.items()}


def crowded(log: list[Hit]) -> list[int]:
    """The sites that a job came to before the one before it had left."""
    return [site for site, spans in visitors(log).items() if any(b[0] < a[1] for a, b in pairwise(spans))]
