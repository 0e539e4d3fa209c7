"""Stores the signature of each changed page, and keeps the groups of near-duplicates up to date."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial

from engine.signals.duplicates import near_duplicates
from engine.signals.duplicates.near_duplicates import Candidate
from engine.signals.duplicates.signature import Measured, Signature, bands_of
from engine.store.crawl import pages
from engine.store.database import Connection, SiteIds, Store, chunks
from engine.store.indexing import index_queue
from engine.store.signals import editions, minhashes, page_signals
from engine.store.signals.page_signals import Stage

_GROUPED_AT_ONCE = 5000  # pages; their bands lie all over the table, so each look-up reads much of it


def store_signatures(store: Store, page_ids: Sequence[int], measured: Mapping[int, Measured]) -> None:
    """Store each page's signature and the size of its own text, and move it from its old LSH bands to its new ones."""
    new = {page_id: one.signature for page_id, one in measured.items()}
    sizes = dict.fromkeys(page_ids, (0,)) | {page_id: (one.own_size,) for page_id, one in measured.items()}
    with store.read() as db:
        before, after = _band_entries(minhashes.by_ids(db, page_ids)), _band_entries(new)
        left_behind = minhashes.shared(db, {band for band, _ in before - after})
    with store.write() as db:
        minhashes.replace(db, page_ids, new)
        minhashes.refile(db, before - after, after - before)
        page_signals.update(db, ("own_size",), sizes)
        neighbours = {page_id for bucket in left_behind.values() for page_id in bucket}
        index_queue.hand_over(db, neighbours.difference(page_ids), regroup=True)


def _band_entries(signatures: Mapping[int, bytes]) -> set[tuple[int, int]]:
    return {(band, page_id) for page_id, packed in signatures.items() for band in bands_of(packed)}


def regroup(store: Store, site_ids: SiteIds, waiting: Sequence[int]) -> None:
    """Find the groups of these pages and of all pages that resemble them, and store each copy's original.

    A group may have pages of other sites. Their own syncs find the same group, so those pages are only handed over.
    """
    done: set[int] = set()
    for chunk in chunks((page_id for page_id in waiting if page_id not in done), _GROUPED_AT_ONCE):
        with store.read() as db:
            found, buckets = _connected_pages(db, chunk)
            rows = page_signals.by_ids(db, {*chunk, *found})
            compared = {page_id for bucket in buckets for page_id in bucket} & found.keys() & rows.keys()
            candidates = {
                page.id: Candidate(page, Signature.unpack(found[page.id]), rows[page.id].authority or 0)
                for page in pages.by_ids(db, compared).values()
            }
            originals = _originals(db, near_duplicates.group(candidates, buckets))
        own = {page for page, row in rows.items() if site_ids is None or row.site_id in site_ids}
        moved = {page for page, row in rows.items() if row.original_id != originals.get(page)}
        unsettled = {page for page, row in rows.items() if row.stage in (Stage.MEASURED, Stage.REGROUP)}
        with store.write() as db:
            page_signals.update(db, ("original_id",), {page: (originals.get(page),) for page in sorted(moved & own)})
            # The other editions of a page follow their default edition into its result.
            index_queue.add(db, {*(moved & own), *editions.led_by(db, moved & own)})
            page_signals.assign(db, sorted(unsettled & own), stage=Stage.SETTLED)
            # Another site's sync may be grouping its unsettled pages right now, without having seen ours.
            index_queue.hand_over(db, (moved | unsettled) - own, regroup=True)
        done.update(own.difference(chunk))


def _connected_pages(db: Connection, page_ids: Iterable[int]) -> tuple[dict[int, bytes], list[list[int]]]:
    """All pages connected to these by shared bands. Grouping them together makes the crawl order irrelevant."""
    found: dict[int, bytes] = {}  # their packed signatures
    buckets: dict[int, list[int]] = {}
    while new := minhashes.by_ids(db, page_ids):
        found |= new
        shared = minhashes.shared(db, {band for packed in new.values() for band in bands_of(packed)} - buckets.keys())
        buckets |= shared
        page_ids = {page_id for bucket in shared.values() for page_id in bucket if page_id not in found}
    return found, list(buckets.values())


def _originals(db: Connection, groups: list[list[Candidate]]) -> dict[int, int]:
    crawl_ends = cache(partial(minhashes.crawl_ends, db))
    chosen = ((near_duplicates.original(members, crawl_ends), members) for members in groups)
    return {one.page.id: original.page.id for original, members in chosen for one in members if one is not original}
