"""The latest content of each page: its bytes, and the document that was extracted from them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from operator import attrgetter, itemgetter
from typing import Any

from sqlalchemy import Text, cast, select

from engine.document import Document, Kind, Resource
from engine.errors import DamagedBlob
from engine.store import blob_format
from engine.store.crawl import outdated_documents
from engine.store.database import Connection, chunks, one_of
from engine.store.tables.crawl import snapshots

_STORED_FIELDS = [field.name for field in fields(Document) if field.name not in ("links", "thumbnail")]
_stored_values, _in_field_order = attrgetter(*_STORED_FIELDS), itemgetter(*_STORED_FIELDS)
_MEDIA = (Kind.IMAGE, Kind.AUDIO, Kind.VIDEO, Kind.OTHER)
# The headers are read as text, so that damaged JSON fails one row and not the whole query.
_CHECKED = (cast(snapshots.c.headers, Text).label("headers"), snapshots.c.document, snapshots.c.body)


@dataclass(frozen=True, slots=True)
class Snapshot:
    taken_at: float
    headers: dict[str, str]
    body: bytes  # empty for media, of which only the tags and a thumbnail are kept
    document: Document


def document_fields(document: Document) -> dict[str, Any]:
    return dict(zip(_STORED_FIELDS, _stored_values(document), strict=True))


def document_from(stored: dict[str, Any]) -> Document:
    """Build a `Document` from stored JSON.

    A missing field gets its default, and one that no longer exists is ignored.
    """
    try:
        document = Document(*_in_field_order(stored))  # which takes a fifth of the time of keywords
    except KeyError:
        document = Document(**{name: stored[name] for name in _STORED_FIELDS if name in stored})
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
            "document": blob_format.pack_json(document_fields(document)),
            "thumbnail": document.thumbnail,
            "body": blob_format.pack(b"" if document.kind in _MEDIA else resource.body),
        }
        for page_id, (taken_at, resource, document) in content.items()
    ]
    db.execute(snapshots.insert(), rows)
    expiries = {page_id: document.unavailable_after for page_id, (_, _, document) in content.items()}
    outdated_documents.add(db, {page_id: expiry for page_id, expiry in expiries.items() if expiry})


def erase(db: Connection, page_ids: Iterable[int]) -> None:
    for chunk in chunks(page_ids):
        db.execute(snapshots.delete().where(one_of(db, snapshots.c.page_id, chunk)))


def get(db: Connection, page_id: int) -> Snapshot | None:
    """A page's snapshot, or None if it has none or it is damaged."""
    statement = select(*_CHECKED, snapshots.c.taken_at, snapshots.c.thumbnail).where(snapshots.c.page_id == page_id)
    if (row := db.execute(statement).first()) is None:
        return None
    try:
        snapshot = Snapshot(row.taken_at, _headers(row.headers), blob_format.unpack(row.body), _document(row.document))
    except DamagedBlob:
        return None
    snapshot.document.thumbnail = row.thumbnail
    return snapshot


def documents(db: Connection, page_ids: Iterable[int]) -> dict[int, Document]:
    """The documents of those pages that have an undamaged one, without links or thumbnails."""
    found = {}
    for chunk in chunks(page_ids):
        statement = select(snapshots.c.page_id, snapshots.c.document).where(one_of(db, snapshots.c.page_id, chunk))
        for page_id, blob in db.execute(statement):
            with suppress(DamagedBlob):
                found[page_id] = _document(blob)
    return found


def find_damaged(db: Connection, page_ids: Sequence[int]) -> list[int]:
    """Those of the pages whose snapshot can't be read."""
    rows = db.execute(select(snapshots.c.page_id, *_CHECKED).where(snapshots.c.page_id.in_(page_ids)))
    return [row.page_id for row in rows if not _is_intact(row.headers, row.document, row.body)]


def _is_intact(headers: str, document: bytes, body: bytes) -> bool:
    try:
        _headers(headers)
        if not blob_format.version_of(document):
            _document(document)  # with no checksum, reading it is the best check
    except DamagedBlob:
        return False
    return blob_format.is_intact(document) and blob_format.is_intact(body)


def _document(blob: bytes) -> Document:
    try:
        return document_from(blob_format.unpack_json(blob))
    except (TypeError, ValueError) as error:
        raise DamagedBlob(str(error)) from None


def _headers(stored: str) -> dict[str, str]:
    try:
        return json.loads(stored)
    except ValueError as error:
        raise DamagedBlob(str(error)) from None
