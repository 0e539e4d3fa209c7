"""Divides the pages of a commit into the batches that are composed together."""

from collections.abc import Collection, Iterator

from engine.store.crawl import snapshots
from engine.store.database import Store, chunks

FEWEST_PAGES, MOST_PAGES = 100, 500
MOST_BYTES = 1_500_000  # of compressed documents, which take some twenty times that in memory
# A page costs less in a large batch. But only one core works on the first batch and on the last, so there are many.
_BATCHES = 20


def batches(store: Store, page_ids: Collection[int]) -> Iterator[list[int]]:
    for chunk in chunks(page_ids, min(max(len(page_ids) // _BATCHES, FEWEST_PAGES), MOST_PAGES)):
        with store.read() as db:
            sizes = snapshots.document_sizes(db, chunk)
        start = total = 0
        for end, page_id in enumerate(chunk, 1):
            total += sizes.get(page_id, 0)
            if total >= MOST_BYTES or end == len(chunk):
                yield chunk[start:end]
                start, total = end, 0
