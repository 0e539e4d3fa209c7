"""The interface through which Orbweave's pipelines store and index items, for the `site` spider and all others."""

from typing import Any, Protocol
from weakref import WeakKeyDictionary

from scrapy.crawler import Crawler

from crawler.own_spiders.spider_items import SpiderItems
from engine.model import Page, Visit

_destinations: "WeakKeyDictionary[Crawler, ItemDestination]" = WeakKeyDictionary()


class ItemDestination(Protocol):
    def visit_of(self, item: Any) -> Visit | None:
        """The visit that an item stands for, with the item's content as it is now. None if it is not to be stored."""

    def is_repeat(self, visit: Visit) -> bool:
        """Whether an item with the same URL has been stored in this run."""

    async def store(self, visit: Visit) -> Page | None:
        """Returns the visit's page once it is committed, or None if it could not be stored."""

    async def close(self) -> None:
        """Store the visits that still wait."""

    def start_indexing(self) -> None:
        """From now on, index the stored pages in the background."""

    async def finish_indexing(self) -> None:
        """Bring the index up to date, once the spider has closed."""


def set_destination(crawler: Crawler, destination: ItemDestination) -> None:
    _destinations[crawler] = destination


def destination_of(crawler: Crawler) -> ItemDestination:
    """Where a spider's items go. The `site` spider sets this itself. Other spiders get a site named after them."""
    if crawler not in _destinations:
        _destinations[crawler] = SpiderItems(crawler)
    return _destinations[crawler]
