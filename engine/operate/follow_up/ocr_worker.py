"""Processes the OCR queue.

Each page is stored in its own transaction, so killing the process loses one page at most.
"""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from engine.extract.interface import Unreadable
from engine.extract.ocr.page_image import draw_page
from engine.extract.ocr.page_text import add_page_texts, update_language
from engine.extract.ocr.recognition import Recogniser
from engine.extract.pool import ExtractionPool
from engine.index.sync import Sync
from engine.store.crawl import ocr_queue, snapshots
from engine.store.crawl.ocr_queue import ScannedPage
from engine.store.database import Store
from engine.store.indexing import index_queue
from engine.store.scheduling import jobs

INDEX_EVERY_SECONDS = 60
SECONDS_TO_DRAW = 600  # generous, since at the lowest priority a busy machine gives this process little time


def read_waiting_pages(store: Store) -> Iterator[int]:
    """Read pages until none waits, indexing them now and then. Yields the number of pages that each step has stored."""
    recogniser, pool, indexed_at = Recogniser(), ExtractionPool(1, seconds=SECONDS_TO_DRAW), time.monotonic()
    with asyncio.Runner() as runner:

        def read(body: bytes, number: int) -> str:
            if (image := runner.run(pool.run(partial(draw_page, body, number)))) is None:
                raise Unreadable("It is damaged.")
            return recogniser.read(image)

        try:
            while scan := _take_next(store):
                yield int(_read_and_store(store, scan, read))
                if time.monotonic() > indexed_at + INDEX_EVERY_SECONDS:
                    update_index(store)
                    indexed_at = time.monotonic()
        finally:
            runner.run(pool.close())


def update_index(store: Store) -> None:
    """Index the new text. While a crawl runs that is left to the crawl, so that it never waits for the index lock."""
    with store.read() as db:
        if not (behind := index_queue.count_by_site(db)) or jobs.running(db, store.settings.home, time.time()):
            return
    with closing(Sync(store)) as sync:
        sync.catch_up(behind)


def _take_next(store: Store) -> ScannedPage | None:
    with store.write() as db:
        return ocr_queue.take_next(db, time.time())


def _read_and_store(store: Store, scan: ScannedPage, read: Callable[[bytes, int], str]) -> bool:
    with store.read() as db:
        snapshot = snapshots.get(db, scan.page_id)
    if snapshot is None:  # It is damaged or erased. Fetching the file again queues its pages again.
        with store.write() as db:
            ocr_queue.finish(db, scan, None)
        return False
    try:
        text, omissions = read(snapshot.body, scan.number), []
    except Unreadable as error:
        text, omissions = None, [f"Page {scan.number} could not be read by OCR. {error}"]
    # Telling the language may load a model, which must not happen while the store is locked.
    add_page_texts(snapshot.document, {scan.number: text or ""})
    update_language(snapshot.document)
    with store.write() as db:
        if not ocr_queue.finish(db, scan, text):
            return False
        # Another worker may have added a page meanwhile, so the document is read again under the lock.
        for document in snapshots.documents(db, [scan.page_id]).values():
            add_page_texts(document, {scan.number: text or ""})
            document.language = snapshot.document.language
            document.omissions += omissions
            ocr_queue.save_document(db, scan.page_id, document)
        index_queue.mark(db, [scan.page_id])
    return text is not None
