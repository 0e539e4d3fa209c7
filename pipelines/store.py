"""Writes each item to the store. An item moves on only once it is committed."""

from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from crawler.items import PageItem
from crawler.job import Job
from engine.model import Role


class StorePipeline:
    def __init__(self, job: Job) -> None:
        self._job = job

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.spider.job)  # type: ignore[union-attr]

    async def process_item(self, item: PageItem) -> PageItem:
        page = item.stored = await self._job.recorder.record(item.visit)
        item.recorded = True
        if page is None or not page.searchable or page.role is not Role.PAGE:
            raise DropItem(f"{item.url}: {page.reason if page else 'not stored'}")
        return item

    async def close_spider(self) -> None:
        await self._job.close()
