"""Makes a feed such as `-O items.jsonl` whole: every page once, with its text, changed or not."""

from typing import Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem, NotConfigured

from crawler.items import PageItem
from engine.store.crawl import snapshots
from engine.store.database import Store


class ExportPipeline:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._exported: set[tuple[int, int, int | None]] = set()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getdict("FEEDS"):
            raise NotConfigured
        return cls(crawler.spider.job.store)  # type: ignore[union-attr]

    def process_item(self, item: PageItem) -> PageItem:
        adapter = ItemAdapter(item)
        page = adapter["stored"]
        if page.text_hash is not None:
            # A later copy can take the original's place in the results, but not in a feed that is written.
            if (page.site_id, page.text_hash, page.side_hash) in self._exported:
                raise DropItem(f"{page.url}: duplicate")
            self._exported.add((page.site_id, page.text_hash, page.side_hash))
        if adapter["body"] is None:
            with self._store.read() as db:
                document = snapshots.documents(db, [page.id]).get(page.id)
            adapter.update(title=page.title, language=page.language, content_type=page.content_type)
            adapter["body"] = document.text if document else ""
        return item
