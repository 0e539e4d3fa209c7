"""Finds pages that have moved with no redirect: their URL is dead, and their text is now at another."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from engine.model import Page, Reason
from engine.store.crawl import page_samples, pages, snapshots
from engine.store.database import Connection, chunks

_LEAST_OVERLAP = 0.5  # the share of shingles that a page keeps when it moves into another template
_LARGEST_BUCKET = 20  # a title or a MinHash band that more pages share tells nothing


def with_live_copy(db: Connection, dead_ids: Sequence[int], held_ids: set[int], since: float) -> set[int]:
    """The dead pages whose text, or nearly the same text, another URL without a held visit has served in this crawl."""
    dead = [page for page in pages.by_ids(db, dead_ids).values() if page.text_hash is not None]
    if not dead:
        return set()
    site_id = dead[0].site_id
    live_texts = {
        page.text_hash
        for page in pages.sharing_text(db, {page.text_hash or 0 for page in dead})
        if page.site_id == site_id and page.id not in held_ids and not page.failures and (page.visited_at or 0) >= since
    }
    exact = {page.id for page in dead if page.text_hash in live_texts}
    # The new URLs may have come in an earlier run than the one that finds the last old URL dead.
    last_alive = min(page.visited_at or since for page in dead)
    added = page_samples.added_since(db, site_id, min(last_alive, since), (Reason.INDEXED,))
    new = [page for page in added if page.id not in held_ids and (page.visited_at or 0) >= since]
    others = [page for page in dead if page.id not in exact]
    return exact | _with_near_copy(db, others, new, since) if new and others else exact


def _with_near_copy(db: Connection, dead: Sequence[Page], new: Sequence[Page], since: float) -> set[int]:
    """Match dead pages to near-duplicates.

    Each new page matches one at most, so a generic text can't remove them all.
    """
    from engine.text import minhash  # it loads NumPy

    def sketches(some: Iterable[Page]) -> Iterator[tuple[Page, bytes, list[bytes]]]:
        for chunk in chunks(some, 100):
            documents = snapshots.documents(db, [page.id for page in chunk])
            for page in chunk:
                if page.id in documents and (sketch := minhash.sketch(documents[page.id].text)[0]):
                    yield page, sketch, [*minhash.bands(sketch), documents[page.id].title.encode()]

    buckets: dict[bytes, list[tuple[Page, bytes]]] = defaultdict(list)
    for page, sketch, labels in sketches(new):
        for label in labels:
            buckets[label].append((page, sketch))
    pairs = {
        (minhash.overlap(sketch, other), page.id, successor.id)
        for page, sketch, labels in sketches(dead)
        for label in labels
        if len(buckets.get(label, ())) <= _LARGEST_BUCKET
        for successor, other in buckets.get(label, ())
        if (successor.added_at or 0) > min(page.visited_at or 0, since)
    }
    moved: set[int] = set()
    taken: set[int] = set()
    for overlap, dead_id, new_id in sorted(pairs, reverse=True):
        if overlap >= _LEAST_OVERLAP and dead_id not in moved and new_id not in taken:
            moved.add(dead_id)
            taken.add(new_id)
    return moved
