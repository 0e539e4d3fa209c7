"""The `site` spider."""

from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider

from crawler import site_spider_settings
from crawler.job import Job
from crawler.project_defaults import set_identity_and_limits


class SiteSpider(Spider):
    """Crawls the site that `url` or `name` stands for, or, with neither, whatever is due on every site.

    Its frontier is in the store, and not in Scrapy's scheduler, so that a crash loses nothing. Each visit is
    a coroutine that sends requests through the downloader middlewares and one item through the pipelines.
    """

    name = "site"

    def __init__(self, job: Job) -> None:
        super().__init__()
        self.job = job

    @classmethod
    def from_crawler(cls, crawler: Crawler, *_: Any, **arguments: Any) -> Self:
        job = arguments.get("job")
        if not isinstance(job, Job):
            job = Job(crawler.settings, arguments)
        set_identity_and_limits(crawler.settings)
        site_spider_settings.apply(crawler.settings)
        job.attach(crawler)
        return super().from_crawler(crawler, job)

    async def start(self) -> AsyncIterator[Any]:
        await self.job.run()
        if self.job.status.ending:
            raise CloseSpider(self.job.status.ending)
        return
        yield
