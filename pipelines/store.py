"""Writes each item to the store. An item moves on only once it is committed, and only if it can be a search result."""

from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from crawler.item_destination import ItemDestination, destination_of
from engine.crawl.lifecycle import has_content
from engine.model import Role


class StorePipeline:
    def __init__(self, destination: ItemDestination) -> None:
        self._destination = destination

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(destination_of(crawler))

    async def process_item(self, item: Any) -> Any:
        if (visit := self._destination.visit_of(item)) is None:
            return item
        page = await self._destination.store(visit)
        if page is None or not has_content(page) or page.role is not Role.PAGE:
            raise DropItem(f"{visit.page.url}: {page.reason if page else 'not stored'}", log_level="DEBUG")
        return item

    async def close_spider(self) -> None:
        await self._destination.close()
