"""The pipeline that the add-on installs. It drops nothing, so the project's own feeds stay as they were."""

from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler

from crawler.own_spiders.spider_items import SpiderItems


class AddonPipeline:
    def __init__(self, items: SpiderItems) -> None:
        self._items = items

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        items = SpiderItems(crawler)
        crawler.signals.connect(items.finish_indexing, signals.spider_closed)
        return cls(items)

    async def process_item(self, item: Any) -> Any:
        # The store keeps one page for each URL, and one result for each text.
        if visit := self._items.visit_of(item):
            await self._items.store(visit)
            self._items.start_indexing()
        return item

    async def close_spider(self) -> None:
        await self._items.close()
