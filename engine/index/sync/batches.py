"""Divides the pages of a commit into the batches that are composed together."""

from collections.abc import Iterable, Iterator

from engine.store.crawl import snapshots
from engine.store.database import Store, chunks

# Each page costs less in a large batch. The first ones are small, since the writer has nothing to do until one is ready.
FIRST_PAGES, MOST_PAGES = 50, 500
MOST_BYTES = 1_500_000  # of compressed documents, which take some twenty times that in memory


def batches(store: Store, page_ids: Iterable[int]) -> Iterator[list[int]]:
    batch: list[int] = []
    size, most_pages = 0, min(FIRST_PAGES, MOST_PAGES)
    for chunk in chunks(page_ids):
        with store.read() as db:
            sizes = snapshots.document_sizes(db, chunk)
        for page_id in chunk:
            batch.append(page_id)
            size += sizes.get(page_id, 0)
            if len(batch) == most_pages or size >= MOST_BYTES:
                yield batch
                batch, size, most_pages = [], 0, min(most_pages * 3 // 2, MOST_PAGES)
    if batch:
        yield batch
