"""Keeping each changed page's likeness, and the groups of copies that it may belong to, up to date."""

from collections.abc import Iterable
from functools import cache, partial

from engine.signals.duplicates import near_duplicates
from engine.signals.duplicates.near_duplicates import Candidate, Likeness
from engine.signals.templates.template_update import Reader
from engine.store.crawl import pages
from engine.store.database import Connection, Store, chunks
from engine.store.indexing import index_queue
from engine.store.signals import minhashes, page_signals
from engine.store.signals.page_signals import Stage


def measure(store: Store) -> None:
    """File each changed page under its new bands, and take it out of its old ones."""
    with store.read() as db:
        changed = page_signals.at_stage(db, Stage.CHANGED)
    reader = Reader()
    for chunk in chunks(changed):
        sizes, new = dict.fromkeys(chunk, 0), {}
        with store.read() as db:
            for one in reader.read(db, chunk):
                new[one.page.id] = near_duplicates.likeness(one.page, one.document, one.content, one.site.groups)
                sizes[one.page.id] = one.content.own_size
            before, after = _filed(_load(db, chunk)), _filed(new)
            left_behind = minhashes.shared(db, {band for band, _ in before - after})
        with store.write() as db:
            minhashes.replace(db, chunk, {page_id: likeness.pack() for page_id, likeness in new.items()})
            minhashes.refile(db, before - after, after - before)
            page_signals.update(
                db, ("own_size", "stage"), {page: (size, Stage.MEASURED) for page, size in sizes.items()}
            )
            page_signals.regroup(db, {page_id for bucket in left_behind.values() for page_id in bucket})
            page_signals.doubt_drafts(db, chunk)
            index_queue.add(db, chunk)


def _load(db: Connection, page_ids: Iterable[int]) -> dict[int, Likeness]:
    return {page_id: Likeness.unpack(packed) for page_id, packed in minhashes.by_ids(db, page_ids).items()}


def _filed(found: dict[int, Likeness]) -> set[tuple[int, int]]:
    return {(band, page_id) for page_id, likeness in found.items() for band in likeness.bands}


def regroup(store: Store) -> None:
    with store.read() as db:
        waiting = page_signals.at_stage(db, Stage.MEASURED)
    done: set[int] = set()
    for chunk in chunks((page_id for page_id in waiting if page_id not in done), 1000):
        with store.read() as db:
            found, buckets = _neighbourhood(db, chunk)
            rows = page_signals.by_ids(db, {*chunk, *found})
            candidates = {
                page.id: Candidate(page, found[page.id], rows[page.id].authority or 0)
                for page in pages.by_ids(db, {page_id for bucket in buckets for page_id in bucket}).values()
            }
            originals = _originals(db, near_duplicates.group(candidates, buckets))
        moved = {page: (originals.get(page),) for page, row in rows.items() if row.original_id != originals.get(page)}
        with store.write() as db:
            page_signals.update(db, ("original_id",), moved)
            index_queue.add(db, moved)
            page_signals.assign(
                db, [page for page, row in rows.items() if row.stage == Stage.MEASURED], stage=Stage.SETTLED
            )
        done.update(rows)


def _neighbourhood(db: Connection, page_ids: Iterable[int]) -> tuple[dict[int, Likeness], list[list[int]]]:
    """All pages that shared bands lead to from these. Grouping all of them makes the order of changes irrelevant."""
    found: dict[int, Likeness] = {}
    buckets: dict[int, list[int]] = {}
    while new := _load(db, page_ids):
        found |= new
        shared = minhashes.shared(db, {band for likeness in new.values() for band in likeness.bands} - buckets.keys())
        buckets |= shared
        page_ids = {page_id for bucket in shared.values() for page_id in bucket if page_id not in found}
    return found, list(buckets.values())


def _originals(db: Connection, groups: list[list[Candidate]]) -> dict[int, int]:
    crawl_ends = cache(partial(minhashes.crawl_ends, db))
    chosen = ((near_duplicates.original(members, crawl_ends), members) for members in groups)
    return {one.page.id: original.page.id for original, members in chosen for one in members if one is not original}
