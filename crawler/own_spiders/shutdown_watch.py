"""Keeps a spider's shutdown from hanging on an item that `start()` has yielded.

Scrapy 2.19 waits for the items that are in the pipelines, and doesn't notice when such an item leaves them. Ours stay
there until they are committed, so Ctrl-C would often never end the crawl.
"""

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import create_looping_call

_INTERVAL_SECONDS = 0.2


class ShutdownWatch:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._timer = create_looping_call(self._resume_shutdown)
        self._timer.start(_INTERVAL_SECONDS, now=False)
        crawler.signals.connect(self._stop, signals.spider_closed)

    def _resume_shutdown(self) -> None:
        engine, spider = self._crawler.engine, self._crawler.spider
        slot = engine and engine.scraper.slot
        if spider and slot and slot.closing and not slot.closing.called and slot.is_idle():
            slot.closing.callback(spider)

    def _stop(self) -> None:
        self._timer.stop()
