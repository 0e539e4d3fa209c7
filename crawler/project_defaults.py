"""An add-on with the defaults that depend on Orbweave's settings or on the spider. The project's settings win."""

from typing import Self

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from crawler.orbweave_settings import load_scrapy_settings

# The `site` spider paces each host by itself.
_POLITE = {"CONCURRENT_REQUESTS_PER_DOMAIN": 2, "AUTOTHROTTLE_ENABLED": True, "AUTOTHROTTLE_START_DELAY": 0.25}


class ProjectDefaults:
    def __init__(self, spider_name: str) -> None:
        self._spider_name = spider_name

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.spidercls.name)

    def update_settings(self, settings: BaseSettings) -> None:
        set_identity_and_limits(settings)
        if self._spider_name != "site":
            settings.setdict(_POLITE, "addon")


def set_identity_and_limits(settings: BaseSettings) -> None:
    ours = load_scrapy_settings(settings)
    settings.set("USER_AGENT", ours.user_agent, "addon")
    settings.set("DOWNLOAD_MAXSIZE", ours.max_response_bytes, "addon")
