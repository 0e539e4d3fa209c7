"""Scrapy's statistics at less cost. Its own classes take a tenth of the time of a request that answers 304."""

from scrapy import Request
from scrapy.downloadermiddlewares.stats import DownloaderStats
from scrapy.statscollectors import MemoryStatsCollector

from engine.urls import without_scheme

_FIXED_BYTES = len("  HTTP/1.1\r\nHost: \r\n\r\n")


class StatsCollector(MemoryStatsCollector):
    """Leaves out the hook that Scrapy runs on every use of an attribute, to warn of a deprecated argument."""

    __getattribute__ = object.__getattribute__


class DownloadStats(DownloaderStats):
    """Adds up the size of a request, where Scrapy writes the whole request out to measure it."""

    def process_request(self, request: Request) -> None:  # type: ignore[override]
        headers = sum(len(name) + len(value) + 4 for name, values in dict.items(request.headers) for value in values)
        size = _FIXED_BYTES + len(request.method) + len(without_scheme(request.url)) + headers + len(request.body)
        self.stats.inc_value("downloader/request_count")
        self.stats.inc_value(f"downloader/request_method_count/{request.method}")
        self.stats.inc_value("downloader/request_bytes", size)
