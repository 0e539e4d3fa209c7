"""What crawl speed is compared with: an ordinary Scrapy spider, which keeps no state and builds no index.

scrapy runspider benchmarks/baseline_spider.py -a url=URL -O pages.jsonl
"""

from collections.abc import AsyncIterator, Iterator
from typing import Any
from urllib.parse import urlsplit

from scrapy import Request, Spider
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor


class BaselineSpider(Spider):
    """Follows every link within one host, and yields each page's title and text."""

    name = "baseline"
    url: str
    custom_settings = {
        # It obeys robots.txt as Orbweave does, and nothing slows it down.
        "ROBOTSTXT_OBEY": True,
        "DOWNLOAD_DELAY": 0,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
        "LOG_LEVEL": "WARNING",
        # Scrapy would otherwise open two ports that run code.
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }

    async def start(self) -> AsyncIterator[Request]:
        self._links = LinkExtractor(allow_domains=urlsplit(self.url).netloc)
        yield Request(self.url)

    def parse(self, response: Response) -> Iterator[Request | dict[str, Any]]:
        if not isinstance(response, HtmlResponse):
            return
        visible = response.xpath("/html/body//text()[not(parent::script | parent::style)]")
        yield {"url": response.url, "title": response.xpath("//title/text()").get(), "body": " ".join(visible.getall())}
        yield from response.follow_all(self._links.extract_links(response))
