"""Queues the scanned pages of PDFs for OCR, in the transaction that saves their snapshots."""

from collections.abc import Mapping
from copy import deepcopy

from engine.document import Document, Resource
from engine.extract.ocr.page_text import add_page_texts, update_language
from engine.store.crawl import ocr_queue, snapshots
from engine.store.crawl.ocr_queue import ScannedPage
from engine.store.database import Connection
from engine.urls import fingerprint


def save_snapshots(db: Connection, content: Mapping[int, tuple[float, Resource, Document]]) -> None:
    """Save the snapshots of any pages. A PDF whose bytes are the same as before keeps the text that OCR has read."""
    # Saving a snapshot erases its rows in the queue, so their texts are fetched first.
    known = {page_id: ocr_queue.known_texts(db, page_id) for page_id, (*_, one) in content.items() if one.scanned_pages}
    snapshots.save(db, content)
    for page_id, texts in known.items():
        _, resource, document = content[page_id]
        file_hash = fingerprint(resource.body)
        scans = [ScannedPage(page_id, number, file_hash) for number in document.scanned_pages]
        ocr_queue.put(db, scans, texts)
        if kept := {scan.number: texts[scan] for scan in scans if scan in texts}:
            document = deepcopy(document)
            add_page_texts(document, kept)
            update_language(document)
            ocr_queue.save_document(db, page_id, document)
