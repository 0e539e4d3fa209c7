"""Scrapy's statistics at less cost. Its own classes take a tenth of the time of a request that answers 304."""

from scrapy import Request
from scrapy.downloadermiddlewares.stats import DownloaderStats, get_status_size
from scrapy.http import Response
from scrapy.statscollectors import MemoryStatsCollector

from engine.urls import without_scheme

_FIXED_BYTES = len("  HTTP/1.1\r\nHost: \r\n\r\n")


class StatsCollector(MemoryStatsCollector):
    """Leaves out the hook that Scrapy runs on every use of an attribute, to warn of a deprecated argument."""

    __getattribute__ = object.__getattribute__


class DownloadStats(DownloaderStats):
    """Adds up the sizes of headers as they are kept, where Scrapy copies them or writes them out to measure them."""

    def process_request(self, request: Request) -> None:  # type: ignore[override]
        size = _FIXED_BYTES + len(request.method) + len(without_scheme(request.url)) + _content_bytes(request)
        self.stats.inc_value("downloader/request_count")
        self.stats.inc_value(f"downloader/request_method_count/{request.method}")
        self.stats.inc_value("downloader/request_bytes", size)

    def process_response(self, request: Request, response: Response) -> Response:  # type: ignore[override]
        size = get_status_size(response.status) + len("\r\n") + _content_bytes(response)
        self.stats.inc_value("downloader/response_count")
        self.stats.inc_value(f"downloader/response_status_count/{response.status}")
        self.stats.inc_value("downloader/response_bytes", size)
        return response


def _content_bytes(message: Request | Response) -> int:
    lines = [len(name) + len(value) + 4 for name, values in dict.items(message.headers) for value in values]
    return sum(lines) + len(message.body)
