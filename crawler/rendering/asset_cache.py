"""Scripts and style sheets, fetched once in a run however many pages use them."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from weakref import WeakValueDictionary

from scrapy.http import Response

MOST_BYTES = 64 * 2**20


class AssetCache:
    def __init__(self) -> None:
        self._kept: dict[Hashable, Response] = {}  # the least recently used first
        self._bytes = 0
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    async def get(self, key: Hashable, fetch: Callable[[], Awaitable[Response | None]]) -> Response | None:
        async with self._locks.setdefault(key, asyncio.Lock()):
            if key in self._kept:
                self._kept[key] = self._kept.pop(key)
                return self._kept[key]
            response = await fetch()
            # HTML in place of a script is an error page or a sign-in form, which the next page may not get.
            if response and response.status == 200 and not response.body.lstrip().startswith(b"<"):
                self._keep(key, response)
            return response

    def _keep(self, key: Hashable, response: Response) -> None:
        self._kept[key] = Response(response.url, headers=response.headers, body=response.body)
        self._bytes += len(response.body)
        while self._bytes > MOST_BYTES:
            self._bytes -= len(self._kept.pop(next(iter(self._kept))).body)
