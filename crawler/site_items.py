"""Sends the pages of the `site` spider through the item pipelines, and stores what comes out of them."""

import logging
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Any

from itemadapter import ItemAdapter
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.utils.conf import build_component_list
from twisted.python.failure import Failure

from crawler.index_updater import IndexUpdater
from crawler.item_content import message_of, read_content
from crawler.items import PageItem
from crawler.job_store import JobStore
from crawler.request_errors import CODE_ERRORS_STAT
from crawler.visit_recorder import VisitRecorder
from engine.crawl import item_edits
from engine.crawl.fingerprints import links_by_identity, text_fingerprint
from engine.crawl.item_edits import ItemContent
from engine.crawl.lifecycle import has_content
from engine.crawl.scope import Scope
from engine.document import Document, Kind, Resource
from engine.extract.pool import ExtractionPool
from engine.model import Fetched, Page, Postponed, Reason, Site, Unchanged, Visit
from engine.store.crawl import snapshots

logger = logging.getLogger(__name__)

_STORE_PIPELINE = "pipelines.store.StorePipeline"
_OUR_PIPELINES = ("pipelines.deduplicate.DeduplicatePipeline", _STORE_PIPELINE, "pipelines.index.IndexPipeline")


@dataclass(slots=True)
class _Delivery:
    """One page on its way through the pipelines."""

    visit: Visit  # as it was fetched
    content: Fetched | None  # what the item was filled from: for an unchanged page, its snapshot
    stored: bool = False


# A pipeline may return another item than it was given, so the visit travels beside the item, in the item's task.
_delivery: ContextVar[_Delivery] = ContextVar("delivery")


class SiteItems:
    def __init__(
        self,
        crawler: Crawler,
        store: JobStore,
        recorder: VisitRecorder,
        pool: ExtractionPool,
        index: IndexUpdater,
        close_job: Callable[[], Awaitable[None]],
    ) -> None:
        self._crawler, self._store, self._recorder, self._pool = crawler, store, recorder, pool
        self._index, self._close_job = index, close_job

    async def deliver(self, site: Site, visit: Visit) -> None:
        """Send a visit's item through the pipelines, and return once the visit is stored.

        Errors, redirects and sitemaps have no item, and go straight to the store.
        """
        if not _is_item(visit):
            await self._record(_with_identities(visit))
            return
        page = visit.page
        item = PageItem(visit.url or page.url, site.name, page.title or "", depth=page.depth, status=visit.status)
        content = visit.outcome if isinstance(visit.outcome, Fetched) else await self._snapshot(site, page)
        if content:
            item.fill(content.document)
        _delivery.set(delivery := _Delivery(visit, content))
        replacement = await self._run_pipelines(item, delivery)
        if not delivery.stored:
            await self.store(replacement or self.visit_of(item))

    def visit_of(self, item: Any) -> Visit:
        delivery = _delivery.get()
        visit, content = delivery.visit, delivery.content
        if content and self._may_be_edited:
            if not ItemAdapter.is_item(item):
                raise TypeError(f"A pipeline's process_item returned {item!r:.50}, and should return the item.")
            if (edit := read_content(item)) != _unedited(content.document) or content.document.scanned_pages:
                visit = _changed(visit, item_edits.edited(content, edit))
        return _with_identities(visit)

    def is_repeat(self, visit: Visit) -> bool:
        return False  # the frontier holds each URL once

    async def store(self, visit: Visit) -> Page | None:
        _delivery.get().stored = True
        return await self._record(visit)

    async def close(self) -> None:
        await self._close_job()

    def start_indexing(self) -> None:
        self._index.follow()

    async def finish_indexing(self) -> None:
        self._crawler.stats.set_value("index/written", self._index.finish())

    @cached_property
    def _pipelines(self) -> list[Any]:
        return build_component_list(self._crawler.settings.get_component_priority_dict_with_base("ITEM_PIPELINES"))

    @cached_property
    def _may_be_edited(self) -> bool:
        """Whether a pipeline of the user's comes before the store."""
        before_store = takewhile(lambda pipeline: pipeline != _STORE_PIPELINE, self._pipelines)
        return any(pipeline not in _OUR_PIPELINES for pipeline in before_store)

    @cached_property
    def _has_readers(self) -> bool:
        """Whether a feed or a pipeline of the user's reads the items."""
        return bool(self._crawler.settings.getdict("FEEDS")) or any(
            one not in _OUR_PIPELINES for one in self._pipelines
        )

    async def _run_pipelines(self, item: PageItem, delivery: _Delivery) -> Visit | None:
        """Run the pipelines on an item. Returns the visit to store if one has dropped the item or failed on it."""
        crawler, visit = self._crawler, delivery.visit
        assert crawler.engine is not None
        send, about = crawler.signals.send_catch_log_async, {"response": None, "spider": crawler.spider}
        try:
            # Scrapy's start_itemproc_async is not used, because it hangs a shutdown that begins while an item is being
            # processed.
            output = await crawler.engine.scraper.itemproc.process_item_async(item)
        except DropItem as drop:
            logger.debug("Dropped %s: %s", item.url, drop)
            await send(signals.item_dropped, item=item, exception=drop, **about)
            if delivery.content and not delivery.stored:
                return _with_identities(_changed(visit, item_edits.dropped(delivery.content, message_of(drop))))
        except Exception as error:
            logger.exception("A pipeline failed on %s", item.url)
            await send(signals.item_error, item=item, failure=Failure(error), **about)
            if not delivery.stored:
                crawler.stats.inc_value(CODE_ERRORS_STAT)
                cause = f"a pipeline raised {type(error).__name__}: {message_of(error)}"
                return replace(visit, outcome=Postponed(Reason.CODE_ERROR, cause), links={})
        else:
            await send(signals.item_scraped, item=output, **about)
        return None

    async def _record(self, visit: Visit) -> Page | None:
        if page := await self._recorder.record(visit):
            self._crawler.stats.inc_value(f"orbweave/{page.reason.value}")
        return page

    async def _snapshot(self, site: Site, page: Page) -> Fetched | None:
        """The stored content of an unchanged page, if a feed or a user's pipeline is there to read it."""
        if not self._has_readers or not (snapshot := await self._store.read(lambda db: snapshots.get(db, page.id))):
            return None
        document = snapshot.document
        resource = Scope(site).with_options(Resource(page.url, snapshot.body, snapshot.headers, page.size))
        if self._may_be_edited and snapshot.body:
            # A stored document has no links, and they are stored again if the item is edited or dropped.
            document.links = (await self._pool.extract(resource)).links
        return Fetched(resource, document, page.body_hash)


def _is_item(visit: Visit) -> bool:
    match visit.outcome:
        case Fetched(document=document):
            return document.kind is not Kind.LISTING and not document.refresh
        case Unchanged():
            return has_content(visit.page)
    return False


def _unedited(document: Document) -> ItemContent:
    """What `read_content` gives for an item that no pipeline has touched."""
    return read_content({"title": document.title, "body": document.text, "fields": document.fields})


def _changed(visit: Visit, content: Fetched) -> Visit:
    """The visit with the content that the pipelines have made."""
    if content.body_hash is not None and content.body_hash == visit.page.body_hash:
        return replace(visit, outcome=Unchanged())
    # If the site sent nothing new, the change comes from the user's pipelines, so the removal guard need not check it.
    return replace(visit, outcome=content, by_operator=isinstance(visit.outcome, Unchanged))


def _with_identities(visit: Visit) -> Visit:
    """Fill in the keys of its links and the fingerprint of its text, by which the store finds duplicates."""
    visit.links = visit.links or links_by_identity(visit)
    if isinstance(content := visit.outcome, Fetched) and content.text_hash is None:
        content.text_hash = text_fingerprint(content.document, content.resource)
    return visit
