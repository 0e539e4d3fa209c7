"""Divides the pages of a commit into the batches that are composed together."""

from collections.abc import Collection, Iterator

from engine.store.crawl import snapshots
from engine.store.database import Store, chunks

FEWEST_PAGES, MOST_PAGES = 100, 500
MOST_BYTES = 1_500_000  # of compressed documents, which take some twenty times that in memory
# A page costs less in a large batch. But only one core works on the first batch and on the last, so there are many, and
# the first ones are small.
_BATCHES = 20
_FIRST_BYTES = 200_000


def batches(store: Store, page_ids: Collection[int]) -> Iterator[list[int]]:
    """Each is about as large as the one before, which the writer encodes while it is composed."""
    most_pages = min(max(len(page_ids) // _BATCHES, FEWEST_PAGES), MOST_PAGES)
    most_bytes = min(_FIRST_BYTES, MOST_BYTES)
    batch, total = [], 0
    for chunk in chunks(page_ids):
        with store.read() as db:
            sizes = snapshots.document_sizes(db, chunk)
        for page_id in chunk:
            batch.append(page_id)
            total += sizes.get(page_id, 0)
            if total >= most_bytes or len(batch) == most_pages:
                yield batch
                batch, total, most_bytes = [], 0, min(most_bytes * 5 // 4, MOST_BYTES)
    if batch:
        yield batch
