"""Extracting stored pages again from their snapshots, with no network."""

import asyncio
import math
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from engine.crawl import recording
from engine.crawl.scope import Scope
from engine.document import Document, Resource
from engine.extract.pool import ExtractionPool
from engine.model import Page, Reason, Site
from engine.store.crawl import outdated_documents, pages, sites, snapshots
from engine.store.crawl.snapshots import Snapshot
from engine.store.database import Store, chunks
from engine.store.signals import page_signals

_BATCH = 32
# Other pages have no snapshot, or one that is not all of the page.
_WHOLE = (Reason.INDEXED, Reason.DUPLICATE, Reason.UNREADABLE)


@dataclass(slots=True)
class Reextraction:
    pages: int = 0
    kept: dict[str, str] = field(default_factory=dict)  # URLs that keep their old text, with what went wrong


def extract_again(store: Store) -> Reextraction:
    """Extract every page that has a snapshot."""
    return asyncio.run(_extract_all(store, outdated_only=False))


def extract_outdated(store: Store) -> Reextraction:
    """Extract the pages that an older release stored, and those whose `unavailable_after` date has passed."""
    with store.read() as db:
        if not outdated_documents.any_due(db, time.time()):
            return Reextraction()
    # The caller's thread may already be running an event loop, as a crawl's does.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, _extract_all(store, outdated_only=True)).result()


async def _extract_all(store: Store, *, outdated_only: bool) -> Reextraction:
    result, pool, now = Reextraction(), ExtractionPool(), time.time()
    with store.read() as db:
        every = sites.every(db)
    try:
        for site in every:
            with store.read() as db:
                if outdated_only:
                    page_ids = outdated_documents.due(db, site.id, now, _WHOLE)
                else:
                    page_ids = page_signals.with_snapshots(db, site.id)
            for chunk in chunks(page_ids, _BATCH):
                await _extract_batch(store, pool, site, chunk, result)
                with store.write() as db:
                    outdated_documents.remove_due(db, chunk, now)
    finally:
        await pool.close()
    return result


async def _extract_batch(
    store: Store, pool: ExtractionPool, site: Site, page_ids: list[int], result: Reextraction
) -> None:
    with store.read() as db:
        whole = (page for page in pages.by_ids(db, page_ids).values() if page.reason in _WHOLE)
        stored = [(page, taken) for page in whole if (taken := snapshots.get(db, page.id)) and taken.body]
    final = [(page, taken) for page, taken in stored if taken.document.final]
    stored = [(page, taken) for page, taken in stored if not taken.document.final]
    scope = Scope(site)
    resources = [scope.with_options(Resource(page.url, taken.body, taken.headers, page.size)) for page, taken in stored]
    documents = await asyncio.gather(*map(pool.extract, resources))
    # What the user's pipelines have made is not extracted again, but it still expires.
    extracted = [
        (page, taken, Resource(page.url, taken.body, taken.headers), replace(taken.document, noindex=True))
        for page, taken in final
        if (taken.document.unavailable_after or math.inf) <= time.time()
    ]
    for (page, taken), resource, document in zip(stored, resources, documents, strict=True):
        if document.problem and not taken.document.problem:
            result.kept[page.url] = document.problem
        else:
            extracted.append((page, taken, resource, document))
    result.pages += _store(store, site, extracted)


def _store(store: Store, site: Site, extracted: list[tuple[Page, Snapshot, Resource, Document]]) -> int:
    """Store the new documents, except for pages that a crawl has changed or removed meanwhile."""
    page_ids = [page.id for page, *_ in extracted]
    with store.write() as db:
        current, times = pages.by_ids(db, page_ids), page_signals.snapshot_times(db, page_ids)
        unchanged = [
            (current[page.id], resource, document)
            for page, taken, resource, document in extracted
            if times.get(page.id) == taken.taken_at
        ]
        recording.rewrite(db, site, unchanged)
    return len(unchanged)
