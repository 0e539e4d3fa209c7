"""Turns an item of any spider into the visit that the store records for it."""

import time
from collections.abc import Iterator, Mapping
from typing import Any

from itemadapter import ItemAdapter
from scrapy.link import Link as ScrapyLink

from crawler.item_content import read_content, text_of
from engine.crawl import item_edits
from engine.crawl.fingerprints import links_by_identity
from engine.document import Document, Link, LinkFlag, Resource
from engine.extract.extraction import MAX_TITLE_LENGTH
from engine.extract.strings import squeeze
from engine.model import Fetched, Page, Visit
from engine.urls import fingerprint, host_of, resolve, url_key

_NOT_FIELDS = ("url", "title", "body", "fields", "links")


def url_of(item: Any) -> str | None:
    """The item's URL, or None unless it is an absolute http or https URL."""
    lines = text_of(ItemAdapter(item).get("url")).splitlines() if ItemAdapter.is_item(item) else []
    return resolve("", lines[0]) if lines else None


def visit_of(item: Any) -> Visit | None:
    """The visit to record for an item. None if the item has no `url`, or has neither `title` nor `body`."""
    if not (url := url_of(item)):
        return None
    adapter = ItemAdapter(item)
    content = read_content(item, {name: value for name, value in adapter.items() if name not in _NOT_FIELDS})
    title = squeeze(content.title)[:MAX_TITLE_LENGTH]
    text = "\n".join(filter(None, map(squeeze, content.body.splitlines())))
    if not title and not text:
        return None
    links = list(_links(url, adapter.get("links") or ()))
    document = Document(encoding="utf-8", title=title, text=text, fields=content.fields, final=True, links=links)
    resource = item_edits.resource_of(url, document)
    body_hash = fingerprint(repr((url, content, links)))
    # Items that differ only in their fields, as the variants of a product do, are no duplicates.
    text_hash = fingerprint(repr((title, text, sorted(content.fields.items())))) if text else None
    visit = _visit(url, Fetched(resource, document, body_hash, text_hash))
    visit.links = links_by_identity(visit)
    return visit


def dropped_visit(url: str, message: str) -> Visit:
    return _visit(url, item_edits.dropped(Fetched(Resource(url, b""), Document()), message))


def _visit(url: str, content: Fetched) -> Visit:
    return Visit(Page(0, 0, url_key(url), url, host_of(url)), content, time.time())


def _links(base: str, given: Any) -> Iterator[Link]:
    """Yield an item's links, resolved against `base`.

    A link is a URL, a pair of a URL and its text, a dict with `url` and `text`, or what a LinkExtractor gives.
    """
    for link in [given] if isinstance(given, str) else given.items() if isinstance(given, Mapping) else given:
        flags = LinkFlag.MAIN
        match link:
            case ScrapyLink(url=href, text=text):
                flags |= LinkFlag.NOFOLLOW if link.nofollow else 0
            case Mapping():
                href, text = link.get("url"), link.get("text")
            case (href, text):
                pass
            case _:
                href, text = link, None
        if href and (url := resolve(base, text_of(href))):
            yield Link(url, squeeze(text_of(text))[:MAX_TITLE_LENGTH], int(flags))
