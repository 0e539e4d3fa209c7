"""JSON Lines: one object for each searchable page."""

import json
from typing import Any, BinaryIO

from engine.document import Document
from engine.index.fields.typed_values import FieldReader
from engine.model import Page, Site
from engine.operate.export.selection import ExportSelection
from engine.store.crawl import snapshots
from engine.store.database import chunks
from engine.timestamps import iso

# Some readers break lines at these too, and JSON doesn't escape them by itself.
_LINE_BREAKS = {"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}


def write_lines(selection: ExportSelection, output: BinaryIO) -> int:
    count, field_reader = 0, FieldReader.of_store(selection.db)
    for batch in chunks(selection.pages(), 50):
        documents = snapshots.documents(selection.db, [page.id for _, page in batch])
        unread = [page.id for _, page in batch if page.id not in documents]
        damaged = snapshots.find_damaged(selection.db, unread)
        selection.damaged_urls += [page.url for _, page in batch if page.id in damaged]
        whole = [(site, page) for site, page in batch if page.id not in damaged]
        for site, page in whole:
            document = documents.get(page.id, Document())
            document.fields |= field_reader.read(page, document).shown
            line = json.dumps(_record(site, page, document), ensure_ascii=False)
            for character, escaped in _LINE_BREAKS.items():
                line = line.replace(character, escaped)
            output.write(f"{line}\n".encode("utf-8", "replace"))
        count += len(whole)
    return count


def _record(site: Site, page: Page, document: Document) -> dict[str, Any]:
    return {
        "url": page.url,
        "site": site.name,
        "groups": site.groups,
        "kind": page.kind,
        "title": document.title,
        "description": document.description,
        "headings": document.headings,
        "text": document.text,
        "fields": document.fields,
        "language": page.language,
        "content_type": page.content_type,
        "encoding": document.encoding,
        "size": page.size,
        "depth": page.depth,
        "modified": iso(page.modified),
        "crawled": iso(page.visited_at),
        "noarchive": document.noarchive,
    }
