"""Writes the stored items to the search index: in the background during a crawl, and all the rest at its end."""

from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler

from crawler.item_destination import ItemDestination, destination_of


class IndexPipeline:
    def __init__(self, destination: ItemDestination) -> None:
        self._destination = destination

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        destination = destination_of(crawler)
        # The signal comes after every pipeline has closed, so after the last item is stored.
        crawler.signals.connect(destination.finish_indexing, signals.spider_closed)
        return cls(destination)

    def process_item(self, item: Any) -> Any:
        self._destination.start_indexing()
        return item
