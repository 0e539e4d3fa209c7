"""Drops an item whose URL or text an earlier item of the same site had."""

from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from crawler.item_destination import ItemDestination, destination_of
from engine.crawl.fingerprints import side_fingerprint
from engine.model import Fetched, Page, Reason, Visit

TextKey = tuple[int, int, int | None]  # a site's id, and the fingerprints of a page's main text and its other text


class DeduplicatePipeline:
    def __init__(self, destination: ItemDestination) -> None:
        self._destination = destination
        self._texts: set[TextKey] = set()  # of the items that have passed

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(destination_of(crawler))

    async def process_item(self, item: Any) -> Any:
        if (visit := self._destination.visit_of(item)) is None:
            return item
        page = visit.page
        if self._destination.is_repeat(visit):
            raise DropItem(f"{page.url}: an earlier item had this URL", log_level="DEBUG")
        if (text := _text_of(visit)) is None:
            return item
        if text in self._texts or (page.reason is Reason.DUPLICATE and text == _stored_text(page)):
            # The store keeps the copy out of the results, and ready to take the original's place if that goes.
            await self._destination.store(visit)
            raise DropItem(f"{page.url}: another page has the same text", log_level="DEBUG")
        self._texts.add(text)
        return item


def _text_of(visit: Visit) -> TextKey | None:
    """The key by which a page's text is compared. None if it has no text, or stays out of the results anyway."""
    content = visit.outcome
    if not isinstance(content, Fetched):
        return _stored_text(visit.page)
    if content.text_hash is None or content.document.noindex:
        return None
    return visit.page.site_id, content.text_hash, side_fingerprint(content.document)


def _stored_text(page: Page) -> TextKey | None:
    return None if page.text_hash is None else (page.site_id, page.text_hash, page.side_hash)
