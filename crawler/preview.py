"""Lets `scrapy shell`, `fetch` and `parse` look at one page as the `site` spider would, and store nothing."""

from collections.abc import Iterator
from typing import Any

from scrapy import Request, Spider
from scrapy.http import Response
from scrapy.spiderloader import SpiderLoader

from crawler.items import PageItem
from crawler.response_headers import kept_headers
from engine.document import LinkFlag, Resource
from engine.urls import host_of

PREVIEW_SETTINGS = {"SPIDER_LOADER_CLASS": "crawler.preview.PreviewSpiderLoader", "ORBWEAVE_PREVIEW": True}


class PreviewSpider(Spider):
    """Stands in for the `site` spider, which has no callbacks for those commands to call."""

    name = "preview"

    def parse(self, response: Response, **_: Any) -> Iterator[PageItem | Request]:
        from engine.extract.extraction import extract

        document = extract(Resource(response.url, response.body, kept_headers(response)))
        host = host_of(response.url)
        item = PageItem(response.url, host, status=response.status)
        item.fill(document)
        yield item
        for link in document.links:
            if host_of(link.url) == host and not link.flags & LinkFlag.UNFOLLOWED:
                yield Request(link.url)


class PreviewSpiderLoader(SpiderLoader):
    def load(self, spider_name: str) -> type[Spider]:
        return PreviewSpider if spider_name == "site" else super().load(spider_name)

    def find_by_request(self, request: Request) -> list[str]:
        return super().find_by_request(request) or ["site"]
