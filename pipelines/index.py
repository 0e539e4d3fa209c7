"""Writes the stored pages to the search index: in the background during a crawl, and all the rest at its end."""

from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler

from crawler.index_updater import IndexUpdater
from crawler.items import PageItem


class IndexPipeline:
    def __init__(self, index: IndexUpdater, crawler: Crawler) -> None:
        self._index, self._stats = index, crawler.stats
        # The signal comes after every pipeline has closed, so after the last visit is stored.
        crawler.signals.connect(self._finish, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.spider.job.index, crawler)  # type: ignore[union-attr]

    def process_item(self, item: PageItem) -> PageItem:
        self._index.follow()
        return item

    def _finish(self) -> None:
        self._stats.set_value("index/written", self._index.finish())
