"""Records visits in batches. An item moves on only once its batch is committed."""

from __future__ import annotations

import asyncio
import time
from typing import TYPE_CHECKING, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from engine.model import Role
from pipelines.items import PageItem

if TYPE_CHECKING:
    from crawler.job import Job

LARGEST_BATCH = 512
LARGEST_BATCH_BYTES = 16 * 2**20
LONGEST_WAIT = 1.0  # bounds the work that a crash can undo


class StorePipeline:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._batch: list[tuple[PageItem, asyncio.Future[None]]] = []
        self._bytes = 0
        self._full = asyncio.Event()
        self._writer: asyncio.Task[None] | None = None
        self._wait = 0.01

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.spider.job)  # type: ignore[union-attr]

    async def process_item(self, item: PageItem) -> PageItem:
        adapter = ItemAdapter(item)
        committed = asyncio.get_running_loop().create_future()
        self._batch.append((item, committed))
        self._bytes += adapter["visit"].downloaded
        # With nothing being fetched, the crawl can't go on until this batch's links are in the frontier.
        if len(self._batch) >= LARGEST_BATCH or self._bytes >= LARGEST_BATCH_BYTES or not self._job.fetching:
            self._full.set()
        if self._writer is None:
            self._writer = asyncio.create_task(self._write())
        await committed
        page = adapter["stored"]
        if page is None or not page.searchable or page.role is not Role.PAGE:
            raise DropItem(f"{adapter['url']}: {page.reason if page else 'not stored'}")
        return item

    async def close_spider(self) -> None:
        await self._job.halt()
        if self._writer:
            self._full.set()
            await self._writer
        await self._job.end_runs()

    async def _write(self) -> None:
        while self._batch:
            timer = asyncio.get_running_loop().call_later(self._wait, self._full.set)
            await self._full.wait()
            timer.cancel()
            self._full.clear()
            batch, self._batch, self._bytes = self._batch, [], 0
            started = time.monotonic()
            try:
                states = await self._job.record([item.visit for item, _ in batch])
            except Exception as error:
                self._job.fail(error)
            else:
                for item, _ in batch:
                    item.stored, item.recorded = states.get(item.visit.page.id), True
            # Batches grow until their fixed cost is a small share of the time.
            self._wait = min(10 * (time.monotonic() - started), LONGEST_WAIT)
            for _, committed in batch:
                if not committed.done():
                    committed.set_result(None)
        self._writer = None
