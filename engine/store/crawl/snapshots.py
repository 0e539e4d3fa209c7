"""The latest content of each page: its bytes, and the document that was extracted from them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from pydantic_core import from_json
from sqlalchemy import select

from engine.compression import compress, decompress
from engine.document import Document, Kind, Resource
from engine.store.database import Connection, chunks
from engine.store.tables.crawl import snapshots

_STORED_FIELDS = [field.name for field in fields(Document) if field.name not in ("links", "thumbnail")]
_MEDIA = (Kind.IMAGE, Kind.AUDIO, Kind.VIDEO, Kind.OTHER)


@dataclass(frozen=True, slots=True)
class Snapshot:
    taken_at: float
    headers: dict[str, str]
    body: bytes  # empty for media, of which only the tags and a thumbnail are kept
    document: Document


def pack(value: Any) -> bytes:
    return compress(json.dumps(value, ensure_ascii=False).encode("utf-8", "replace"))


def unpack(packed: bytes) -> Any:
    return from_json(decompress(packed), cache_strings="keys")


def document_fields(document: Document) -> dict[str, Any]:
    return {name: getattr(document, name) for name in _STORED_FIELDS}


def document_from(stored: dict[str, Any]) -> Document:
    document = Document(**stored)
    document.kind = Kind(document.kind)
    document.sections = [(line, fragment) for line, fragment in document.sections]
    document.outline = [(line, level, heading) for line, level, heading in document.outline]
    return document


def save(db: Connection, content: Mapping[int, tuple[float, Resource, Document]]) -> None:
    if not content:
        return
    erase(db, content)
    rows = [
        {
            "page_id": page_id,
            "taken_at": taken_at,
            "headers": resource.headers,
            "document": pack(document_fields(document)),
            "thumbnail": document.thumbnail,
            "body": compress(b"" if document.kind in _MEDIA else resource.body),
        }
        for page_id, (taken_at, resource, document) in content.items()
    ]
    db.execute(snapshots.insert(), rows)


def erase(db: Connection, page_ids: Iterable[int]) -> None:
    for chunk in chunks(page_ids):
        db.execute(snapshots.delete().where(snapshots.c.page_id.in_(chunk)))


def get(db: Connection, page_id: int) -> Snapshot | None:
    row = db.execute(select(snapshots).where(snapshots.c.page_id == page_id)).first()
    if row is None:
        return None
    document = document_from(unpack(row.document))
    document.thumbnail = row.thumbnail
    return Snapshot(row.taken_at, row.headers, decompress(row.body), document)


def documents(db: Connection, page_ids: Iterable[int]) -> dict[int, Document]:
    """The documents of those pages that have one, without links or thumbnails."""
    return {
        page_id: document_from(unpack(packed))
        for chunk in chunks(page_ids)
        for page_id, packed in db.execute(
            select(snapshots.c.page_id, snapshots.c.document).where(snapshots.c.page_id.in_(chunk))
        )
    }
