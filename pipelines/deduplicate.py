"""Gives links and text their identities, by which the store keeps one page per URL and one result per text."""

from itemadapter import ItemAdapter

from crawler.items import PageItem
from engine.crawl.identity import links_by_identity, text_fingerprint
from engine.model import Fetched, Visit


class DeduplicatePipeline:
    def process_item(self, item: PageItem) -> PageItem:
        visit: Visit = ItemAdapter(item)["visit"]
        visit.links = links_by_identity(visit)
        if isinstance(visit.outcome, Fetched):
            visit.outcome.text_hash = text_fingerprint(visit.outcome.document, visit.outcome.resource)
        return item
