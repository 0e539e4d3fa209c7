"""The cheaper statistics agree with Scrapy's own."""

from collections import Counter
from types import SimpleNamespace

from scrapy import Request
from scrapy.downloadermiddlewares.stats import DownloaderStats
from scrapy.http import Response

from crawler.stats import DownloadStats


def test_requests_and_responses_are_counted_as_scrapy_counts_them():
    request = Request("http://a.test/b?c=d", method="POST", headers={"Accept": "*/*"}, body=b"query")
    response = Response(request.url, 404, {"Content-Type": "text/html", "ETag": '"1"'}, b"Nothing here")

    def counted(middleware):
        counts = Counter()
        counter = middleware(SimpleNamespace(inc_value=lambda name, count=1: counts.update({name: count})))
        counter.process_request(request)
        assert counter.process_response(request, response) is response
        return counts

    assert counted(DownloadStats) == counted(DownloaderStats)
    assert counted(DownloadStats)["downloader/response_status_count/404"] == 1
