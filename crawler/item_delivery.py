"""Sends a visit through the item pipelines."""

import logging

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from crawler.items import PageItem
from engine.errors import OrbweaveError
from engine.model import Fetched, Site, Visit

logger = logging.getLogger(__name__)


async def deliver(crawler: Crawler, site: Site, visit: Visit) -> None:
    """Returns once the pipelines are done with the item, which yielding it from the spider would not tell."""
    page = visit.page
    item = PageItem(visit.url or page.url, site.name, page.depth, visit.status, visit)
    if isinstance(visit.outcome, Fetched):
        document = visit.outcome.document
        item.title, item.body = document.title, document.text
        item.language, item.content_type = document.language, document.content_type
    assert crawler.engine is not None
    send, about = crawler.signals.send_catch_log_async, {"response": None, "spider": crawler.spider}
    try:
        # Scrapy's own way in, start_itemproc_async, hangs a shutdown that begins while an item is under way.
        output = await crawler.engine.scraper.itemproc.process_item_async(item)
    except DropItem as drop:
        logger.debug("Dropped %s", drop)
        await send(signals.item_dropped, item=item, exception=drop, **about)
    except Exception:
        logger.exception("A pipeline failed on %s", item.url)
    else:
        await send(signals.item_scraped, item=output, **about)
    if item.stored:
        crawler.stats.inc_value(f"orbweave/{item.stored.reason.value}")
    if not item.recorded:
        raise OrbweaveError(f"A pipeline lost {page.url} before it was stored. Put your own after Orbweave's.")
