"""An example of a spider of your own. Run it with: scrapy crawl articles -a url=https://blog.example.org/"""

from collections.abc import AsyncIterator, Iterator
from typing import Any
from urllib.parse import urlsplit

from scrapy import Request, Spider
from scrapy.exceptions import CloseSpider
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor


class ArticlesSpider(Spider):
    """Follows the links of one host, and yields the pages that have an <article>."""

    name = "articles"
    url = ""

    async def start(self) -> AsyncIterator[Request]:
        if not self.url:
            raise CloseSpider("Name the start page with -a url=URL")
        yield Request(self.url)

    def parse(self, response: Response, **_: Any) -> Iterator[dict[str, Any] | Request]:
        if not isinstance(response, HtmlResponse):
            return
        links = LinkExtractor().extract_links(response)
        if response.css("article"):
            yield {
                "url": response.url,
                "title": response.css("h1, title").xpath("string()").get(),
                "body": response.css("article p").xpath("string()").getall(),
                "links": [(link.url, link.text) for link in links],  # anchor text for the pages that they lead to
                "author": response.css("meta[name=author]::attr(content)").get(),  # any other key becomes a field
            }
        host = urlsplit(response.url).netloc
        yield from response.follow_all(link for link in links if urlsplit(link.url).netloc == host)
